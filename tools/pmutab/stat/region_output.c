// SPDX-License-Identifier: GPL-2.0-only
/* Passing on what the command's processes wrote: as it is, or through "pmutab report". */
#include <stdlib.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "common/workload.h"
#include "stat/regions.h"

/* The program, its input and its output, a style, two flags and the NULL. */
#define OWN_ARGUMENTS 9

/* @run, unless 0, becomes a field of each JSON row. */
static int append_file(const char *path, FILE *stream, bool skip_header, int run)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;
	int err = 0;
	ssize_t len;

	if (!file)
		return pt_fail_errno("cannot read %s", path);
	for (; !err && (len = getline(&line, &size, file)) > 0; skip_header = false) {
		const int end = (int)len - (int)strlen("}\n");
		int written = 0;

		if (run && end > 0 && !strcmp(line + end, "}\n"))
			written = fprintf(stream, "%.*s,\"run\":%d}\n", end, line, run);
		else if (!skip_header)
			written = fputs(line, stream);
		if (written < 0)
			err = pt_fail_errno("cannot write the regions");
	}
	if (!err && !feof(file))
		err = pt_fail_errno("cannot read %s", path);
	free(line);
	fclose(file);
	return err;
}

static int take_file(const struct regions *regions, const char *name, FILE *gathered, int run)
{
	char path[PATH_MAX];
	int err;

	snprintf(path, sizeof(path), "%s/%s", regions->inbox, name);
	err = append_file(path, gathered, regions->format == PT_FORMAT_CSV, run);
	if (regions->format == PT_FORMAT_TEXT)
		fputc('\n', gathered);
	return err || !unlink(path) ? err : pt_fail_errno("cannot remove %s", path);
}

static int by_rank(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int take_files(struct regions *regions, const char **names, int nr, int run)
{
	FILE *gathered;
	int err = cli_open_output(regions->gathered, true, NULL, &gathered);

	if (err)
		return err;
	qsort(names, nr, sizeof(*names), by_rank);
	for (int i = 0; !err && i < nr; i++) {
		/* Rows name their process, and a table does not. The file is RANK.HOST.PID. */
		if (nr > 1 && regions->format == PT_FORMAT_TEXT)
			fprintf(gathered, "# process %ld\n",
				strtol((strrchr(names[i], '.') ?: ".") + 1, NULL, 10));
		err = take_file(regions, names[i], gathered, regions->options->runs == 1 ? 0 : run);
	}
	regions->any_gathered |= ftello(gathered) > 0;
	if (!err)
		return cli_close_output(gathered);
	fclose(gathered);
	return err;
}

int regions_gather(struct regions *regions, int run)
{
	struct pt_arena arena = { 0 };
	const char **names;
	int ret = pt_sys_list(NULL, &arena, &names, "%s", regions->inbox);

	if (ret > 0)
		ret = take_files(regions, names, ret, run);
	pt_arena_free(&arena);
	return ret;
}

static const char **add_style(const struct results *results, const char **argv)
{
	if (results->style == RESULTS_PERF_CSV) {
		*argv++ = "-x";
		*argv++ = results->separator;
	} else if (results->style == RESULTS_PERF_JSON) {
		*argv++ = "-j";
	} else if (results->style == RESULTS_ROWS) {
		*argv++ = results->format == PT_FORMAT_CSV ? "--format=csv" : "--format=json";
	}
	if (results->metric_only)
		*argv++ = "--metric-only";
	if (results->aggregation == PMUTAB_AGGR_THREAD)
		*argv++ = "--per-thread";
	return argv;
}

/* Its notes would land among the rows. */
static void silence_report(void)
{
	cli_silence(STDERR_FILENO);
}

static int print_by_report(struct regions *regions, struct results *results)
{
	const char *output = pt_sprintf(&regions->arena, "%s/report", regions->folder);
	bool among_rows = results->style != RESULTS_TEXT && results->stream == stderr;
	char program[PATH_MAX];
	const char *argv[OWN_ARGUMENTS + 2 * NR_SETTINGS] = { program, regions->gathered, "-o",
							      output };
	struct workload report;
	int err = output ? cli_command_path("report", program) : -ENOMEM;

	add_style(results, regions_add_options(regions, argv + 4));
	err = err ?: workload_run(&report, (char *const *)argv, among_rows ? silence_report : NULL);
	if (err)
		return err;
	if (report.status)
		return pt_fail(-EIO, "'pmutab report' could not print the regions");
	return append_file(output, results->stream,
			   results->style == RESULTS_ROWS && results->format == PT_FORMAT_CSV, 0);
}

static bool is_as_written(const struct regions *regions, const struct results *results)
{
	return regions->options->runs == 1 && regions->options->metric_only != TOGGLE_ON &&
	       (results->style == RESULTS_TEXT || results->style == RESULTS_ROWS) &&
	       results->format == regions->format;
}

int regions_print(struct regions *regions, struct results *results, bool is_recording)
{
	if (!regions->any_gathered && is_recording)
		return 0;
	if (!regions->any_gathered) {
		results_note(
			results,
			"the command reported no regions; it must call pmutab_region_begin(), and end by exit()");
		return results_flush(results);
	}
	if (is_recording || is_as_written(regions, results))
		return append_file(regions->gathered, results->stream, false, 0);
	return print_by_report(regions, results);
}
