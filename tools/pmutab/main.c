// SPDX-License-Identifier: GPL-2.0-only
/* The command table. Commands that need more than libc are programs of their own. */
#include <stdlib.h>

#include "base/import_file.h"
#include "base/text.h"
#include "commands.h"
#include "common/cli.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv); /* NULL for a program */
	const char *summary;
} commands[] = {
	{ "list", cmd_list, "show this CPU's events, presets and metrics" },
	{ "stat", cmd_stat, "count events and compute ratios" },
	{ "profile", NULL, "find the functions and lines that the time goes to" },
	{ "explain", NULL, "find what slows a command down, and say what to try" },
	{ "report", NULL, "recompute ratios and metrics from saved counts" },
	{ "compare", NULL, "tell whether one command is faster than another" },
	{ "c2c", NULL, "find the cache lines that threads fight over" },
	{ "predict", NULL, "predict, and measure, how a loop uses the pipeline" },
	{ "import", NULL, "read event descriptions and vendor metrics from Linux's source" },
	{ "export", NULL, "serve counts to Prometheus" },
	{ "doctor", cmd_doctor, "find out why counters do not work" },
};

static void usage(FILE *stream)
{
	fputs("Usage: pmutab COMMAND [OPTION]...\n\n", stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'pmutab COMMAND --help' lists a command's options.\n", stream);
}

/* From compare, 1 would report a regression, and from the others, that the workload failed. */
static int failure_status(const char *name, const char *verb)
{
	bool records = !strcmp(name, "profile") || !strcmp(name, "explain") ||
		       (!strcmp(name, "c2c") && verb && !strcmp(verb, "record"));

	return records || !strcmp(name, "compare") ? EXIT_OWN_FAILURE : EXIT_FAILURE;
}

static int run(const char *name, int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) != 0)
			continue;
		cli_init(name);
		pt_imported_trust_environment();
		if (commands[i].run)
			return commands[i].run(argc, argv);
		cli_exec_command(name, argv);
		return cli_fail(failure_status(name, argv[1]));
	}
	cli_message("unknown command '%s'; see 'pmutab --help'", name);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version"))
		return cli_help("pmutab " PMUTAB_VERSION "\n");
	if (!strcmp(argv[1], "help") && argc > 2) {
		argv[1] = argv[2];
		argv[2] = (char *)"--help";
		return run(argv[1], argc - 1, argv + 1);
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		usage(stdout);
		return cli_help("");
	}
	return run(argv[1], argc - 1, argv + 1);
}
