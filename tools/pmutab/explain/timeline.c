// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "explain/timeline.h"

/* 768 MiB of steps. */
#define MAX_STEPS (1 << 25)
#define LONG_WAIT 10e6
/* A thread that another wakes is running within this time, if there is a CPU for it. */
#define WAKE_UP 250e3
#define BRIEF_RUN 3e6
#define THREADED_SHARE 0.1

enum state {
	ABSENT,
	RUNNING,
	RUNNABLE,
	BLOCKED,
	NR_STATES,
	SAMPLED = NR_STATES, /* not a state: the stack of the switch that follows */
};

struct step {
	uint64_t time;
	uint32_t tid;
	enum state state;
	uint32_t node;
};

struct thread {
	uint64_t key;
	enum state state;
	double running;
	uint64_t since; /* its last step */
	double busy_at_block, idle_at_block; /* the timeline's, when it blocked */
	uint32_t node; /* 0 if its wait was not sampled */
};

static void add_step(struct timeline *t, struct step step)
{
	if (t->nr_steps < MAX_STEPS)
		*APPEND(t->steps, t->nr_steps) = step;
	else
		t->incomplete = true;
}

void timeline_add_record(struct timeline *t, const struct reader *reader, struct record *record)
{
	struct cursor body = record->body;
	enum state state = RUNNING;

	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		state = record->type == PERF_RECORD_FORK ? RUNNABLE : ABSENT;
		take_u32(&body); /* and then the parent's pid */
	} else if (record->type == PERF_RECORD_SWITCH &&
		   record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RUNNABLE : BLOCKED;
	} else if (record->type != PERF_RECORD_SWITCH &&
		   (record->type != PERF_RECORD_COMM ||
		    !(record->misc & PERF_RECORD_MISC_COMM_EXEC))) {
		return;
	}
	/* A switch has no body, but its trailer starts with the pid and the tid too. */
	take_u32(&body);
	add_step(t, (struct step){ .tid = take_u32(&body),
				   .time = reader_record_time(reader, record),
				   .state = state });
}

void timeline_add_sample(struct timeline *t, const struct sample *sample, uint32_t node)
{
	add_step(t, (struct step){ sample->time, sample->tid, SAMPLED, node });
}

static int by_time(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(b->state, a->state);
}

/* The wait that ends an idle time is the one that the whole program was waiting for. */
static void end_wait(struct timeline *t, const struct thread *thread, const struct step *step,
		     double idle)
{
	double blocked = t->busy - thread->busy_at_block;
	uint64_t key = thread->node;
	struct wait *wait;

	t->blocked += blocked;
	if (!thread->node) {
		t->unexplained += idle > LONG_WAIT ? idle : 0;
		return;
	}
	wait = table_get(&t->waits, &key);
	wait->blocked += blocked;
	wait->idle += idle;
	/* If none of the program's threads ended this wait, it would have lasted as long anyway. */
	if (idle > WAKE_UP && step[-1].state != ABSENT)
		wait->overlapped += t->idle - thread->idle_at_block - idle;
}

static void take_step(struct timeline *t, struct thread *thread, const struct step *step,
		      double idle)
{
	if (thread->state == RUNNING)
		thread->running += (double)(step->time - thread->since);
	thread->since = step->time;
	if (step->state == ABSENT && thread->running < BRIEF_RUN) {
		t->brief += thread->running;
		t->nr_brief++;
	}
	if (thread->state == BLOCKED)
		end_wait(t, thread, step, idle);
	thread->busy_at_block = t->busy;
	thread->idle_at_block = t->idle;
	if (step->state != BLOCKED)
		thread->node = 0;
	thread->state = step->state;
}

/* The thread that blocked last is taken to be the one that the others wait for. */
static void add_end(struct timeline *t, uint64_t end)
{
	size_t last = t->nr_steps;

	if (!last || end <= t->steps[last - 1].time)
		return;
	while (--last && t->steps[last].state != BLOCKED)
		;
	add_step(t, (struct step){ .time = end, .tid = t->steps[last].tid, .state = ABSENT });
}

void timeline_finish(struct timeline *t, uint64_t end)
{
	struct pt_hash threads = PT_HASH_OF(struct thread);
	long count[NR_STATES] = {};
	double together = 0;

	t->waits = PT_HASH_OF(struct wait);
	sort(t->steps, t->nr_steps, sizeof(*t->steps), by_time);
	add_end(t, end);
	for (size_t i = 0; i < t->nr_steps; i++) {
		const struct step *step = &t->steps[i];
		double passed = i ? (double)(step->time - step[-1].time) : 0, idle = 0;
		struct thread *thread = table_get(&threads, &(uint64_t){ step->tid });

		if (count[RUNNING])
			t->busy += passed;
		else if (count[RUNNABLE])
			t->queued += passed;
		else
			idle = passed;
		t->idle += idle;
		t->nr_idle += idle > 0;
		t->running += passed * (double)count[RUNNING];
		if (count[RUNNING] && count[RUNNING] + count[RUNNABLE] > 1)
			together += passed;
		if (step->state == SAMPLED) {
			thread->node = step->node;
			continue;
		}
		count[thread->state]--;
		count[step->state]++;
		take_step(t, thread, step, idle);
	}
	t->is_threaded = together > THREADED_SHARE * t->busy;
	pt_hash_free(&threads);
}

void timeline_free(struct timeline *t)
{
	free(t->steps);
	pt_hash_free(&t->waits);
}
