// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/syscall.h"
#include "collector.h"
#include "common/cli.h"

/* One subject's counters on one CPU. */
struct source {
	int cpu, nr_descriptors;
	struct pmutab_session *session;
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

static void close_source(struct collector *collector, struct source **slot)
{
	if (!*slot)
		return;
	collector->spare_descriptors += (*slot)->nr_descriptors;
	pmutab_session_free((*slot)->session);
	free(*slot);
	*slot = NULL;
}

/* What the source that is being opened may take, and then what it took. */
static int descriptors;

static int reserve(int wanted)
{
	if (wanted > descriptors)
		return pt_fail(-EMFILE,
			       "too few descriptors are left; raise the hard limit (ulimit -Hn)");
	descriptors = wanted;
	return 0;
}

/*
 * When a CPU goes offline, the kernel ends its events but moves those of an uncore PMU to another
 * CPU. So the two kinds are opened apart.
 */
static int open_source(struct collector *collector, const char *cgroup, int cpu, bool uncore,
		       struct source **slot)
{
	const struct pmutab_session_opts opts = {
		.size = sizeof(opts),
		.cpus = &cpu,
		.nr_cpus = 1,
		.cgroup = cgroup,
		.reserve = reserve,
		.flags = PMUTAB_SESSION_UNGUARDED |
			 (uncore ? PMUTAB_SESSION_ONLY_UNCORE : PMUTAB_SESSION_NO_UNCORE),
	};
	int err;

	if (collector->frozen)
		return pt_fail(-EPERM, "it is new, and the right to open counters was given up");
	*slot = calloc(1, sizeof(**slot) + collector->info->nr_events * sizeof(uint64_t));
	if (!*slot)
		return pt_nomem();
	(*slot)->cpu = cpu;
	descriptors = collector->spare_descriptors;
	err = pmutab_session_new(collector->plan, &opts, &(*slot)->session) ?:
		      pmutab_session_start((*slot)->session);
	if (err) {
		close_source(collector, slot);
		return err;
	}
	(*slot)->nr_descriptors = descriptors;
	collector->spare_descriptors -= descriptors;
	return 0;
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

static int add_account(const struct pmutab_plan_info *plan, struct subject *subject, int cpu)
{
	struct account fresh = {
		.cpu = cpu,
		.totals = pt_alloc(&subject->arena, plan->nr_events, sizeof(*fresh.totals)),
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
		if (add_account(collector->info, subject,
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

static int open_uncore(struct collector *collector, struct account *account)
{
	int err;

	if (account->uncore || account->lacks_uncore)
		return 0;
	err = open_source(collector, NULL, account->cpu, true, &account->uncore);
	account->lacks_uncore = !err && !account->uncore->nr_descriptors;
	if (account->lacks_uncore)
		close_source(collector, &account->uncore);
	return err;
}

static void open_sources(struct collector *collector, struct subject *subject,
			 struct survey *survey)
{
	for (int i = 0; i < collector->nr_cpus; i++) {
		int cpu = collector->cpus[i], err = 0;

		if (!pt_cpulist_has(&survey->online, cpu))
			continue;
		if (!subject->sources[i])
			err = open_source(collector, subject->cgroup, cpu, false,
					  &subject->sources[i]);
		if (!err && !subject->cgroup)
			err = open_uncore(collector, &subject->accounts[i]);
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
static void add_interval(struct pmutab_count *total, uint64_t *missed,
			 const struct pmutab_count *interval, double scale)
{
	struct pmutab_reading reading = interval->sum;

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
	const struct pmutab_count *part = pmutab_rows_table(collector->part)->counts;
	struct pmutab_count *whole = pmutab_rows_table(collector->whole)->counts;

	if (pmutab_session_read(source->session))
		return false;
	pmutab_session_fill(source->session, collector->part,
			    PMUTAB_FILL_INTERVAL | PMUTAB_FILL_COUNTS_ONLY);
	pmutab_session_mark(source->session);
	for (int i = 0; i < collector->info->nr_events; i++) {
		const struct pmutab_count *interval = &part[i];

		add_interval(&account->totals[i], &source->missed[i], interval,
			     collector->info->events[i]->scale);
		pt_count_add(&whole[i], interval);
	}
	return true;
}

/* Gives false if time has stopped for its events, because no CPU was left to take them over. */
static bool read_uncore(struct collector *collector, struct account *account)
{
	if (!read_source(collector, account->uncore, account))
		return false;
	/* A count with a gap is given one nanosecond, so that it does not pass for idle. */
	for (int i = 0; i < collector->info->nr_events; i++)
		if (pmutab_rows_table(collector->part)->counts[i].sum.enabled > 1)
			return true;
	return false;
}

bool account_counts(const struct account *account, const struct pmutab_plan_event *event)
{
	return event->uncore ? !!account->uncore : account->live;
}

/* A preset that subtracts two estimates can fall. It then stays level until it has caught up. */
static void update_presets(struct pmutab_rows *rows, struct pmutab_count *totals)
{
	const struct pmutab_table *table = pmutab_rows_table(rows);
	bool evaluated = false;

	for (int i = 0; i < table->plan->nr_events; i++) {
		const struct pmutab_count *count = &table->counts[i];

		if (!table->plan->events[i]->preset)
			continue;
		if (!evaluated) {
			memcpy(table->counts, totals, table->plan->nr_events * sizeof(*totals));
			pmutab_rows_evaluate(rows);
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
	struct pmutab_table *whole = pmutab_rows_table(collector->whole);
	int sources_each = collector->per_cpu ? 1 : subject->nr_sources;

	for (int i = 0; i < subject->nr_accounts; i++) {
		struct account *account = &subject->accounts[i];
		struct source **slot;

		account->live = false;
		pmutab_rows_clear(collector->whole);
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
		whole->elapsed = elapsed;
		pmutab_rows_evaluate(collector->whole);
		memcpy(account->metrics, whole->values,
		       collector->info->nr_metrics * sizeof(*account->metrics));
		update_presets(collector->part, account->totals);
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
		read_subject(collector, subject, survey, now - collector->collected);
		open_sources(collector, subject, survey);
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
	int err = pmutab_rows_new(collector->plan, NULL, 1, &collector->part) ?:
			  pmutab_rows_new(collector->plan, NULL, 1, &collector->whole);

	collector->info = pmutab_plan_info(collector->plan);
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
	pmutab_rows_free(collector->part);
	pmutab_rows_free(collector->whole);
}
