// SPDX-License-Identifier: LGPL-2.1-only
/*
 * Counts as plain integers. Most often a thread's groups never leave the PMU, and each count
 * is a sum of its counters. Anything else goes through rows.
 */
#include <pmutab/direct.h>

#include "plan/program.h"
#include "session/session.h"

#define MAX_WORDS 32
#define MAX_TERMS 64
#define MAX_FACTOR 1024

struct term {
	const struct pmutab_reading *mark;
	int64_t factor;
	int word; /* in a snapshot */
	bool last; /* of its count */
};

struct pt_shortcut {
	const struct pt_counters *counters;
	const struct pt_pages *pages; /* if there is one group, and it is read in user space */
	struct term *end; /* NULL if the counts are no such sums */
	struct term terms[MAX_TERMS];
};

static bool add_counter(struct pt_shortcut *shortcut, int event, int64_t factor)
{
	const struct pt_group *group;
	int word = 0;

	if (shortcut->end == shortcut->terms + MAX_TERMS)
		return false;
	pt_for_each(group, shortcut->counters->groups, shortcut->counters->nr_groups) {
		word += PT_READ_COUNTS;
		for (int i = 0; i < group->nr_members; i++, word++) {
			if (group->members[i].event == event && !group->refusals[i]) {
				*shortcut->end++ = (struct term){ &group->mark[i], factor, word };
				return true;
			}
		}
	}
	return false;
}

static bool add_step(struct pt_shortcut *shortcut, const struct pt_metric *formula, int index,
		     double factor)
{
	const struct pt_step *steps = formula->program->steps, *step = &steps[index];

	if (factor > MAX_FACTOR || factor < -MAX_FACTOR || factor != (double)(int64_t)factor)
		return false;
	switch (step->op) {
	case PT_OP_NAME:
		return step->nr_args == 1 && step->number == 1 &&
		       add_counter(shortcut, formula->operands[*step->args], (int64_t)factor);
	case PT_OP_ADD:
	case PT_OP_SUBTRACT:
		return add_step(shortcut, formula, step->args[0], factor) &&
		       add_step(shortcut, formula, step->args[1],
				step->op == PT_OP_ADD ? factor : -factor);
	case PT_OP_MULTIPLY:
		return steps[step->args[0]].op == PT_OP_NUMBER &&
		       add_step(shortcut, formula, step->args[1],
				factor * steps[step->args[0]].number);
	default:
		return false;
	}
}

static bool find_terms(struct pt_shortcut *shortcut, const struct pmutab_plan *plan)
{
	shortcut->end = shortcut->terms;
	for (int i = 0; i < plan->nr_evsels; i++) {
		const struct pt_evsel *evsel = &plan->evsels[i];
		const struct pt_metric *formula = evsel->formula;

		if (evsel->event.nr_encodings > 1 || evsel->event.snapshot || evsel->event.doubt)
			return false;
		if (evsel->hidden)
			continue;
		if (formula ? !add_step(shortcut, formula, formula->program->roots[PT_ROOT_VALUE],
					1) :
			      !add_counter(shortcut, i, 1))
			return false;
		shortcut->end[-1].last = true;
	}
	return shortcut->end != shortcut->terms;
}

static __attribute__((__cold__)) int prepare(struct pmutab_session *session)
{
	int err = session->counters ? 0 : pmutab_session_open(session, 0, 0);
	struct pt_counters *counters = session->counters;
	struct pt_shortcut *shortcut;

	if (!err && !session->rows)
		err = pmutab_rows_new(session->plan, NULL, 1, &session->rows);
	if (err)
		return err;
	shortcut = pt_alloc(&counters->arena, 1, sizeof(*shortcut));
	if (!shortcut)
		return -ENOMEM;
	shortcut->counters = counters;
	if (!session->words || session->reader.nr_words > MAX_WORDS ||
	    pt_counters_have(counters, PMUTAB_SESSION_KEEP_RUNNING) ||
	    !find_terms(shortcut, session->plan))
		shortcut->end = NULL;
	else if (counters->nr_groups == 1)
		shortcut->pages = session->reader.groups->pages;
	session->shortcut = shortcut;
	return 0;
}

static __attribute__((__noinline__)) int read_through_rows(struct pmutab_session *session,
							   long long *counts, unsigned int flags)
{
	const struct pmutab_table *table = pmutab_rows_table(session->rows);
	enum pmutab_state worst = PMUTAB_EXACT;
	int err = pmutab_session_read(session);

	if (err)
		return err;
	pmutab_session_fill(session, session->rows, PMUTAB_FILL_INTERVAL);
	if (flags & PMUTAB_COUNTS_MARK)
		pmutab_session_mark(session);
	for (int i = 0; i < table->plan->nr_events; i++) {
		const struct pmutab_count *count = &table->counts[i];
		enum pmutab_state state = count->sources ? count->state : PMUTAB_UNSUPPORTED;

		if (table->plan->events[i]->hidden)
			continue;
		if (counts)
			*counts++ = count->value < 0 ? (long long)count->value :
						       (long long)count->whole;
		/* A thread that has not run has counted nothing, and that is exact. */
		if (state == PMUTAB_NOT_COUNTED && !count->sum.enabled &&
		    !session->counters->detached)
			continue;
		if (state > worst)
			pt_set_error("%s: %s", table->plan->events[i]->name,
				     count->reason ?: "its PMU does not count on this target");
		worst = state > worst ? state : worst;
	}
	return worst;
}

/* Whether a group has been counting all the time since the mark. */
pt_inline bool never_waited(const uint64_t *words, const struct pmutab_reading *mark)
{
	return words[PT_READ_ENABLED] - words[PT_READ_RUNNING] == mark->enabled - mark->running;
}

pt_inline int add_up(const struct pt_shortcut *shortcut, const uint64_t *words, long long *counts)
{
	const struct term *term = shortcut->terms, *end = shortcut->end;
	int64_t sum = 0, signs = 0;

	do {
		sum += (int64_t)(words[term->word] - term->mark->raw) * term->factor;
		if (term->last) {
			signs |= sum;
			*counts++ = sum;
			sum = 0;
		}
	} while (++term != end);
	if (pt_unlikely(signs < 0))
		return pt_fail(PMUTAB_SUSPECT, "a difference of two counts came out below zero");
	return PMUTAB_EXACT;
}

/* Gives -EAGAIN if only rows will do. */
static int read_sums(struct pmutab_session *session, long long *counts, unsigned int flags,
		     bool may_use_pages)
{
	struct pt_counters *counters = session->counters;
	uint64_t words[MAX_WORDS] = { 0 }, *next = words;
	int state;

	if (!session->shortcut->end ||
	    pt_reader_read(&session->reader, words, may_use_pages, 0) < 0)
		return -EAGAIN;
	for (int i = 0; i < counters->nr_groups; i++) {
		if (!never_waited(next, counters->groups[i].mark))
			return -EAGAIN;
		next += PT_READ_COUNTS + counters->groups[i].nr_members;
	}
	state = counts ? add_up(session->shortcut, words, counts) : PMUTAB_EXACT;
	if (flags & PMUTAB_COUNTS_MARK) {
		pt_reader_unpack(counters, words);
		pt_counters_mark(counters);
	}
	return state;
}

pt_inline void set_reading(struct pmutab_session *session, enum pt_reading reading)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	session->reading = reading;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static __attribute__((__noinline__)) int read_somehow(struct pmutab_session *session,
						      long long *counts, unsigned int flags)
{
	int state = session->shortcut ? 0 : prepare(session);

	if (state)
		return state;
	/* The call that a signal interrupted may be halfway through the pages, rows or mark. */
	if (session->reading) {
		state = flags || session->reading == PT_MARKING ?
				-EAGAIN :
				read_sums(session, counts, 0, false);
		return state == -EAGAIN ? pt_fail(-EBUSY, "the signal interrupted another read") :
					  state;
	}
	set_reading(session, flags ? PT_MARKING : PT_READING);
	state = read_sums(session, counts, flags, pt_own_tid() == session->reader_tid);
	if (state == -EAGAIN)
		state = read_through_rows(session, counts, flags);
	set_reading(session, PT_NOT_READING);
	return state;
}

int pmutab_session_read_counts(struct pmutab_session *session, long long *counts,
			       unsigned int flags)
{
	const struct pt_shortcut *shortcut = session->shortcut;
	uint64_t words[MAX_WORDS];
	bool current;

	if (pt_unlikely(!shortcut || !shortcut->pages || !counts || flags | session->reading))
		return read_somehow(session, counts, flags);
	set_reading(session, PT_READING);
	current = pt_known_tid == session->reader_tid &&
		  pt_pages_read(shortcut->pages, pt_read_ticks(), words);
	set_reading(session, PT_NOT_READING);
	if (pt_unlikely(!current || !never_waited(words, shortcut->terms->mark)))
		return read_somehow(session, counts, 0);
	return add_up(shortcut, words, counts);
}
