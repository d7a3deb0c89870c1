// SPDX-License-Identifier: GPL-2.0-only
/* Cache lines that the threads fight over, as pmutab c2c finds them. */
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "explain/explain.h"

#define RECORDING "sharing.data"
#define START_TRIES 1000
#define START_PAUSE_USEC 2000
/* c2c's recorder opens its first counter among its first descriptors. */
#define FIRST_DESCRIPTORS 16

static bool has_opened_counter(pid_t pid)
{
	for (int fd = STDERR_FILENO + 1; fd < FIRST_DESCRIPTORS; fd++) {
		char path[64], target[32] = "";

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
		if (readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "perf_event"))
			return true;
	}
	return false;
}

/* With only one run, c2c's recorder attaches to the command before that starts. */
void sharing_watch(struct explanation *e, pid_t child)
{
	const char *argv[7] = {
		NULL, "record", "-p", TEXT(e, "%d", child), "-o", scratch_path(e, RECORDING), NULL
	};
	struct pollfd ended = { .events = POLLIN };
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	pid = fork();
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		cli_silence(STDERR_FILENO);
		closefrom(STDERR_FILENO + 1);
		cli_exec_command("c2c", (char **)argv);
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	e->sharing_watcher = ends[0];
	ended.fd = ends[0];
	for (int i = 0; i < START_TRIES && !has_opened_counter(pid) && !poll(&ended, 1, 0); i++)
		usleep(START_PAUSE_USEC);
}

void sharing_stop_watching(struct explanation *e)
{
	char byte;

	if (e->sharing_watcher < 0)
		return;
	while (read(e->sharing_watcher, &byte, 1) > 0)
		;
	close(e->sharing_watcher);
	e->sharing_watcher = -1;
}

static int record_again(struct explanation *e)
{
	const char *const start[] = { "c2c", "record", "-o", scratch_path(e, RECORDING), "--" };
	size_t count = 0;
	const char **argv;
	int err;

	while (e->command[count])
		count++;
	argv = zalloc(ARRAY_SIZE(start) + count + 1, sizeof(*argv));
	memcpy(argv, start, sizeof(start));
	memcpy(argv + ARRAY_SIZE(start), e->command, count * sizeof(*argv));
	err = run_pmutab(e, argv);
	free(argv);
	return err;
}

/* All the lines of one verdict. The first is the worst, and gives the names. */
struct contention {
	double samples;
	int nr_lines;
	const json_t *line, *access;
};

static void add_row(struct contention *c, const json_t *row)
{
	if (row_is(row, "kind", "line")) {
		c->samples += row_number(row, "samples");
		c->nr_lines++;
		c->line = c->line ?: row;
	} else if (c->nr_lines == 1 && row_is(row, "kind", "access") &&
		   row_number(row, "samples") > row_number(c->access, "samples")) {
		c->access = row;
	}
}

static const char *keep(struct explanation *e, const char *text)
{
	return text ? TEXT(e, "%s", text) : NULL;
}

/* The part of the time on a CPU that a function has for itself. */
static double part_of_function(struct explanation *e, const char *name)
{
	struct profile *p = &e->profile;
	struct ranking ranking = rank_functions(p, CLOCK_EVENT);
	double sum = 0;

	for (size_t i = 0; i < ranking.count && name; i++)
		if (!strcmp(function_name(p, ranking.list[i].function), name))
			sum += ranking.list[i].self.sum;
	free(ranking.list);
	return sum / e->timeline.running;
}

static void add_contention(struct explanation *e, enum cause_id cause, const struct contention *c,
			   const json_t *summary)
{
	const char *data = row_text(c->line, "symbol")		   ?:
				   row_text(c->line, "allocation") ?:
								     row_text(c->line, "address");
	const char *fix = row_text(c->line, "fix");
	struct finding finding = { cause, .state = PMUTAB_SCALED };

	if (!c->line)
		return;
	finding.culprit = (struct culprit){ keep(e, row_text(c->access, "function")),
					    keep(e, row_text(c->access, "source")) };
	if (row_is(summary, "method", "timer")) {
		finding.value =
			share_of_run(e, user_part(e) * c->samples / row_number(summary, "samples"));
		finding.reason =
			"timer samples show the time at these accesses, but not that the line moved between CPUs";
	} else if (row_number(c->line, "local_hitm") + row_number(c->line, "remote_hitm") +
			   row_number(c->line, "local_peer") + row_number(c->line, "remote_peer") >
		   row_number(summary, "loads") / 100) {
		finding.value = share_of_run(e, part_of_function(e, finding.culprit.function));
		finding.reason = "this is all of the function's time, so the sharing may cost less";
	}
	finding.evidence = TEXT(
		e, "%.0f threads use %s bytes of one cache line, in %s.%s",
		row_number(c->line, "threads"), cause == FALSE_SHARING ? "different" : "the same",
		data, c->nr_lines > 1 ? TEXT(e, " Lines like it: %d.", c->nr_lines - 1) : "");
	if (cause == FALSE_SHARING && fix && *fix)
		finding.advice = TEXT(e, "%c%s.", toupper((unsigned char)*fix), fix + 1);
	/* A contended lock is a shared word too. */
	if (cause == FALSE_SHARING || !find_finding(e, LOCK_CONTENTION, NULL))
		add_finding(e, finding);
}

static void add_lines(struct explanation *e, json_t *rows)
{
	struct contention falsely = {}, truly = {}, unknown = {}, *current = &unknown;
	const json_t *summary = json_array_get(rows, 0);
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		if (row_is(row, "kind", "line"))
			current = row_is(row, "sharing", "true")    ? &truly :
				  row_is(row, "sharing", "unknown") ? &unknown :
								      &falsely;
		add_row(current, row);
	}
	add_contention(e, FALSE_SHARING, &falsely, summary);
	add_contention(e, TRUE_SHARING, &truly, summary);
	if (row_is(summary, "sharing", "unknown"))
		NOTE(e, "The check for sharing could not tell: %s.", row_text(summary, "reason"));
	else if (row_number(summary, "samples") <
		 (double)e->profile.events[CLOCK_EVENT].total.samples * user_part(e) / 4)
		NOTE(e, "The check for sharing got few samples, so it may have missed some.");
	else if (!falsely.line && !truly.line)
		NOTE(e, "The samples show no cache line that threads fight over.");
}

void examine_sharing(struct explanation *e)
{
	const char *path = scratch_path(e, "sharing.json");
	const char *const report[] = { "c2c",	   "report", "-i", scratch_path(e, RECORDING),
				       "--format", "json",   "-o", path,
				       NULL };

	if (!e->timeline.is_threaded)
		return;
	if (!e->once && !may_run_again(e, "to check its threads for false sharing")) {
		NOTE(e,
		     "The threads were not checked for false sharing, since the first run did not end well.");
		return;
	}
	if (e->once || !record_again(e))
		e->sharing = rows_of_pmutab(e, report, path);
	if (e->sharing)
		add_lines(e, e->sharing);
	else
		NOTE(e, "The threads could not be checked for false sharing: %s.", pmutab_error());
}
