// SPDX-License-Identifier: GPL-2.0-only
#include "c2c/commands.h"
#include "common/cli.h"

static const char help[] =
	"Usage: pmutab c2c record [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"       pmutab c2c report [OPTION]...\n"
	"\n"
	"Find the cache lines that threads fight over, and name the data in them.\n"
	"\n"
	"  record   sample a program's memory accesses into perf.data\n"
	"  report   call each contended line false, true or mixed sharing\n"
	"\n"
	"Each has its own --help.\n";

int main(int argc, char **argv)
{
	cli_init("c2c");
	if (argc < 2) {
		cli_message("say 'record' or 'report'; see --help");
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "record"))
		return c2c_record(argc - 1, argv + 1);
	if (!strcmp(argv[1], "report"))
		return c2c_report(argc - 1, argv + 1);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		return cli_help(help);
	cli_message("'%s' is not 'record' or 'report'; see --help", argv[1]);
	return EXIT_USAGE;
}
