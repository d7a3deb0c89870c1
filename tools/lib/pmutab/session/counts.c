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
		if (state > worst && !pt_has_value(state))
			pt_set_error("%s: %s", table->plan->events[i]->name,
				     count->reason ?: "its PMU does not count on this target");
		worst = state > worst ? state : worst;
	}
	return worst;
}

/* Gives false unless every group has been counting all the time since the mark. */
pt_inline bool read_words(const struct pmutab_session *session, uint64_t *words, bool may_use_pages)
{
	const struct pt_reader_group *group = session->reader.groups;
	const struct pt_group *counted = session->counters->groups;

	do {
		if (pt_unlikely(!may_use_pages || !group->pages ||
				!(pt_pages_read(group->pages, pt_read_ticks(), words) ||
				  pt_reader_read_pages(group->pages, words))) &&
		    !pt_reader_read_group(&session->reader, group, words, 0))
			return false;
		if (pt_unlikely(words[PT_READ_ENABLED] - words[PT_READ_RUNNING] !=
				counted->mark->enabled - counted->mark->running))
			return false;
		words += group->size / sizeof(*words);
		counted++;
	} while (++group != session->reader.end);
	return true;
}

/* Gives -EAGAIN if only rows will do. */
pt_inline int read_sums(struct pmutab_session *session, long long *counts, unsigned int flags,
			bool may_use_pages)
{
	const struct term *term = session->shortcut->terms, *end = session->shortcut->end;
	int64_t sum = 0, signs = 0;
	uint64_t words[MAX_WORDS];

	if (!read_words(session, words, may_use_pages))
		return -EAGAIN;
	for (; counts && term != end; term++) {
		sum += (int64_t)(words[term->word] - term->mark->raw) * term->factor;
		if (term->last) {
			signs |= sum;
			*counts++ = sum;
			sum = 0;
		}
	}
	if (pt_unlikely(flags & PMUTAB_COUNTS_MARK)) {
		pt_reader_unpack(session->counters, words);
		pt_counters_mark(session->counters);
	}
	return signs < 0 ? PMUTAB_SUSPECT : PMUTAB_EXACT;
}

/* The interrupted call may be halfway through the mapped pages, the rows or the mark. */
static __attribute__((__cold__)) int read_in_handler(struct pmutab_session *session,
						     long long *counts, unsigned int flags)
{
	int state = -EAGAIN;

	if (session->shortcut->end && !flags && !session->reading_flags)
		state = read_sums(session, counts, 0, false);
	return state == -EAGAIN ? pt_fail(-EBUSY, "the signal interrupted another read") : state;
}

int pmutab_session_read_counts(struct pmutab_session *session, long long *counts,
			       unsigned int flags)
{
	int state = pt_unlikely(!session->shortcut) ? prepare(session) : 0;

	if (pt_unlikely(state))
		return state;
	if (pt_unlikely(session->reading))
		return read_in_handler(session, counts, flags);
	session->reading_flags = flags;
	session->reading = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	state = -EAGAIN;
	if (session->shortcut->end)
		state = read_sums(session, counts, flags, pt_own_tid() == session->reader_tid);
	if (pt_unlikely(state == -EAGAIN))
		state = read_through_rows(session, counts, flags);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	session->reading = false;
	return state;
}
