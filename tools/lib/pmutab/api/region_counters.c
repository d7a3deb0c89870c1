// SPDX-License-Identifier: LGPL-2.1-only
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/region_counters.h"

static struct {
	pthread_mutex_t lock;
	struct pt_region_counters counters;
	bool is_parents;
	int *offsets; /* for each of its groups, the place in a snapshot, or -1 */
	int nr_words;
} team;

/* The groups of one thread, which give a snapshot its form. They are never opened. */
static int lay_out(struct pt_counters *layout, const struct pmutab_plan *plan)
{
	static const pid_t calling_thread;
	const struct pt_target target = { .tids = &calling_thread, .nr_tids = 1 };
	int ret = pt_counters_init(layout, plan, &target, 0);

	return ret < 0 ? ret : 0;
}

static int offset_of_group(const struct pt_counters *layout, int index)
{
	int offset = 0;

	for (int i = 0; i < index; i++)
		offset += PT_READ_COUNTS + layout->groups[i].nr_members;
	return offset;
}

int pt_region_nr_words(const struct pmutab_plan *plan)
{
	struct pt_counters layout;
	int nr_words, err = lay_out(&layout, plan);

	if (err)
		return err;
	nr_words = offset_of_group(&layout, layout.nr_groups) ?: 1;
	pt_counters_free(&layout);
	return nr_words + nr_words % 2;
}

/* A refused event's place in a snapshot stays at zero, which must not pass for a count. */
static const char *trouble_with(const struct pt_counters *counters)
{
	const struct pt_group *group;

	pt_for_each(group, counters->groups, counters->nr_groups) {
		if (group->failure)
			return group->failure;
		if (group->evicted)
			return "a pinned event found no free counter";
		for (int i = 0; i < group->nr_members; i++)
			if (group->refusals[i])
				return group->refusals[i];
	}
	return counters->detached;
}

static bool open_session(struct pt_region_counters *counters, const struct pmutab_plan *plan,
			 const struct pmutab_session_opts *opts)
{
	struct pmutab_session *session;
	const char *trouble;

	if (pmutab_session_new(plan, opts, &session) || pmutab_session_start(session))
		trouble = pmutab_error();
	else
		trouble = trouble_with(session->counters);
	if (trouble) {
		snprintf(counters->failure, sizeof(counters->failure), "%s", trouble);
		pmutab_session_free(session);
		return false;
	}
	/* Until now, a child that another thread forks must leave it alone. */
	__atomic_store_n(&counters->session, session, __ATOMIC_RELEASE);
	return true;
}

bool pt_region_counters_open(struct pt_region_counters *counters, const struct pmutab_plan *plan)
{
	if (counters->session || *counters->failure || !open_session(counters, plan, NULL))
		return counters->session;
	counters->reader = counters->session->reader;
	if (counters->reader.end == counters->reader.groups + 1)
		counters->pages = counters->reader.groups->pages;
	return true;
}

const char *pt_region_counters_failure(const struct pt_region_counters *counters)
{
	if (!counters->session)
		return counters->failure;
	return trouble_with(counters->session->counters) ?: "the kernel gave no counts";
}

void pt_region_counters_close(struct pt_region_counters *counters)
{
	pmutab_session_free(counters->session);
	*counters = (struct pt_region_counters){};
}

static bool is_same_group(const struct pt_group *a, const struct pt_group *b)
{
	return a->members->event == b->members->event && a->cpu == b->cpu &&
	       a->members->encoding == b->members->encoding && a->nr_members == b->nr_members;
}

/* On a hybrid CPU, inherited counters have one, because their own enabled time can stop early. */
static bool is_task_clock(const struct pt_group *group)
{
	return group->members->event < 0 && group->nr_members == 1 && group->cpu < 0;
}

/* Every thread's copy of a group adds to the same words. */
static int place_groups(struct pmutab_session *session)
{
	const struct pt_counters *counters = session->counters;
	struct pt_counters layout;
	int err = lay_out(&layout, session->plan);

	if (err)
		return err;
	team.nr_words = offset_of_group(&layout, layout.nr_groups);
	team.offsets = pt_alloc(&session->arena, counters->nr_groups, sizeof(*team.offsets));
	err = team.offsets ? 0 : -ENOMEM;
	for (int i = 0; !err && i < counters->nr_groups; i++) {
		int same = 0;

		while (same < layout.nr_groups &&
		       !is_same_group(&counters->groups[i], &layout.groups[same]))
			same++;
		team.offsets[i] = same < layout.nr_groups ? offset_of_group(&layout, same) : -1;
		if (team.offsets[i] < 0 && !is_task_clock(&counters->groups[i]))
			err = pt_fail(-EINVAL, "these events cannot be counted for a team");
	}
	pt_counters_free(&layout);
	return err;
}

/* The threads that start later inherit the counters of those that exist now. */
bool pt_team_open(const struct pmutab_plan *plan)
{
	pid_t pid = getpid();
	const struct pmutab_session_opts opts = {
		.size = sizeof(opts),
		.processes = &pid,
		.nr_processes = 1,
		.flags = PMUTAB_SESSION_INHERIT,
	};
	struct pt_region_counters *counters = &team.counters;
	bool is_open;

	pthread_mutex_lock(&team.lock);
	if (team.is_parents)
		pt_team_close();
	if (!counters->session && !*counters->failure && open_session(counters, plan, &opts) &&
	    place_groups(counters->session)) {
		pt_team_close();
		snprintf(counters->failure, sizeof(counters->failure), "%s", pmutab_error());
	}
	is_open = counters->session;
	pthread_mutex_unlock(&team.lock);
	return is_open;
}

static void add_groups(const struct pt_counters *counters, uint64_t *snapshot)
{
	const struct pt_group *clock = NULL;

	memset(snapshot, 0, team.nr_words * sizeof(*snapshot));
	for (int i = 0; i < counters->nr_groups; i++) {
		const struct pt_group *group = &counters->groups[i];
		uint64_t enabled = group->now->enabled, *words;

		if (is_task_clock(group))
			clock = group;
		if (team.offsets[i] < 0)
			continue;
		if (clock && clock->place == group->place && group->members->encoding->core &&
		    enabled < clock->now->running)
			enabled = clock->now->running;
		words = snapshot + team.offsets[i];
		words[PT_READ_ENABLED] += enabled;
		words[PT_READ_RUNNING] += group->now->running;
		for (int member = 0; member < group->nr_members; member++)
			words[PT_READ_COUNTS + member] += group->now[member].raw;
	}
}

bool pt_team_read(uint64_t *words)
{
	struct pmutab_session *session;
	int cancellation;
	bool read;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	pthread_mutex_lock(&team.lock);
	session = team.counters.session;
	read = session && !pmutab_session_read(session) && !trouble_with(session->counters);
	if (read)
		add_groups(session->counters, words);
	pthread_mutex_unlock(&team.lock);
	pthread_setcancelstate(cancellation, NULL);
	return read;
}

const char *pt_team_failure(void)
{
	const char *reason;

	pthread_mutex_lock(&team.lock);
	reason = pt_region_counters_failure(&team.counters);
	pthread_mutex_unlock(&team.lock);
	return reason;
}

void pt_team_close(void)
{
	pt_region_counters_close(&team.counters);
	team.is_parents = false;
}

void pt_team_forked(void)
{
	pthread_mutex_init(&team.lock, NULL);
	team.is_parents = true;
}

int pt_region_decoder_init(struct pt_region_decoder *decoder, const struct pmutab_plan *plan)
{
	int err = lay_out(&decoder->layout, plan);

	if (!err)
		err = pmutab_rows_new(plan, NULL, 1, &decoder->rows);
	if (err)
		pt_counters_free(&decoder->layout);
	return err;
}

struct pmutab_table *pt_region_decode(struct pt_region_decoder *decoder, const uint64_t *words)
{
	struct pmutab_table *table = pmutab_rows_table(decoder->rows);

	pmutab_rows_clear(decoder->rows);
	pt_reader_unpack(&decoder->layout, words);
	pt_counters_add_to(&decoder->layout, NULL, false, table);
	return table;
}

void pt_region_decoder_free(struct pt_region_decoder *decoder)
{
	pmutab_rows_free(decoder->rows);
	pt_counters_free(&decoder->layout);
}
