// SPDX-License-Identifier: GPL-2.0-only
/* The library in each process renders its own regions, in our format. This only passes them on. */
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "counters/counters.h"
#include "stat/regions.h"

static bool selects(const struct stat_options *options, enum selection_kind kind)
{
	for (int i = 0; i < options->nr_selections; i++)
		if (options->selections[i].kind == kind)
			return true;
	return false;
}

static int check_options(const struct stat_options *options)
{
	enum results_style style = stat_style(options);

	if (!options->command)
		return pt_fail(-EINVAL, "--regions needs a command");
	if (style != RESULTS_TEXT && style != RESULTS_ROWS)
		return pt_fail(-EINVAL, "perf's -x and -j have no place for regions; use --format");
	if (options->record || options->quiet)
		return pt_fail(-EINVAL, "to save regions, use --format json -o FILE");
	if (options->runs != 1 || options->schedule & PT_SCHEDULE_PASSES)
		return pt_fail(-EINVAL, "--regions is for one run, so not for -r or --passes");
	/* The library gets only the words of -e and -M, and would count something else by them. */
	if (options->all_user || options->all_kernel)
		return pt_fail(-EINVAL, "with --regions, choose a side by :u or :k on each event");
	if (options->cpu_type || selects(options, SELECT_FILTER))
		return pt_fail(-EINVAL, "--regions cannot be used with --cputype or --filter");
	if (selects(options, SELECT_METRICS) &&
	    (selects(options, SELECT_DEFINITION) || selects(options, SELECT_METRICS_FILE)))
		return pt_fail(-EINVAL,
			       "with --regions, -M cannot be used with --metric or --metrics-file");
	return 0;
}

/* An empty value leaves the user's own. */
static int set_variable(const char *name, struct pt_strbuf *value)
{
	bool failed = value->failed || (value->len && setenv(name, pt_buf_str(value), 1));

	pt_buf_free(value);
	return failed ? pt_nomem() : 0;
}

static int pass_on(const struct stat_options *options, enum selection_kind kind, const char *name)
{
	const struct selection *selection;
	struct pt_strbuf list = {};

	pt_for_each(selection, options->selections, options->nr_selections)
		if (selection->kind == kind)
			pt_buf_printf(&list, "%s%s", list.len ? "," : "", selection->text);
	return set_variable(name, &list);
}

static int set_output(const char *folder, enum pt_format format)
{
	static const char formats[][sizeof("text")] = {
		[PT_FORMAT_TEXT] = "text",
		[PT_FORMAT_CSV] = "csv",
		[PT_FORMAT_JSON] = "json",
	};
	struct pt_strbuf pattern = {};

	if (setenv("PMUTAB_FORMAT", formats[format], 1))
		return pt_nomem();
	for (const char *c = folder; *c; c++) {
		if (*c == '%')
			pt_buf_putc(&pattern, '%');
		pt_buf_putc(&pattern, *c);
	}
	pt_buf_puts(&pattern, "/%r.%h.%p");
	return set_variable("PMUTAB_OUTPUT", &pattern);
}

int stat_regions_prepare(const struct stat_options *options, char **folder)
{
	const char *parent = getenv("TMPDIR");
	int err = check_options(options);
	char *path;

	if (err)
		return err;
	if (!parent || *parent != '/')
		parent = P_tmpdir;
	if (asprintf(&path, "%s/pmutab-regions-XXXXXX", parent) < 0)
		return pt_nomem();
	if (!mkdtemp(path)) {
		err = pt_fail_errno("--regions cannot make a folder in %s", parent);
		free(path);
		return err;
	}
	*folder = path;
	err = set_output(path, options->shared.format);
	err = err ?: pass_on(options, SELECT_EVENTS, "PMUTAB_EVENTS");
	return err ?: pass_on(options, SELECT_METRICS, "PMUTAB_METRICS");
}

static int copy_file(const char *folder, const char *name, struct results *results)
{
	bool in_header = results->style == RESULTS_ROWS && results->format == PT_FORMAT_CSV;
	int fd = pt_sys_open(NULL, "%s/%s", folder, name), err = 0;
	char bytes[BUFSIZ];
	ssize_t len = 0;

	if (fd < 0)
		return fd;
	while (!err && (len = read(fd, bytes, sizeof(bytes))) > 0) {
		const char *header_end = in_header ? memchr(bytes, '\n', len) : NULL;
		size_t skipped = header_end ? header_end + 1 - bytes : 0;

		in_header = false;
		if (fwrite(bytes + skipped, 1, len - skipped, results->stream) != len - skipped)
			err = pt_fail_errno("cannot write the output");
	}
	if (len < 0)
		err = pt_fail_errno("cannot read %s/%s", folder, name);
	close(fd);
	if (!err && results->style == RESULTS_TEXT)
		fputc('\n', results->stream);
	return err;
}

static int by_rank(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int stat_regions_print(const char *folder, struct results *results)
{
	struct pt_arena arena = {};
	const char **names;
	int nr = pt_sys_list(NULL, &arena, &names, "%s", folder);
	int err = nr < 0 ? nr : 0;

	if (nr > 0)
		qsort(names, nr, sizeof(*names), by_rank);
	for (int i = 0; !err && i < nr; i++)
		err = copy_file(folder, names[i], results);
	pt_arena_free(&arena);
	if (nr)
		return err;
	results_note(
		results,
		"the command reported no regions; it must call pmutab_region_begin(), and end by exit()");
	return results_flush(results);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void stat_regions_remove(char *folder)
{
	if (folder)
		nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	free(folder);
}
