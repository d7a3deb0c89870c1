// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "common/cli.h"

static const char *command_name;
static sighandler_t inherited_sigpipe = SIG_DFL, inherited_sigxfsz = SIG_DFL;

void cli_init(const char *command)
{
	command_name = command;
	inherited_sigpipe = signal(SIGPIPE, SIG_IGN);
	inherited_sigxfsz = signal(SIGXFSZ, SIG_IGN);
}

void cli_restore_signals(void)
{
	signal(SIGPIPE, inherited_sigpipe);
	signal(SIGXFSZ, inherited_sigxfsz);
}

void cli_message(const char *fmt, ...)
{
	struct pt_strbuf line = { 0 };
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	pt_escape_terminal(&line, text ?: "out of memory");
	fprintf(stderr, "pmutab%s%s: %s\n", command_name ? " " : "", command_name ?: "",
		pt_buf_str(&line));
	pt_buf_free(&line);
	free(text);
}

int cli_help(const char *text)
{
	fputs(text, stdout);
	return cli_close_output(stdout) ? cli_fail(EXIT_FAILURE) : EXIT_SUCCESS;
}

int cli_parse_int(const char *option, const char *text, int min, int max, int *value)
{
	bool negative = *text == '-';
	int64_t number = INT64_MAX;
	uint64_t size;

	if (pt_parse_u64(text + negative, &size) && size <= INT_MAX)
		number = negative ? -(int64_t)size : (int64_t)size;
	if (number < min || number > max)
		return pt_fail(-EINVAL, "%s takes a whole number from %d to %d, not '%s'", option,
			       min, max, text);
	*value = (int)number;
	return 0;
}

int cli_parse_cache(const char *text, enum pmutab_aggregation *aggregation)
{
	if (text && (pt_lower(*text) != 'l' || text[1] < '1' || text[1] > '4' || text[2]))
		return pt_fail(-EINVAL, "--per-cache takes a level from L1 to L4, not '%s'", text);
	*aggregation = text ? PMUTAB_AGGR_L1 + (text[1] - '1') : PMUTAB_AGGR_LAST_CACHE;
	return 0;
}

/* getopt's own messages would put the user's text on the terminal unescaped. */
static void explain_bad_option(const char *word, const char *short_options)
{
	if (!strncmp(word, "--", 2) && !optopt)
		pt_set_error("unknown or ambiguous option '%s'; see --help", word);
	else if (!strncmp(word, "--", 2))
		pt_set_error("option '%s' %s", word,
			     strchr(word, '=') ? "takes no argument" : "needs an argument");
	else if (optopt != ':' && optopt != '+' && strchr(short_options, optopt))
		pt_set_error("option '-%c' needs an argument", optopt);
	else
		pt_set_error("unknown option '-%c'; see --help", optopt);
}

int cli_next_option(int argc, char **argv, const char *short_options, const struct option *options,
		    struct cli_options *shared)
{
	opterr = 0;
	shared->catalog.size = sizeof(shared->catalog);
	for (;;) {
		int before = optind;
		int option = getopt_long(argc, argv, short_options, options, NULL);

		switch (option) {
		case 'o':
			shared->output = optarg;
			break;
		case OPT_FORMAT:
			if (pt_format_parse("--format", optarg, &shared->format))
				return '?';
			break;
		case OPT_HTML:
			shared->html = optarg;
			break;
		case OPT_SYSROOT:
			shared->catalog.sysroot = optarg;
			break;
		case OPT_CPUID:
			shared->catalog.cpuid = optarg;
			break;
		case OPT_MODEL:
			shared->catalog.model = optarg;
			break;
		case OPT_EVENT_LIST:
			shared->catalog.event_list = optarg;
			break;
		case '?':
			explain_bad_option(optind > before ? argv[optind - 1] : "", short_options);
			return '?';
		case -1:
			if (shared->html && shared->output &&
			    !strcmp(shared->html, shared->output)) {
				pt_set_error("--html and -o cannot name the same file");
				return '?';
			}
			return cli_protect_input(shared->catalog.event_list, shared->output) ? '?' :
											       -1;
		default:
			return option;
		}
	}
}

void cli_silence(int fd)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0 || null == fd)
		return;
	dup2(null, fd);
	close(null);
}

int cli_make_parents(const char *path)
{
	char folder[PATH_MAX];

	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		if (mkdir(folder, 0777) && errno != EEXIST)
			return pt_fail_errno("cannot make %s", folder);
	}
	return 0;
}

int cli_protect_input(const char *input, const char *output)
{
	struct stat in, out;

	if (input && output && !stat(input, &in) && !stat(output, &out) && S_ISREG(in.st_mode) &&
	    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		return pt_fail(-EINVAL, "%s is also an input, and would be lost", output);
	return 0;
}

bool cli_use_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");

	if ((no_colour && *no_colour) || (term && !strcmp(term, "dumb")))
		return false;
	return isatty(fileno(stream));
}

/* The programs are in libexec/pmutab, beside the folder that holds pmutab itself. */
int cli_command_path(const char *command, char path[PATH_MAX])
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		return pt_fail_errno("cannot find the %s program through /proc/self/exe", command);
	*strrchr(self, '/') = '\0';
	snprintf(path, PATH_MAX, "%s/%s/pmutab-%s", self,
		 strcmp(basename(self), "pmutab") ? "../libexec/pmutab" : ".", command);
	free(self);
	return access(path, X_OK) ? pt_fail_errno("cannot run %s", path) : 0;
}

int cli_exec_command(const char *command, char **argv)
{
	char path[PATH_MAX];
	int err = cli_command_path(command, path);

	if (err)
		return err;
	argv[0] = path;
	cli_restore_signals();
	execv(path, argv);
	argv[0] = NULL;
	return pt_fail_errno("cannot run %s", path);
}
