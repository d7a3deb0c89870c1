// SPDX-License-Identifier: GPL-2.0-only
/* pmutab doctor: options, the order of the checks, and their rows. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "commands.h"
#include "common/cli.h"
#include "doctor.h"

enum column {
	KIND,
	STATUS,
	NAME,
	OK,
	DETAIL,
	FIX,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	[KIND] = { "kind" }, [STATUS] = { "status", "" }, [NAME] = { "name", "" },
	[OK] = { "ok" },     [DETAIL] = { "detail", "" }, [FIX] = { "fix" },
};

enum {
	OPT_VALIDATE = OPT_FIRST_OWN,
	OPT_CAPTURE
};

static const struct option long_options[] = {
	CLI_OUTPUT_OPTIONS,
	CLI_CATALOG_OPTIONS,
	{ "validate", no_argument, NULL, OPT_VALIDATE },
	{ "capture", required_argument, NULL, OPT_CAPTURE },
	{ 0 },
};

static const char help[] =
	"Usage: pmutab doctor [OPTION]...\n"
	"Find out why counters do not work, and how to fix that. It changes nothing.\n\n"
	"      --validate           run loops with known counts, and judge each event\n"
	"      --capture DIR        save the files that --sysroot needs\n" CLI_OUTPUT_HELP
		CLI_CATALOG_HELP;

struct options {
	struct cli_options shared;
	const char *capture;
	bool validate;
};

void report(struct doctor *doctor, const char *name, enum status status, const char *fix,
	    const char *fmt, ...)
{
	static const char words[][5] = { "ok", "note", "fail", "skip" };
	char detail[1024];
	struct pt_cell row[NR_COLUMNS] = {
		[KIND] = pt_text("check"),  [STATUS] = pt_text(words[status]),
		[NAME] = pt_text(name),	    [OK] = pt_bool(status != STATUS_FAIL),
		[DETAIL] = pt_text(detail), [FIX] = pt_text(fix),
	};
	va_list args;

	va_start(args, fmt);
	vsnprintf(detail, sizeof(detail), fmt, args);
	va_end(args);
	pt_rows_add(&doctor->rows, row);
	doctor->nr_failed += status == STATUS_FAIL;

	/* A column of fixes would not fit on a screen. */
	if (fix && doctor->rows.format == PT_FORMAT_TEXT) {
		snprintf(detail, sizeof(detail), "fix: %s", fix);
		row[STATUS] = pt_text("");
		row[NAME] = pt_text("");
		pt_rows_add(&doctor->rows, row);
	}
}

void read_field(const struct doctor *doctor, const char *path, const char *key, char *value,
		size_t size)
{
	int fd = pt_sys_open(doctor->root, "%s", path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	size_t len = strlen(key), room = 0;
	char *line = NULL;

	*value = '\0';
	if (!file) {
		if (fd >= 0)
			close(fd);
		return;
	}
	while (!*value && getline(&line, &room, file) > 0) {
		size_t gap = strncmp(line, key, len) ? 0 : strspn(line + len, " \t:");

		if (gap)
			snprintf(value, size, "%s", pt_trim(line + len + gap));
	}
	free(line);
	fclose(file);
}

static void run_checks(struct doctor *doctor, bool validate)
{
	check_cpu(doctor);
	check_pmu(doctor);
	check_hypervisor(doctor);
	check_access(doctor);
	if (validate) {
		validate_events(doctor);
		return;
	}
	check_descriptors(doctor);
	check_watchdog(doctor);
	check_free_counters(doctor);
	check_counting(doctor);
	check_user_reads(doctor);
	check_precise(doctor);
	check_module(doctor);
}

static int find_cores(struct doctor *doctor)
{
	struct pmutab_core first = { sizeof(first) };
	int nr = pmutab_core_lookup(doctor->catalog, 0, &first);

	if (nr < 0)
		return nr;
	doctor->cores = pt_alloc(&doctor->arena, nr, sizeof(first));
	if (!doctor->cores)
		return -ENOMEM;
	for (; doctor->nr_cores < nr; doctor->nr_cores++) {
		doctor->cores[doctor->nr_cores].size = sizeof(first);
		pmutab_core_lookup(doctor->catalog, doctor->nr_cores,
				   &doctor->cores[doctor->nr_cores]);
	}
	return 0;
}

static int examine(struct doctor *doctor, const struct options *options)
{
	int ret;

	doctor->root = options->shared.catalog.sysroot;
	if (options->capture) {
		ret = capture_machine(doctor->root, options->capture);
		if (ret >= 0)
			report(doctor, "capture", STATUS_OK, NULL, "saved %d files in %s", ret,
			       options->capture);
	} else {
		ret = find_cores(doctor);
		if (ret >= 0)
			run_checks(doctor, options->validate);
	}
	return ret < 0 ? ret : 0;
}

/* Gives 1 for --help. */
static int parse_options(int argc, char **argv, struct options *options)
{
	for (int option;
	     (option = cli_next_option(argc, argv, "ho:", long_options, &options->shared)) != -1;) {
		if (option == OPT_VALIDATE)
			options->validate = true;
		else if (option == OPT_CAPTURE)
			options->capture = optarg;
		else
			return option == 'h' ? 1 : -EINVAL;
	}
	if (optind < argc)
		return pt_fail(-EINVAL, "unexpected argument '%s'; see --help", argv[optind]);
	if (options->validate && (options->capture || options->shared.catalog.sysroot))
		return pt_fail(-EINVAL, "--validate counts on this machine, so it takes no %s",
			       options->capture ? "--capture" : "--sysroot");
	return 0;
}

static int write_report(struct doctor *doctor, const struct options *options)
{
	FILE *stream;
	int err = cli_open_output(options->shared.output, false, stdout, &stream);
	int written;

	if (err)
		return err;
	pt_rows_init(&doctor->rows, stream, options->shared.format, columns, NR_COLUMNS);
	doctor->rows.no_header = options->shared.format == PT_FORMAT_TEXT;
	err = examine(doctor, options);
	written = pt_rows_finish(&doctor->rows);
	return err ?: written ?: cli_close_output(stream);
}

int cmd_doctor(int argc, char **argv)
{
	struct options options = { 0 };
	struct doctor doctor = { 0 };
	int ret = parse_options(argc, argv, &options);

	if (ret)
		return ret > 0 ? cli_help(help) : cli_fail(EXIT_USAGE);
	ret = pmutab_catalog_open(&options.shared.catalog, &doctor.catalog);
	if (!ret)
		ret = write_report(&doctor, &options);
	pmutab_catalog_close(doctor.catalog);
	pt_arena_free(&doctor.arena);
	if (ret)
		return cli_fail(EXIT_FAILURE);
	return doctor.nr_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
