// SPDX-License-Identifier: GPL-2.0-only
/* The runs of the command, and of the other pmutab commands whose rows are used. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/text.h"
#include "explain/explain.h"

/* Enough to get from a fault or a wait, through the C library, to the program's own code. */
#define SHALLOW_STACK_SIZE 3072
#define FAULT_PERIOD 251
#define SWITCHES_A_SECOND 3000
#define MAX_MESSAGES (1 << 20)
/* The rows of the few lines and loops that matter come first. */
#define MAX_ROWS 100000

/* For the setup of a child, which takes no argument. */
static const char *messages_path;

const char *scratch_path(struct explanation *e, const char *name)
{
	return TEXT(e, "%s/%s", e->folder, name);
}

/* By frequency, a burst of events would raise the period, and the next ones would be missed. */
static void add_by_period(struct sampling *s, const struct record_options *o, const char *name,
			  uint64_t config, uint64_t period)
{
	struct record_options own = *o;

	own.period = period;
	own.stack_size = MIN(o->stack_size, SHALLOW_STACK_SIZE);
	sampling_add_software(s, &own, name, config);
}

static int choose_first(struct sampling *s, const struct record_options *o, void *data)
{
	sampling_add_software(s, o, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	add_by_period(s, o, "page-faults", PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD);
	if (!o->user_only)
		add_by_period(s, o, "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
	sampling_finish(s, o)->context_switch = 1;
	/* On pt_now()'s clock, the time of an interrupt can be placed among the records. */
	for (size_t i = 0; i < s->count; i++) {
		s->events[i].attr.use_clockid = 1;
		s->events[i].attr.clockid = CLOCK_MONOTONIC;
	}
	return 0;
}

struct first_run {
	struct recorder recorder;
	double credit; /* in samples */
	uint64_t samples, time; /* at the last drain */
	bool paused;
};

/* A program may switch a million times a second, and each sample would slow it and fill the disk. */
static void ration_switches(struct recorder *r, bool last)
{
	struct first_run *run = (struct first_run *)r;
	double rate = SWITCHES_A_SECOND + STACK_FREQUENCY * r->rings.cpus.nr;
	uint64_t now = pt_now();

	if (last)
		return;
	run->credit = fmin(run->credit + rate * (double)(now - run->time) / 1e9, rate);
	run->credit -= (double)(r->rings.samples - run->samples);
	run->samples = r->rings.samples;
	run->time = now;
	if (run->paused != (run->credit < 0)) {
		run->paused = !run->paused;
		rings_switch(&r->rings, SWITCH_EVENT, !run->paused);
	}
}

static struct record_options stack_options(void)
{
	return (struct record_options){
		.frequency = record_allowed_frequency(STACK_FREQUENCY),
		.call_chains = true,
		.stack_size = unwind_registers() ? DEFAULT_STACK_SIZE : 0,
	};
}

static int record_into(struct recorder *r, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), err;

	if (fd < 0)
		return pt_fail_errno("cannot write %s", path);
	err = recorder_run(r, fd);
	close(fd);
	return err;
}

static void visit(void *data, struct record *record, const struct sample *sample, uint32_t node)
{
	struct explanation *e = data;

	if (!sample)
		timeline_add_record(&e->timeline, &e->profile.reader, record);
	else if (node_at(&e->profile, node)->event == SWITCH_EVENT)
		timeline_add_sample(&e->timeline, sample, node);
	else if (node_at(&e->profile, node)->event == CLOCK_EVENT)
		((struct cpu_samples *)table_get(&e->cpu_samples, &(uint64_t){ sample->cpu }))
			->count++;
}

static int read_first(struct explanation *e, const char *path, uint64_t end)
{
	int err = profile_open(&e->profile, path, -1);

	e->cpu_samples = PT_HASH_OF(struct cpu_samples);
	e->profile.visit = visit;
	e->profile.data = e;
	if (!err)
		err = profile_read(&e->profile);
	timeline_finish(&e->timeline, end);
	return err;
}

int run_first(struct explanation *e)
{
	struct record_options options = stack_options();
	struct first_run run = {
		{ .options = &options, .command = e->command, .drained = ration_switches }
	};
	struct recorder *r = &run.recorder;
	const char *path = scratch_path(e, FIRST_RECORDING);
	int err =
		recorder_prepare(r, NULL) ?: recorder_open_allowed(r, &options, choose_first, NULL);

	e->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (!err) {
		counters_prepare(e, r->workload.pid);
		if (e->once)
			sharing_watch(e, r->workload.pid);
		err = record_into(r, path);
	}
	if (!err && e->session && !pmutab_session_read(e->session) &&
	    !pmutab_session_new_rows(e->session, PMUTAB_AGGR_GLOBAL, &e->rows))
		pmutab_session_fill(e->session, e->rows, 0);
	if (e->session)
		pmutab_session_close(e->session);
	e->nr_runs = 1;
	e->usage = r->workload.usage;
	e->user_only = options.user_only;
	if (!err)
		err = read_first(e, path, workload_interrupted() ? run.time : 0);
	e->status = recorder_finish(r, err);
	return !!err;
}

bool may_run_again(struct explanation *e, const char *purpose)
{
	if (e->once || e->status || workload_interrupted())
		return false;
	cli_message("running it again, without its output, %s", purpose);
	if (e->input_offset >= 0)
		lseek(STDIN_FILENO, e->input_offset, SEEK_SET);
	e->nr_runs++;
	return true;
}

static void silence(void)
{
	int fd = messages_path ?
			 open(messages_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) :
			 -1;

	cli_silence(STDOUT_FILENO);
	if (fd < 0 || dup2(fd, STDERR_FILENO) < 0)
		cli_silence(STDERR_FILENO);
}

static int choose_planned(struct sampling *s, const struct record_options *o, void *plan)
{
	int err = sampling_add_plan(s, o, plan, NULL);

	if (!err)
		sampling_finish(s, o);
	return err;
}

static double cpu_time(const struct rusage *usage)
{
	return nanoseconds(usage->ru_utime) + nanoseconds(usage->ru_stime);
}

int run_sampled_by(struct explanation *e, const char *events, struct profile *p)
{
	struct record_options options = stack_options();
	struct recorder r = { .options = &options, .command = e->command };
	const char *path = scratch_path(e, "events.data");
	struct pmutab_request *request = NULL;
	struct pmutab_plan *plan = NULL;
	int err =
		pmutab_request_new(&request) ?: pmutab_request_add(request, PMUTAB_EVENTS, events);

	options.user_only = true;
	messages_path = NULL;
	if (!err)
		err = pmutab_request_set(request, PMUTAB_REQUEST_SPLIT_CORES) ?:
			      pmutab_plan_build(e->catalog, request, &plan);
	if (!err)
		err = recorder_prepare(&r, silence) ?:
			      recorder_open_allowed(&r, &options, choose_planned, plan);
	if (!err)
		err = record_into(&r, path);
	if (!err && r.workload.status)
		err = pt_fail(-ECHILD, "the command failed with status %d", r.workload.status);
	/* The first run may have used up its input, or left nothing to do. */
	if (!err && cpu_time(&r.workload.usage) < cpu_time(&e->usage) / 4)
		err = pt_fail(-ENODATA, "it did far less work than the first time");
	if (!err)
		err = profile_open(p, path, -1) ?: profile_read(p);
	recorder_finish(&r, 0);
	pmutab_plan_free(plan);
	pmutab_request_free(request);
	return err;
}

/* Warnings become notes, and after a failure the last message is the error. */
static int pass_on_messages(struct explanation *e, int status)
{
	char *text = NULL, *rest, *line;

	pt_read_text_file(messages_path, MAX_MESSAGES, &text);
	pt_set_error("it ended with status %d", status);
	for (rest = text; rest && (line = pt_next_line(&rest));) {
		const char *message = pt_starts_with(line, "pmutab ") ? strstr(line, ": ") : NULL;

		if (message && pt_starts_with(message, ": warning: "))
			NOTE(e, "%s.", line);
		else if (message && !pt_starts_with(message, ": wrote "))
			pt_set_error("%s", message + 2);
	}
	free(text);
	return status ? -ECHILD : 0;
}

int run_pmutab(struct explanation *e, const char *const *argv)
{
	struct workload child = {};
	char program[PATH_MAX];
	const char **words = NULL;
	size_t count = 0;
	int err = cli_command_path(argv[0], program);

	*APPEND(words, count) = program;
	while (argv[count - 1]) {
		const char *word = argv[count];

		*APPEND(words, count) = word;
	}
	messages_path = scratch_path(e, "messages");
	if (!err)
		err = workload_run(&child, (char *const *)words, silence);
	free(words);
	return err ?: pass_on_messages(e, child.status);
}

json_t *rows_of_pmutab(struct explanation *e, const char *const *argv, const char *path)
{
	FILE *file = run_pmutab(e, argv) ? NULL : fopen(path, "re");
	json_t *rows, *row;

	if (!file)
		return NULL;
	rows = must(json_array());
	while (json_array_size(rows) < MAX_ROWS &&
	       (row = json_loadf(file, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL)))
		json_array_append_new(rows, row);
	fclose(file);
	return rows;
}
