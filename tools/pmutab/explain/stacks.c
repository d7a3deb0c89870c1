// SPDX-License-Identifier: GPL-2.0-only
/* What the stacks of the first run show: waits, the kernel's work, and costly library calls. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "explain/explain.h"

#define SHORT_WAIT 5e6
#define ENOUGH_TASKS 20
#define ENOUGH_IDLE 50e6
/* Where the kernel cannot be sampled, a page fault is taken to cost at most this. */
#define FAULT_NSEC 4000
/* In a virtual machine it can cost this, when the host has to find the page too. */
#define SLOW_FAULT_NSEC 20000

struct tally {
	struct blamer blamer;
	struct culprits running[NR_CAUSES], idle[NR_CAUSES + 1], locked, overlapped;
	struct culprits faults; /* from the samples of page faults */
	struct culprits wrappers; /* library calls of no known kind, as those of system calls are */
	double cpu[NR_CAUSES], parts[NR_PARTS], total; /* the timer's nanoseconds */
	double sampled_idle, sampled_blocked;
	bool kernel_is_named;
};

static double nr_faults(const struct explanation *e)
{
	return event_count(&e->profile, &e->profile.events[FAULT_EVENT]);
}

static void add_running(struct tally *t, const struct blame *blame, double weight)
{
	enum time_part part = blame->in_library ? IN_LIBRARIES : COMPUTING;

	if (blame->in_kernel)
		part = blame->running == PAGE_FAULTS ? IN_PAGE_FAULTS :
		       blame->running		     ? IN_SYSTEM_CALLS :
						       IN_KERNEL;
	t->kernel_is_named |= blame->running == PAGE_FAULTS || blame->running == SYSTEM_CALLS;
	t->parts[part] += weight;
	t->cpu[blame->running] += weight;
	t->total += weight;
	if (blame->running)
		culprits_add(&t->running[blame->running], blame, weight);
	else if (blame->in_library)
		culprits_add(&t->wrappers, blame, weight);
}

static void add_samples(struct tally *t, struct profile *p)
{
	for (uint32_t i = 0; i < p->nodes.count; i++) {
		const struct node *node = node_at(p, i);
		struct blame blame;

		if (!node->self.samples || node->event == SWITCH_EVENT)
			continue;
		blame = blame_node(&t->blamer, i);
		if (node->event == FAULT_EVENT)
			culprits_add(&t->faults, &blame, node->self.sum);
		else
			add_running(t, &blame, node->self.sum);
	}
}

static void add_waits(struct tally *t, const struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->waits.count; i++) {
		const struct wait *wait = pt_hash_at(&timeline->waits, i);
		struct blame blame = blame_node(&t->blamer, wait->key);

		t->sampled_idle += wait->idle;
		t->sampled_blocked += wait->blocked;
		culprits_add(&t->idle[blame.blocked], &blame, wait->idle);
		if (blame.blocked == LOCK_CONTENTION)
			culprits_add(&t->locked, &blame, wait->blocked);
		else if (blame.blocked != JOINING)
			culprits_add(&t->overlapped, &blame, wait->overlapped);
	}
}

/* The kernel still accounts for its time as a whole, and counts the faults. */
static void estimate_kernel(struct explanation *e, struct tally *t)
{
	double system = nanoseconds(e->usage.ru_stime), user = nanoseconds(e->usage.ru_utime);
	double kernel = e->user_only ? e->timeline.running * system / fmax(user + system, 1) :
				       t->parts[IN_KERNEL];
	double faults = fmin(kernel, FAULT_NSEC * nr_faults(e));

	t->total += kernel - t->parts[IN_KERNEL];
	t->parts[IN_KERNEL] = 0;
	t->parts[IN_PAGE_FAULTS] = faults;
	t->parts[IN_SYSTEM_CALLS] = kernel - faults;
	t->cpu[PAGE_FAULTS] = faults;
	t->cpu[SYSTEM_CALLS] = kernel - faults;
}

static double idle_time(const struct explanation *e, const struct tally *t, enum cause_id cause)
{
	double unexplained = t->sampled_idle ? e->timeline.unexplained : e->timeline.idle;
	double part = t->sampled_idle ? t->idle[cause].total / t->sampled_idle : 0;

	return (e->timeline.idle - unexplained) * part + (cause == WAITING ? unexplained : 0);
}

static const char *where(struct explanation *e, const struct culprit *culprit)
{
	if (!culprit->function)
		return "";
	return TEXT(e, " The function has %.0f%% of that%s%s.", 100 * culprit->part,
		    culprit->callee ? ", and its heaviest line calls " : "", culprit->callee ?: "");
}

static void find_idle(struct explanation *e, struct tally *t, enum cause_id cause,
		      const struct culprit *rival)
{
	double idle = idle_time(e, t, cause);
	struct finding finding = { cause, 100 * idle / e->duration,
				   culprits_finish(&t->idle[cause], &e->profile) };

	if (cause == WAITING && e->timeline.unexplained > idle / 2)
		finding.culprit = (struct culprit){};
	finding.evidence = TEXT(e, "For %.2f s no thread could run.%s", idle / 1e9,
				where(e, &finding.culprit));
	finding.state = PMUTAB_SCALED;
	finding.reason = finding.culprit.function ?
				 "the waits are timed, and their stacks are sampled" :
				 "the waits are timed, but their stacks could not be sampled";
	if (rival->part * t->overlapped.total > idle / 2 && finding.culprit.function &&
	    rival->function != finding.culprit.function) {
		finding.state = PMUTAB_SUSPECT;
		finding.reason = TEXT(
			e, "%s also waited through that time, and may be what the command needed",
			place(e, rival->function, rival->source));
	}
	/* The kernel does not record when a thread is woken, only when it runs again. */
	if (e->timeline.queued > e->timeline.busy / 4 &&
	    e->timeline.idle < SHORT_WAIT * (double)e->timeline.nr_idle) {
		finding.state = PMUTAB_SUSPECT;
		finding.reason =
			"the machine was busy, so these short waits may have been waits for a CPU";
	}
	if (idle >= ENOUGH_IDLE)
		add_finding(e, finding);
}

/* Time that threads lose to a lock is weighed against all the time that they could have used. */
static void find_locks(struct explanation *e, struct tally *t)
{
	double blocked =
		t->sampled_blocked ? e->timeline.blocked * t->locked.total / t->sampled_blocked : 0;
	double spinning = t->cpu[LOCK_CONTENTION], lost = blocked + spinning;
	struct culprit waiter = culprits_finish(&t->locked, &e->profile);
	struct culprit spinner = culprits_finish(&t->running[LOCK_CONTENTION], &e->profile);
	struct finding finding = {
		.cause = e->timeline.is_threaded || blocked > spinning / 10 ? LOCK_CONTENTION :
									      LOCKING,
		.value = share_of_run(e, lost / (t->total + blocked)),
		.culprit = blocked > spinning ? waiter : spinner,
	};

	finding.evidence = TEXT(
		e,
		"Threads were blocked on locks for %.2f s and spent %.2f s taking them, beside %.2f s of other work.%s",
		blocked / 1e9, spinning / 1e9, (t->total - spinning) / 1e9,
		where(e, &finding.culprit));
	add_finding(e, finding);
}

static void find_running(struct explanation *e, struct tally *t, enum cause_id cause,
			 bool estimated)
{
	struct finding finding = { cause, share_of_run(e, t->cpu[cause] / t->total) };
	struct culprits *culprits = &t->running[cause];
	const char *count = "";

	if (cause == PAGE_FAULTS)
		count = TEXT(e, ", for %.0f faults", nr_faults(e));
	if (estimated && (cause == PAGE_FAULTS || cause == SYSTEM_CALLS)) {
		culprits = cause == PAGE_FAULTS ? &t->faults : &t->wrappers;
		finding.state = PMUTAB_SCALED;
		finding.reason =
			"the kernel's time is split by the number of faults, since its code could not be seen";
	}
	finding.culprit = culprits_finish(culprits, &e->profile);
	if (estimated && cause == SYSTEM_CALLS) {
		if (SLOW_FAULT_NSEC * nr_faults(e) > t->cpu[SYSTEM_CALLS] + t->cpu[PAGE_FAULTS])
			finding.state = PMUTAB_SUSPECT;
		/* Only the calls' ends in user code were sampled, and long calls have few. */
		if (t->wrappers.total < t->cpu[SYSTEM_CALLS] / 20)
			finding.culprit = (struct culprit){};
	}
	finding.evidence =
		TEXT(e, "This took %.2f s of the command's %.2f s on a CPU%s.%s",
		     t->cpu[cause] / 1e9, t->total / 1e9, count, where(e, &finding.culprit));
	add_finding(e, finding);
}

static void find_short_tasks(struct explanation *e)
{
	const struct timeline *timeline = &e->timeline;
	struct finding finding = {
		.cause = SHORT_TASKS,
		.value = share_of_run(e, timeline->brief / timeline->running),
		.evidence = TEXT(
			e, "%zu processes or threads each ran for under 3 ms, and %.2f s in all.",
			timeline->nr_brief, timeline->brief / 1e9),
		.state = PMUTAB_SCALED,
		.reason = "this is all of their time, useful or not",
	};

	if (timeline->nr_brief >= ENOUGH_TASKS)
		add_finding(e, finding);
}

static void free_tally(struct tally *t)
{
	for (int i = 0; i < NR_CAUSES; i++)
		pt_hash_free(&t->running[i].sites);
	for (int i = 0; i <= JOINING; i++)
		pt_hash_free(&t->idle[i].sites);
	pt_hash_free(&t->locked.sites);
	pt_hash_free(&t->faults.sites);
	pt_hash_free(&t->wrappers.sites);
	blamer_free(&t->blamer);
}

static void divide_time(struct explanation *e, const struct tally *t)
{
	/* When the last thread ends, the one that joins it takes a moment to get a CPU. */
	e->parts[IDLE] =
		e->timeline.idle - idle_time(e, t, JOINING) - idle_time(e, t, LOCK_CONTENTION);
	e->duration = fmax(e->timeline.busy + e->parts[IDLE], 1);
	e->parts[UNSAMPLED] = e->timeline.busy;
	for (int part = 0; part < IDLE && e->ran_long_enough; part++)
		e->parts[part] = e->timeline.busy * t->parts[part] / t->total;
	if (e->timeline.idle - e->parts[IDLE] > fmax(e->duration / 10, ENOUGH_IDLE))
		NOTE(e,
		     "For a further %.2f s no thread ran, until a wait for a lock, a thread or a child ended.",
		     (e->timeline.idle - e->parts[IDLE]) / 1e9);
	if (e->timeline.queued > e->duration / 10)
		NOTE(e,
		     "For a further %.2f s the command could have run, but other programs had the CPUs.",
		     e->timeline.queued / 1e9);
}

void examine_stacks(struct explanation *e)
{
	struct profile *p = &e->profile;
	const struct profiled_event *clock = &p->events[CLOCK_EVENT];
	struct tally t = {};
	struct culprit rival;
	bool estimated;

	blamer_init(&t.blamer, p);
	add_samples(&t, p);
	add_waits(&t, &e->timeline);
	estimated = e->user_only || (!t.kernel_is_named && t.parts[IN_KERNEL] > t.total / 20);
	if (estimated)
		estimate_kernel(e, &t);
	e->ran_long_enough = t.total >= ENOUGH_SAMPLES * 1e9 / (double)clock->attr.period;
	/* Each thread has a timer of its own, and may end before the first tick. */
	if (t.total < 0.7 * e->timeline.running) {
		t.parts[UNSAMPLED] = e->timeline.running - t.total;
		t.total = e->timeline.running;
	}
	divide_time(e, &t);
	e->confidence = recording_state(p, CLOCK_EVENT);
	if (e->timeline.incomplete)
		e->confidence = (struct share){
			.state = PMUTAB_SUSPECT,
			.reason = "the run had more context switches than can be followed"
		};

	rival = culprits_finish(&t.overlapped, p);
	for (enum cause_id cause = SLEEPING; cause <= WAITING; cause++)
		find_idle(e, &t, cause, &rival);
	find_short_tasks(e);
	if (e->ran_long_enough) {
		find_locks(e, &t);
		for (enum cause_id cause = PAGE_FAULTS; cause <= MATH_FUNCTIONS; cause++)
			find_running(e, &t, cause, estimated);
	} else {
		NOTE(e, "The samples are too few to tell what the command did on a CPU.");
	}
	if (e->user_only)
		NOTE(e,
		     "The kernel and the places of waits could not be sampled. Run as root, or set kernel.perf_event_paranoid to 1.");
	free_tally(&t);
}

static bool is_unoptimised(const char *producer)
{
	const char *level = NULL;

	/* Only gcc records its options unasked. */
	if (!producer || !pt_starts_with(producer, "GNU ") || !strstr(producer, " -"))
		return false;
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at;
	return !level || level[3] == '0';
}

/* It slows everything, so it would hide the other findings if it were ranked among them. */
void examine_build(struct explanation *e)
{
	struct profile *p = &e->profile;
	struct weight *weights = site_weights(p, CLOCK_EVENT);
	struct culprits culprits = {};
	struct finding finding = { UNOPTIMISED };

	for (uint32_t i = 0; i < p->sites.count; i++) {
		const struct site *site = site_at(p, i);

		if (weights[i].samples && site->object && !is_system_object(site->object->path) &&
		    is_unoptimised(
			    source_producer(&(struct location){ site->object, site->key.address })))
			culprits_add(&culprits, &(struct blame){ i }, weights[i].sum);
	}
	finding.value = 100 * culprits.total / e->timeline.running * e->timeline.busy / e->duration;
	finding.culprit = culprits_finish(&culprits, p);
	finding.evidence =
		"The debug information shows that the compiler was given no -O option, or -O0.";
	if (!e->nr_findings)
		add_finding(e, finding);
	else if (finding.value >= LEAST_FINDING)
		NOTE(e, "%s was built without optimisation. Build it with -O2 first.",
		     finding.culprit.function);
	free(weights);
}
