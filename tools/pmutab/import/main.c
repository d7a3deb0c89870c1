// SPDX-License-Identifier: GPL-2.0-only
/* pmutab import: keep what Linux's pmu-events says beyond names and codes. */
#include <glob.h>
#include <stdlib.h>

#include "base/text.h"
#include "common/cli.h"
#include "convert.h"
#include "fetch.h"

#define DEBIAN_TARBALLS "/usr/src/linux-source-*.tar.*"

static const char help[] =
	"Usage: pmutab import [OPTION]... [SOURCE]\n"
	"  or:  pmutab import --fetch [OPTION]... [PACKAGE]\n"
	"Store the event descriptions and the metrics of Linux's pmu-events in\n"
	"${XDG_DATA_HOME:-~/.local/share}/pmutab, in place of any earlier import.\n\n"
	"SOURCE is a Linux tree, its tools/perf/pmu-events folder, a tarball of either, or\n"
	"Debian's linux-source-VERSION package. The default is the newest\n" DEBIAN_TARBALLS
	", which that package installs.\n\n"
	"      --fetch              download the newest such package, or PACKAGE, with apt\n" CLI_OUTPUT_HELP;

#define OPT_FETCH OPT_FIRST_OWN

enum {
	KIND,
	ARCH,
	MODELS,
	CORE_EVENTS,
	UNCORE_EVENTS,
	METRICS,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[ARCH] = { "arch", "ARCH" },
	[MODELS] = { "models", "MODELS" },
	[CORE_EVENTS] = { "core_events", "CORE EVENTS" },
	[UNCORE_EVENTS] = { "uncore_events", "UNCORE EVENTS" },
	[METRICS] = { "metrics", "METRICS" },
};

static int find_debian_tarball(char path[PATH_MAX])
{
	glob_t found;

	if (glob(DEBIAN_TARBALLS, 0, NULL, &found))
		return pt_fail(
			-ENOENT,
			"name a Linux tree, a pmu-events folder or a tarball, or use --fetch; %s",
			"there is no " DEBIAN_TARBALLS);
	*path = '\0';
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strverscmp(found.gl_pathv[i], path) > 0)
			snprintf(path, PATH_MAX, "%s", found.gl_pathv[i]);
	globfree(&found);
	cli_message("reading %s", path);
	return 0;
}

static int convert(const char *from, struct store *store, struct totals *totals)
{
	struct source source = { 0 };
	int err = source_read(from, &source);
	int nr_found = 0;

	for (int i = 0; !err && i < NR_ARCHES; i++) {
		err = convert_arch(&source, arches[i], store, &totals[i]);
		nr_found += totals[i].core_events + totals[i].uncore_events + totals[i].metrics;
	}
	source_free(&source);
	if (!err && (!nr_found || !store->models))
		err = pt_fail(-ENOENT, "it holds no model's events or metrics");
	return err;
}

static int print_totals(const struct totals *totals, FILE *stream, enum pt_format format)
{
	struct pt_rows rows;

	pt_rows_init(&rows, stream, format, columns, NR_COLUMNS);
	for (int i = 0; i < NR_ARCHES; i++) {
		const struct pt_cell cells[NR_COLUMNS] = {
			[KIND] = pt_text("import"),
			[ARCH] = pt_text(arches[i]),
			[MODELS] = pt_int(totals[i].models),
			[CORE_EVENTS] = pt_int(totals[i].core_events),
			[UNCORE_EVENTS] = pt_int(totals[i].uncore_events),
			[METRICS] = pt_int(totals[i].metrics),
		};

		if (totals[i].models)
			pt_rows_add(&rows, cells);
	}
	return pt_rows_finish(&rows);
}

/* @label names the source in messages. */
static int import(const char *from, const char *label, const struct cli_options *options)
{
	struct totals totals[NR_ARCHES] = { 0 };
	struct store store = { 0 };
	char path[PATH_MAX];
	FILE *stream = NULL;
	int err = pt_imported_path(path);

	if (err)
		return err;
	err = convert(from, &store, totals);
	if (err)
		pt_prefix_error("%s", label);
	err = err ?: cli_open_output(options->output, false, stdout, &stream);
	err = err ?: store_save(&store, path);
	store_free(&store);
	err = err ?: print_totals(totals, stream, options->format);
	return err ?: cli_close_output(stream);
}

/* @package is NULL for the newest. */
static int fetch_and_import(const char *package, const struct cli_options *options)
{
	char newest[NAME_MAX], path[32];
	int fd, err = package ? 0 : fetch_choose(newest);

	if (err)
		return err;
	package = package ?: newest;
	cli_message("fetching %s", package);
	fd = fetch_package(package);
	if (fd < 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return import(path, package, options);
}

int main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "fetch", no_argument, NULL, OPT_FETCH },
		CLI_OUTPUT_OPTIONS,
		{ 0 },
	};
	struct cli_options options = { 0 };
	char tarball[PATH_MAX];
	bool fetch = false;
	const char *source;
	int option, err;

	cli_init("import");
	while ((option = cli_next_option(argc, argv, "o:h", long_options, &options)) == OPT_FETCH)
		fetch = true;
	if (option == 'h')
		return cli_help(help);
	if (option != -1)
		return cli_fail(EXIT_USAGE);
	if (argc - optind > 1) {
		cli_message("expected one source, and '%s' is a second", argv[optind + 1]);
		return EXIT_USAGE;
	}
	source = argv[optind];
	if (fetch && source && !pt_starts_with(source, PACKAGE_PREFIX)) {
		cli_message("--fetch takes a package such as linux-source-6.12, not '%s'", source);
		return EXIT_USAGE;
	}
	if (!fetch && !source && find_debian_tarball(tarball))
		return cli_fail(EXIT_USAGE);
	if (fetch)
		err = fetch_and_import(source, &options);
	else
		err = import(source ?: tarball, source ?: tarball, &options);
	return err ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
}
