/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of pmutab explain share. */
#ifndef PMUTAB_EXPLAIN_H
#define PMUTAB_EXPLAIN_H

#include <jansson.h>

#include <pmutab/session.h>

#include "common/cli.h"
#include "explain/blame.h"
#include "explain/timeline.h"
#include "hotspots/rank.h"
#include "sampler/events.h"

/* In percent of the run. A smaller cause is no bottleneck. */
#define LEAST_FINDING 15
/* With fewer samples, a share is uncertain by more than 15 points. */
#define ENOUGH_SAMPLES 40

#define FIRST_RECORDING "timer.data"

/* The events of the first run. Without privilege, the last cannot be sampled. */
enum {
	CLOCK_EVENT,
	FAULT_EVENT,
	SWITCH_EVENT
};

struct finding {
	enum cause_id cause;
	double value; /* the percentage of the run that it takes */
	struct culprit culprit;
	const char *evidence;
	const char *advice; /* NULL for the cause's own */
	enum pmutab_state state;
	const char *reason;
	const char *node; /* of the topdown tree, if counters found it */
	const char *event; /* that would locate it, or NULL */
};

enum time_part {
	COMPUTING,
	IN_LIBRARIES,
	IN_PAGE_FAULTS,
	IN_SYSTEM_CALLS,
	IN_KERNEL,
	UNSAMPLED,
	IDLE,
	NR_PARTS
};

struct explanation {
	char **command;
	bool once;
	struct pmutab_catalog *catalog;
	struct pt_arena arena;
	char *folder; /* for recordings */
	off_t input_offset; /* where standard input was at first, or -1 */

	/* The first run. */
	int status;
	struct rusage usage;
	bool user_only;
	struct profile profile;
	struct timeline timeline;
	struct pt_hash cpu_samples;
	struct pmutab_plan *plan;
	struct pmutab_session *session;
	struct pmutab_rows *rows; /* NULL if nothing was counted */
	int sharing_watcher; /* with --once, a pipe that c2c's recorder holds open; else -1 */

	/* In nanoseconds. The time that other programs took from the command is left out. */
	double duration;
	double parts[NR_PARTS];
	struct share confidence; /* the state of any share of the timer's samples */
	int nr_runs;
	bool ran_long_enough; /* on a CPU, for its samples to mean something */
	bool has_topdown;
	struct finding *findings;
	size_t nr_findings;
	const char **notes;
	size_t nr_notes;
	json_t *loops, *sharing; /* the rows of predict and c2c, or NULL */
};

struct cpu_samples {
	uint64_t key;
	uint64_t count;
};

/* findings.c */
#define TEXT(e, ...) ((const char *)must(pt_sprintf(&(e)->arena, __VA_ARGS__)))
#define NOTE(e, ...) add_note(e, TEXT(e, __VA_ARGS__))
void add_note(struct explanation *e, const char *text);
/* "solve (main.c:40)", or less if less is known. */
const char *place(struct explanation *e, const char *function, const char *source);
/* Drops a finding that is too small. One with no reason gets the state of the timer's samples. */
void add_finding(struct explanation *e, struct finding finding);
/* The finding of this cause in this function; either may be left open with NO_CAUSE or NULL. */
struct finding *find_finding(struct explanation *e, enum cause_id cause, const char *function);
void sort_findings(struct explanation *e);
/* The percentage of the run that this part of the time on a CPU, or in user code, makes up. */
double share_of_run(const struct explanation *e, double part_of_cpu);
double user_part(const struct explanation *e);

/* run.c */
const char *scratch_path(struct explanation *e, const char *name);
/* Sets e->status. Gives 0, or 1 after a failure, of which it has told the user. */
int run_first(struct explanation *e);
/* Announces a further run, and prepares its input. Gives false if there may be none. */
bool may_run_again(struct explanation *e, const char *purpose);
int run_sampled_by(struct explanation *e, const char *events, struct profile *p);
/* Runs "pmutab ARGV". On failure, the message is the last that it printed. */
int run_pmutab(struct explanation *e, const char *const *argv);
/* The same for a command that writes JSON rows to @path. Gives an array, or NULL. */
json_t *rows_of_pmutab(struct explanation *e, const char *const *argv, const char *path);

static inline double nanoseconds(struct timeval time)
{
	return 1e9 * (double)time.tv_sec + 1e3 * (double)time.tv_usec;
}

static inline const char *row_text(const json_t *row, const char *field)
{
	return json_string_value(json_object_get(row, field));
}

static inline bool row_is(const json_t *row, const char *field, const char *text)
{
	return !strcmp(row_text(row, field) ?: "", text);
}

static inline double row_number(const json_t *row, const char *field)
{
	return json_number_value(json_object_get(row, field));
}

/* Each adds its findings, and notes what it could not see. */
void examine_stacks(struct explanation *e);
void counters_prepare(struct explanation *e, pid_t child);
void examine_counters(struct explanation *e);
void sharing_watch(struct explanation *e, pid_t child);
void sharing_stop_watching(struct explanation *e);
void examine_sharing(struct explanation *e);
void examine_loops(struct explanation *e);
void examine_build(struct explanation *e);

/* Of one of predict's rows. */
size_t count_branches(const json_t *loop);
int print_explanation(struct explanation *e, enum pt_format format, FILE *stream);

#endif
