/* SPDX-License-Identifier: GPL-2.0-only */
/* What all commands share: messages, exit statuses, options and the output stream. */
#ifndef PMUTAB_CLI_H
#define PMUTAB_CLI_H

#include <getopt.h>
#include <limits.h>

#include <pmutab/rows.h>

#include "base/rows.h"

enum {
	EXIT_USAGE = 2,
	EXIT_OWN_FAILURE = 125, /* of a command that otherwise returns its workload's status */
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
};

/* Names the command in messages. A closed pipe becomes an error to report, not a signal. */
void cli_init(const char *command);
/* Undoes that in a child that is about to exec. */
void cli_restore_signals(void);

/* "pmutab COMMAND: message" on standard error, safe for a terminal. */
__printf(1, 2) void cli_message(const char *fmt, ...);

/* Prints pmutab_error(), and gives @status. */
static inline int cli_fail(int status)
{
	cli_message("%s", pmutab_error());
	return status;
}

/* Prints a help text on standard output, and gives the exit status. */
int cli_help(const char *text);

/* A whole number from @min to @max as the argument of @option. */
int cli_parse_int(const char *option, const char *text, int min, int max, int *value);

/* The argument of --per-cache: L1 to L4, or NULL for the last level. */
int cli_parse_cache(const char *text, enum pmutab_aggregation *aggregation);

enum {
	OPT_FORMAT = 256,
	OPT_SYSROOT,
	OPT_CPUID,
	OPT_MODEL,
	OPT_EVENT_LIST,
	OPT_HTML,
	OPT_FIRST_OWN, /* a command numbers its own long options from here */
};

/* clang-format off */
#define CLI_OUTPUT_OPTIONS \
	{ "format", required_argument, NULL, OPT_FORMAT }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "help", no_argument, NULL, 'h' }

#define CLI_CATALOG_OPTIONS \
	{ "sysroot", required_argument, NULL, OPT_SYSROOT }, \
	{ "cpuid", required_argument, NULL, OPT_CPUID }, \
	{ "model", required_argument, NULL, OPT_MODEL }, \
	{ "event-list", required_argument, NULL, OPT_EVENT_LIST }

#define CLI_HTML_OPTION { "html", required_argument, NULL, OPT_HTML }
/* clang-format on */

#define CLI_OUTPUT_HELP                                  \
	"      --format FORMAT      text, csv or json\n" \
	"  -o, --output FILE        write the results to FILE\n"

#define CLI_CATALOG_HELP                                                           \
	"      --sysroot DIR        read DIR/sys and DIR/proc\n"                   \
	"      --cpuid ID           use the table of the CPU with this identity\n" \
	"      --model NAME         use this table\n"                              \
	"      --event-list FILE    use your own list of EVENT(name, code) rows\n"

/* Start it zeroed. */
struct cli_options {
	enum pt_format format;
	const char *output;
	const char *html;
	struct pmutab_catalog_opts catalog;
};

/*
 * getopt_long(), with the shared options taken care of. Gives the next of the command's own, 'h',
 * -1 at the end, or '?' with a message for pmutab_error().
 */
int cli_next_option(int argc, char **argv, const char *short_options, const struct option *options,
		    struct cli_options *shared);

/* Points a descriptor at /dev/null. */
void cli_silence(int fd);

/* Makes the folders that lead to @path. */
int cli_make_parents(const char *path);
/*
 * Opens @path, or gives @fallback if that is NULL; "-" is standard output. What the file holds is
 * kept until the first write, so a command that fails before that destroys nothing. The stream may
 * have no fileno().
 */
int cli_open_output(const char *path, bool append, FILE *fallback, FILE **stream);
/* Fails if writing @output would destroy @input. Either may be NULL. */
int cli_protect_input(const char *input, const char *output);
/* Fails if any output was lost. */
int cli_close_output(FILE *stream);

/* Whether @stream is a terminal, and NO_COLOR and TERM allow colour. */
bool cli_use_colour(FILE *stream);

/* Replaces this process with the program behind `pmutab @command`; @argv[0] is replaced. */
int cli_exec_command(const char *command, char **argv);
/* Where that program is. Fails if it cannot be run. */
int cli_command_path(const char *command, char path[PATH_MAX]);

#endif /* PMUTAB_CLI_H */
