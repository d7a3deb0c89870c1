// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "api/request.h"
#include "base/syscall.h"
#include "collector.h"
#include "common/cli.h"
#include "counters/probe.h"

/*
 * When a CPU goes offline, the kernel ends its events but moves those of an uncore PMU to another
 * CPU. So the two kinds are opened apart, as passes of the plan.
 */
enum pass {
	OWN_PASS,
	UNCORE_PASS
};

/* One subject's counters on one CPU. */
struct source {
	int cpu, nr_descriptors;
	struct pt_cpulist cpus;
	struct pt_counters counters;
	uint64_t missed[]; /* by event: enabled time that no count stands for yet */
};

/* The machine at one moment. */
struct survey {
	struct pt_arena arena;
	struct pt_cpulist online;
	struct cgroup *cgroups;
	int nr_cgroups;
	int err; /* of the first source that did not open */
};

/* All subjects share the plan, whose events name the cgroup that is being worked on. */
static void aim_plan(struct pt_plan *plan, const char *cgroup)
{
	struct pt_event *event;

	pt_for_each(event, plan->events.items, plan->events.nr)
		event->cgroup = cgroup;
}

static void close_source(struct collector *collector, struct source **slot)
{
	if (!*slot)
		return;
	collector->spare_descriptors += (*slot)->nr_descriptors;
	pt_counters_close(&(*slot)->counters);
	free(*slot);
	*slot = NULL;
}

static int open_source(struct collector *collector, int cpu, enum pass pass, struct source **slot)
{
	const struct pt_plan *plan = collector->plan;
	struct source *source = calloc(1, sizeof(*source) + plan->events.nr * sizeof(uint64_t));
	int err;

	if (!source)
		return pt_nomem();
	*slot = source;
	source->cpu = cpu;
	source->cpus = (struct pt_cpulist){ .cpus = &source->cpu, .nr = 1 };
	err = pt_counters_init(&source->counters, plan,
			       &(struct pt_target){ .cpus = &source->cpus, .partial = true }, pass);
	if (err > collector->spare_descriptors)
		err = pt_fail(-EMFILE,
			      "too few descriptors are left; raise the hard limit (ulimit -Hn)");
	if (err >= 0) {
		source->nr_descriptors = err;
		collector->spare_descriptors -= err;
		err = pt_counters_open(&source->counters) ?:
			      pt_counters_enable(&source->counters, true);
	}
	if (err)
		close_source(collector, slot);
	return err;
}

static void close_sources(struct collector *collector, struct subject *subject)
{
	for (int i = 0; i < subject->nr_sources; i++)
		close_source(collector, &subject->sources[i]);
}

static void free_subject(struct collector *collector, struct subject *subject)
{
	if (!subject)
		return;
	close_sources(collector, subject);
	for (int i = 0; i < subject->nr_accounts; i++)
		close_source(collector, &subject->accounts[i].uncore);
	free(subject->sources);
	free(subject->accounts);
	pt_arena_free(&subject->arena);
	free(subject);
}

static int add_account(const struct pt_plan *plan, struct subject *subject, int cpu)
{
	struct account fresh = {
		.cpu = cpu,
		.totals = pt_alloc(&subject->arena, plan->events.nr, sizeof(*fresh.totals)),
		.metrics = pt_alloc(&subject->arena, plan->nr_metrics, sizeof(*fresh.metrics)),
	};
	struct account *slot = NULL;

	if (fresh.totals && fresh.metrics)
		slot = pt_append(&subject->accounts, &subject->nr_accounts);
	if (!slot)
		return -ENOMEM;
	*slot = fresh;
	return 0;
}

/* Gives the subject a place for each CPU that the collector knows. */
static int extend_subject(const struct collector *collector, struct subject *subject)
{
	int nr_accounts = collector->per_cpu ? collector->nr_cpus : 1;

	while (subject->nr_sources < collector->nr_cpus)
		if (!pt_append_item(&subject->sources, &subject->nr_sources, sizeof(void *)))
			return -ENOMEM;
	for (int i = subject->nr_accounts; i < nr_accounts; i++)
		if (add_account(collector->plan, subject,
				collector->per_cpu ? collector->cpus[i] : -1))
			return -ENOMEM;
	return 0;
}

/* The same trouble at every scrape is worth one line. */
static void complain(struct collector *collector)
{
	if (collector->last_complaint && !strcmp(collector->last_complaint, pmutab_error()))
		return;
	free(collector->last_complaint);
	collector->last_complaint = strdup(pmutab_error());
	cli_message("%s", pmutab_error());
}

static bool is_in_uncore_mask(const struct pt_plan *plan, int cpu)
{
	const struct pt_encoding *encoding;
	const struct pt_event *event;

	pt_for_each(event, plan->events.items, plan->events.nr)
		pt_for_each(encoding, event->encodings, event->nr_encodings)
			if (event->pass == UNCORE_PASS && pt_can_open(encoding) &&
			    pt_counts_on(encoding, cpu))
				return true;
	return false;
}

static int open_if_missing(struct collector *collector, int cpu, enum pass pass,
			   struct source **slot)
{
	if (*slot || (pass == UNCORE_PASS && !is_in_uncore_mask(collector->plan, cpu)))
		return 0;
	if (collector->frozen)
		return pt_fail(-EPERM, "it is new, and the right to open counters was given up");
	return open_source(collector, cpu, pass, slot);
}

static void open_sources(struct collector *collector, struct subject *subject,
			 struct survey *survey)
{
	for (int i = 0; i < collector->nr_cpus; i++) {
		int cpu = collector->cpus[i], err;

		if (!pt_cpulist_has(&survey->online, cpu))
			continue;
		err = open_if_missing(collector, cpu, OWN_PASS, &subject->sources[i]);
		if (!err && !subject->cgroup)
			err = open_if_missing(collector, cpu, UNCORE_PASS,
					      &subject->accounts[i].uncore);
		if (!err)
			continue;
		collector->nr_unopened++;
		if (survey->err)
			continue;
		survey->err = pt_fail_within(err, "cannot count %s on CPU %d",
					     subject->cgroup ?: "the machine", cpu);
		if (collector->collected)
			complain(collector);
	}
}

/*
 * Scales each interval by itself. Scaling the counter's whole life would revise the past, and the
 * total would fall whenever the rate did. An interval with no count waits for the next with one.
 */
static void add_interval(struct pt_count *total, uint64_t *missed, const struct pt_count *interval,
			 double scale)
{
	struct pt_reading reading = interval->sum;

	total->sum.raw += reading.raw;
	total->sum.enabled += reading.enabled;
	total->sum.running += reading.running;
	*missed += reading.enabled;
	if (!reading.running)
		return;
	reading.enabled = *missed;
	*missed = 0;
	total->whole += pt_count_of(&reading).whole;
	total->value = (double)total->whole * scale;
	total->sources = 1;
}

static bool read_source(struct collector *collector, struct source *source, struct account *account)
{
	const struct pt_events *events = &collector->plan->events;

	if (pt_counters_read(&source->counters))
		return false;
	pt_tally_clear(&collector->part);
	pt_counters_tally(&source->counters, NULL, true, &collector->part);
	pt_counters_mark(&source->counters);
	for (int i = 0; i < events->nr; i++) {
		const struct pt_count *interval = &collector->part.counts[i];

		add_interval(&account->totals[i], &source->missed[i], interval,
			     events->items[i].scale);
		pt_count_add(&collector->whole.counts[i], interval);
	}
	return true;
}

/* Gives false if time has stopped for its events, because no CPU was left to take them over. */
static bool read_uncore(struct collector *collector, struct account *account)
{
	if (!read_source(collector, account->uncore, account))
		return false;
	for (int i = 0; i < collector->plan->events.nr; i++)
		if (collector->part.counts[i].sum.enabled)
			return true;
	return false;
}

bool account_counts(const struct account *account, const struct pt_event *event)
{
	return event->pass == UNCORE_PASS ? !!account->uncore : account->live;
}

/* A preset that subtracts two estimates can fall. It then stays level until it has caught up. */
static void update_presets(struct pt_tally *tally, struct pt_count *totals)
{
	const struct pt_events *events = &tally->plan->events;
	bool evaluated = false;

	for (int i = 0; i < events->nr; i++) {
		const struct pt_count *count = &tally->counts[i];

		if (!events->items[i].formula)
			continue;
		if (!evaluated) {
			memcpy(tally->counts, totals, events->nr * sizeof(*totals));
			pt_tally_evaluate(tally);
			evaluated = true;
		}
		if (!count->sources || !pt_has_value(count->state))
			continue;
		totals[i].sources = 1;
		totals[i].whole = MAX(totals[i].whole, count->whole);
		totals[i].value = (double)totals[i].whole;
		totals[i].sum.raw = MAX(totals[i].sum.raw, count->sum.raw);
		totals[i].sum.enabled = MAX(totals[i].sum.enabled, count->sum.enabled);
		totals[i].sum.running = MAX(totals[i].sum.running, count->sum.running);
	}
}

static void read_subject(struct collector *collector, struct subject *subject,
			 const struct survey *survey, uint64_t elapsed)
{
	int sources_each = collector->per_cpu ? 1 : subject->nr_sources;

	for (int i = 0; i < subject->nr_accounts; i++) {
		struct account *account = &subject->accounts[i];
		struct source **slot;

		account->live = false;
		pt_tally_clear(&collector->whole);
		pt_for_each(slot, &subject->sources[i], sources_each) {
			if (!*slot)
				continue;
			/* A CPU that went offline has left its last counts behind. */
			if (read_source(collector, *slot, account) &&
			    pt_cpulist_has(&survey->online, (*slot)->cpu))
				account->live = true;
			else
				close_source(collector, slot);
		}
		if (account->uncore && !read_uncore(collector, account))
			close_source(collector, &account->uncore);
		pt_tally_complete(&collector->whole, elapsed);
		memcpy(account->metrics, collector->whole.values,
		       collector->plan->nr_metrics * sizeof(*account->metrics));
		update_presets(&collector->part, account->totals);
	}
}

static struct subject *new_subject(const struct cgroup *cgroup)
{
	struct subject *subject = calloc(1, sizeof(*subject));

	if (!subject || !cgroup)
		return subject;
	subject->inode = cgroup->inode;
	subject->cgroup = pt_strdup(&subject->arena, cgroup->name);
	if (subject->cgroup)
		return subject;
	free(subject);
	return NULL;
}

/* Both lists are sorted by name. A cgroup that was made anew carries on with the old totals. */
static int follow_cgroups(struct collector *collector, const struct survey *survey)
{
	struct subject **subjects = calloc(survey->nr_cgroups ?: 1, sizeof(void *));
	struct subject **old = collector->subjects;
	int nr = 0, next = 0;

	if (!subjects)
		return pt_nomem();
	for (int i = 0; i < survey->nr_cgroups; i++) {
		const struct cgroup *cgroup = &survey->cgroups[i];
		struct subject *subject;

		while (next < collector->nr_subjects && strcmp(old[next]->cgroup, cgroup->name) < 0)
			free_subject(collector, old[next++]);
		if (next < collector->nr_subjects && !strcmp(old[next]->cgroup, cgroup->name))
			subject = old[next++];
		else
			subject = new_subject(cgroup);
		if (!subject)
			continue;
		if (subject->inode != cgroup->inode)
			close_sources(collector, subject);
		subject->inode = cgroup->inode;
		subjects[nr++] = subject;
	}
	while (next < collector->nr_subjects)
		free_subject(collector, old[next++]);
	free(old);
	collector->subjects = subjects;
	collector->nr_subjects = nr;
	return nr == survey->nr_cgroups ? 0 : pt_nomem();
}

static int learn_cpus(struct collector *collector, const struct pt_cpulist *online)
{
	uint8_t known[PT_MAX_CPUS / CHAR_BIT] = {};

	for (int i = 0; i < collector->nr_cpus; i++)
		setbit(known, collector->cpus[i]);
	for (int i = 0; i < online->nr; i++) {
		int cpu = online->cpus[i], *slot;

		if (isset(known, cpu) ||
		    (collector->only_cpus && !pt_cpulist_has(collector->only_cpus, cpu)))
			continue;
		slot = pt_append(&collector->cpus, &collector->nr_cpus);
		if (!slot)
			return -ENOMEM;
		*slot = cpu;
	}
	return 0;
}

static int update(struct collector *collector, struct survey *survey)
{
	uint64_t now = pt_now();
	int err = pt_cpulist_online(&survey->arena, NULL, &survey->online) ?:
			  learn_cpus(collector, &survey->online);

	if (!err && collector->finder) {
		survey->nr_cgroups =
			cgroup_finder_scan(collector->finder, &survey->arena, &survey->cgroups);
		err = survey->nr_cgroups < 0 ? survey->nr_cgroups :
					       follow_cgroups(collector, survey);
	}
	collector->nr_unopened = 0;
	for (int i = 0; !err && i < collector->nr_subjects; i++) {
		struct subject *subject = collector->subjects[i];

		err = extend_subject(collector, subject);
		if (err)
			break;
		aim_plan(collector->plan, subject->cgroup);
		read_subject(collector, subject, survey, now - collector->collected);
		open_sources(collector, subject, survey);
		aim_plan(collector->plan, NULL);
	}
	if (!collector->collected)
		err = err ?: survey->err;
	collector->collected = now;
	return err;
}

int collector_update(struct collector *collector)
{
	struct survey survey = {};
	int err = update(collector, &survey);

	free(survey.cgroups);
	pt_arena_free(&survey.arena);
	return err;
}

int collector_start(struct collector *collector)
{
	int err = pt_tally_init(&collector->part, collector->plan, &pt_whole_scope, 1) ?:
			  pt_tally_init(&collector->whole, collector->plan, &pt_whole_scope, 1);
	struct pt_event *event;

	pt_for_each(event, collector->plan->events.items, collector->plan->events.nr)
		if (pt_event_is_counter(event) && pt_is_system_wide(event->encodings))
			event->pass = UNCORE_PASS;
	if (!err && !collector->finder) {
		struct subject **machine = pt_append_item(&collector->subjects,
							  &collector->nr_subjects, sizeof(void *));

		if (!machine)
			return -ENOMEM;
		*machine = new_subject(NULL);
		if (!*machine)
			return pt_nomem();
	}
	return err ?: collector_update(collector);
}

void collector_free(struct collector *collector)
{
	for (int i = 0; i < collector->nr_subjects; i++)
		free_subject(collector, collector->subjects[i]);
	free(collector->subjects);
	free(collector->cpus);
	free(collector->last_complaint);
	pt_tally_free(&collector->part);
	pt_tally_free(&collector->whole);
}
