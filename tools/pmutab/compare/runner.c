// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/syscall.h"
#include "common/cli.h"
#include "common/workload.h"
#include "progress.h"
#include "runner.h"

#define USUAL_EVENTS \
	"task-clock,context-switches,page-faults,cycles,instructions,branches,branch-misses"

struct runner {
	const struct run_options *options;
	struct results *results;
	struct pmutab_set_opts counting; /* with neither events nor metrics, nothing is counted */
	struct pt_strbuf usual_events;
	wordexp_t words[MAX_COMMANDS]; /* without a shell */
	unsigned short random[3];
	struct progress progress;
};

static void silence(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		cli_silence(fd);
}

/* Every run must get the same input, and standard output is for the results. */
static void show_output(void)
{
	cli_silence(STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

static int split_words(struct runner *runner)
{
	for (int i = 0; i < runner->results->nr_commands; i++) {
		const char *command = runner->results->commands[i];

		if (wordexp(command, &runner->words[i], WRDE_NOCMD))
			return pt_fail(-EINVAL, "-N: '%s' needs a shell, or has an open quote",
				       command);
		if (!runner->words[i].we_wordc)
			return pt_fail(-EINVAL, "-N: a command is empty");
	}
	return 0;
}

static int check_ending(const struct runner *runner, const struct workload *workload,
			const char *role, const char *command)
{
	if (workload_interrupted())
		return pt_fail(-EINTR, "interrupted");
	if (workload->signal)
		return pt_fail(-ECHILD, "%s '%s' was killed by signal %d (%s)", role, command,
			       workload->signal, strsignal(workload->signal));
	if (!workload->status)
		return 0;
	return pt_fail(-ECHILD, "%s '%s' failed with exit status %d%s%s", role, command,
		       workload->status, workload->status == EXIT_NOT_FOUND ? " (not found)" : "",
		       runner->options->show_output ? "" : "; --show-output shows its messages");
}

static int run_preparation(const struct runner *runner)
{
	char *const argv[] = { "/bin/sh", "-c", runner->options->prepare, NULL };
	struct workload workload;

	if (!runner->options->prepare)
		return 0;
	return workload_run(&workload, argv, runner->options->show_output ? show_output : silence) ?:
		       check_ending(runner, &workload, "--prepare", runner->options->prepare);
}

static double nanoseconds(struct timeval time)
{
	return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

/* A set cannot know the times that only wait() gives. */
static struct pmutab_value with_usage(const struct pmutab_value *value, const struct rusage *usage)
{
	bool user = !strcmp(value->name, "user_time");

	if (!user && strcmp(value->name, "system_time") != 0)
		return *value;
	return (struct pmutab_value){ .name = value->name,
				      .unit = "ns",
				      .value = nanoseconds(user ? usage->ru_utime :
								  usage->ru_stime) };
}

static int record(struct runner *runner, int command, int run, const struct rusage *usage,
		  uint64_t elapsed, struct pmutab_set *set)
{
	const struct pmutab_value always[] = {
		{ .name = "duration_time", .unit = "ns", .value = (double)elapsed },
		{ .name = "peak_memory",
		  .unit = "bytes",
		  .value = (double)usage->ru_maxrss * 1024 },
	};
	int nr = set ? pmutab_set_read(set) : 0, err = nr < 0 ? nr : 0;

	for (size_t i = 0; i < ARRAY_SIZE(always) && !err; i++)
		err = results_add(runner->results, command, run, &always[i]);
	for (int i = 0; i < nr && !err; i++) {
		struct pmutab_value value = with_usage(pmutab_set_value(set, i), usage);

		err = results_add(runner->results, command, run, &value);
	}
	return err;
}

static int open_counters(struct runner *runner, pid_t pid, struct pmutab_set **set)
{
	if (!runner->counting.events && !runner->counting.metrics)
		return 0;
	runner->counting.id = pid;
	return pmutab_set_open(&runner->counting, set);
}

/* Runs before number 1 are warm-ups. They are counted too, to warm what counting touches. */
static int run_once(struct runner *runner, int command, int run)
{
	const struct run_options *options = runner->options;
	char *text = runner->results->commands[command], *shell[] = { "/bin/sh", "-c", text, NULL };
	struct pmutab_set *set = NULL;
	struct workload workload;
	uint64_t start, elapsed;
	int ret;

	ret = workload_prepare(&workload,
			       options->no_shell ? runner->words[command].we_wordv : shell,
			       options->show_output ? show_output : silence);
	if (ret)
		return ret;
	ret = open_counters(runner, workload.pid, &set);
	start = pt_now();
	if (!ret)
		ret = workload_start(&workload) ?:
			      workload_wait(&workload, WORKLOAD_NO_DEADLINE, NULL, 0);
	elapsed = pt_now() - start;
	if (ret != WORKLOAD_ENDED)
		workload_stop(&workload, ret < 0 ? SIGKILL : 0);
	if (ret >= 0)
		ret = check_ending(runner, &workload, "command", text);
	if (!ret && run > 0)
		ret = record(runner, command, run, &workload.usage, elapsed, set);
	pmutab_set_close(set);
	return ret;
}

/* Each command runs once a round, in a new order, so that drift falls on all alike. */
static int run_round(struct runner *runner, int round)
{
	int order[MAX_COMMANDS] = {}, err = 0;

	for (int i = 0; i < runner->results->nr_commands; i++) {
		long other = nrand48(runner->random) % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (int i = 0; i < runner->results->nr_commands && !err; i++) {
		err = run_preparation(runner) ?: run_once(runner, order[i], round + 1);
		/* So that a misspelt name costs no more than one run. */
		if (!err && !round && !i)
			err = limits_check_names(runner->options->limits, runner->results);
		progress_step(&runner->progress);
	}
	return err;
}

/* The user asked for none of these, so those that cannot be counted here are left out. */
static void choose_usual_events(struct runner *runner)
{
	struct pmutab_set_opts trial = {
		.size = sizeof(trial),
		.events = USUAL_EVENTS,
		.catalog = runner->counting.catalog,
	};
	struct pt_strbuf *kept = &runner->usual_events, dropped = { 0 };
	const char *reason = NULL;
	struct pmutab_set *set;
	int nr;

	if (pmutab_set_open(&trial, &set)) {
		cli_message("comparing time and memory alone: %s", pmutab_error());
		return;
	}
	nr = pmutab_set_read(set);
	for (int i = 0; i < nr; i++) {
		const struct pmutab_value *value = pmutab_set_value(set, i);
		struct pt_strbuf *list = value->state == PMUTAB_UNSUPPORTED ? &dropped : kept;

		pt_buf_printf(list, "%s%s", list->len ? "," : "", value->name);
		if (list == &dropped)
			reason = value->reason;
	}
	if (dropped.len)
		cli_message("leaving out %s: %s", pt_buf_str(&dropped), reason ?: "unsupported");
	runner->counting.events = kept->len ? pt_buf_str(kept) : NULL;
	pt_buf_free(&dropped);
	pmutab_set_close(set);
}

static int run_rounds(struct runner *runner)
{
	const struct run_options *options = runner->options;
	uint64_t seed = options->seed < 0 ? pt_now() : (uint64_t)options->seed;
	bool undecided = false;
	int err = 0;

	/* Spread over all the bits, or small seeds would begin alike. */
	seed *= UINT64_C(0x9e3779b97f4a7c15);
	for (size_t i = 0; i < ARRAY_SIZE(runner->random); i++)
		runner->random[i] = (unsigned short)(seed >> (48 - 16 * i));
	if (!options->events && !options->metrics)
		choose_usual_events(runner);
	progress_start(&runner->progress,
		       (options->warmups + options->runs) * runner->results->nr_commands,
		       !options->show_output);
	runner->results->interleaved = true;
	for (int round = -options->warmups;
	     !err && round < (undecided && options->max_runs ? options->max_runs : options->runs);
	     round++) {
		if (round >= options->runs)
			runner->progress.total += runner->results->nr_commands;
		err = run_round(runner, round);
		undecided = round >= 0 && limits_add_round(options->limits, runner->results);
	}
	progress_erase(&runner->progress);
	return err;
}

int run_commands(const struct run_options *options, struct results *results)
{
	struct runner runner = {
		.options = options,
		.results = results,
		.counting = {
			.size = sizeof(runner.counting),
			.events = options->events,
			.metrics = options->metrics,
			.flags = PMUTAB_RATIOS | PMUTAB_INHERIT | PMUTAB_START_ON_EXEC,
		},
	};
	int err = pmutab_catalog_open(options->catalog, &runner.counting.catalog);

	if (err)
		return err;
	if (options->no_shell)
		err = split_words(&runner);
	if (!err)
		err = workload_watch_signals() ?: run_rounds(&runner);
	for (int i = 0; i < results->nr_commands; i++)
		wordfree(&runner.words[i]);
	pt_buf_free(&runner.usual_events);
	pmutab_catalog_close(runner.counting.catalog);
	return err;
}
