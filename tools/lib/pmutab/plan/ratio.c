// SPDX-License-Identifier: LGPL-2.1-only
/* Finds the ratios of ratio_list.h whose operands a plan counts. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/event_kind.h"
#include "plan/program.h"

#define RATE_FORMULA "self / clock"
#define RATE_SUFFIX "_per_second"

/* Arrays, not pointers: relocating those would cost every start of the program. */
struct ratio {
	char name[32], formula[48], unit[4];
	char threshold[40], when[32], doubt[36], why[72];
	bool more_is_better;
	bool with_rate; /* the event gets its count a second as well */
};

/* clang-format off */
#define PERCENT(...) \
	RATIO(__VA_ARGS__, .unit = "%", .doubt = "value < 0 | value > 1", \
	      .why = "a share cannot lie outside 0 to 100%")
#define SLOTS(kind, name, formula, test, ...) \
	RATIO(kind, name, formula, .threshold = test, .unit = "%", .when = "enough", \
	      .doubt = "kinds < 4 | value > 1", \
	      .why = "the four level 1 topdown events are not all there, or do not add up", \
	      __VA_ARGS__)

#define RATIO(kind, id, text, ...) { .name = id, .formula = text, __VA_ARGS__ },
#define RATE_NAME(kind, name)
#define TERM(name, formula)
static const struct ratio ratios[] = {
#include "plan/ratio_list.h"
};

/* Apart from the rest, so that looking for a kind's ratios reads one cache line. */
#undef RATIO
#define RATIO(kind, ...) PT_KIND_##kind,
static const uint8_t ratio_kinds[] = {
#include "plan/ratio_list.h"
};

#undef RATIO
#undef RATE_NAME
#define RATIO(...)
#define RATE_NAME(kind, name) { name, PT_KIND_##kind },
static const struct rate_name {
	char name[23];
	uint8_t kind;
} rate_names[] = {
#include "plan/ratio_list.h"
};

#undef RATE_NAME
#undef TERM
#define RATE_NAME(kind, name)
#define TERM(name, formula) { name, formula },
static const struct term {
	char name[12], formula[92];
} terms[] = {
#include "plan/ratio_list.h"
};
/* clang-format on */

/* What must be the same for two events to meet in a ratio. */
struct key {
	uint16_t kind, context;
	uint32_t nr_pmus;
	/* These two are NULL or in the pairing's names, so equal names are equal pointers. */
	const char *cgroup;
	const char *pmu; /* of an event that counts on only some of a hybrid CPU's cores */
};

/* The candidates with one key. */
struct chain {
	struct key key;
	int first, last, nr;
};

/* An event that a ratio may use. */
struct candidate {
	struct key key;
	int variant;
	int counted; /* the event behind it, which for a preset is another */
	int next; /* the next candidate with this key, or -1 */
	bool asked; /* a metric that was asked for uses it */
	bool has_topdown; /* and that is a topdown metric */
};

/* A metric that has a built-in name, and so may share it with one for another context. */
struct namesake {
	struct pt_metric *metric;
	int candidate, row;
};

struct pairing {
	struct pmutab_plan *plan;
	struct pt_arena scratch;
	struct candidate *candidates; /* by event */
	struct pt_hash chains;
	struct pt_pool names;
	struct namesake *namesakes;
	int nr_namesakes;
	int nr_asked; /* the metrics that the plan had before */

	/* What is being compiled. */
	int self;
	const struct ratio *ratio;
};

static bool same_setting(const struct key *a, const struct key *b)
{
	return a->context == b->context && a->nr_pmus == b->nr_pmus && a->pmu == b->pmu;
}

/* Time is the same in every context and on every kind of core. */
static struct key key_for(enum pt_event_kind kind, struct key key)
{
	if (kind == PT_KIND_clock)
		return (struct key){ .kind = kind, .cgroup = key.cgroup };
	key.kind = kind;
	return key;
}

/* The first event of this kind that can pair with the one in hand, or -1. */
static int partner(const struct pairing *p, enum pt_event_kind kind)
{
	struct key key = key_for(kind, p->candidates[p->self].key);
	const struct chain *chain = pt_hash_find(&p->chains, &key);

	return chain ? chain->first : -1;
}

static int find_key(struct pairing *p, const struct pt_event *event, const char *cgroup,
		    struct key *key)
{
	const struct pt_encoding *first = event->encodings;
	const struct pt_core *cores;

	*key = (struct key){ .context = event->modifiers & PT_CONTEXT };
	if (event->nr_encodings && first->core &&
	    (event->nr_encodings < pt_catalog_cores(p->plan->catalog, &cores) ||
	     strcmp(first->pmu_name, first->core->name) != 0)) {
		key->pmu = pt_pool_text(&p->names, first->pmu_name);
		key->nr_pmus = event->nr_encodings;
	}
	key->cgroup = cgroup ? pt_pool_text(&p->names, cgroup) : NULL;
	return (key->nr_pmus && !key->pmu) || (cgroup && !key->cgroup) ? -ENOMEM : 0;
}

static int enter_candidate(struct pairing *p, struct pt_alias_codes *codes, int index)
{
	const struct pt_evsel *evsels = p->plan->evsels;
	struct candidate *candidate = &p->candidates[index];
	int sole = evsels[index].formula ? pt_metric_sole_event(evsels[index].formula) : -1;
	struct pt_meaning meaning;
	struct chain *chain;
	int err;

	candidate->counted = sole < 0 ? index : sole;
	candidate->next = -1;
	err = pt_event_meaning(p->plan->catalog, &p->scratch, codes,
			       &evsels[candidate->counted].event, &meaning);
	if (!err)
		err = find_key(p, &evsels[candidate->counted].event, evsels[index].cgroup,
			       &candidate->key);
	if (err)
		return err;
	candidate->key = key_for(meaning.kind, candidate->key);
	candidate->variant = meaning.variant;
	if (!meaning.kind)
		return 0;
	chain = pt_hash_get(&p->chains, &candidate->key);
	if (!chain)
		return -ENOMEM;
	if (chain->nr++)
		p->candidates[chain->last].next = index;
	else
		chain->first = index;
	chain->last = index;
	return 0;
}

static int enter_candidates(struct pairing *p)
{
	const struct pmutab_plan *plan = p->plan;
	struct pt_alias_codes codes = { 0 };
	int err = 0;

	p->candidates = pt_alloc(&p->scratch, plan->nr_evsels, sizeof(*p->candidates));
	if (!p->candidates)
		return -ENOMEM;
	for (int i = 0; i < plan->nr_evsels && !err; i++)
		if (!plan->evsels[i].hidden)
			err = enter_candidate(p, &codes, i);
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pt_metric *metric = plan->metrics[i];

		for (int j = 0; j < metric->nr_operands; j++) {
			struct candidate *candidate = &p->candidates[metric->operands[j]];

			candidate->asked = true;
			candidate->has_topdown |= strstr(metric->name, "tma_") != NULL;
		}
	}
	return err;
}

static const char *find_term(void *context, const char *name)
{
	const struct pairing *p = context;
	const struct term *term;

	if (!p->ratio)
		return NULL;
	if (!strcmp(name, "value"))
		return p->ratio->formula;
	pt_for_each(term, terms, ARRAY_SIZE(terms)) {
		if (!strcmp(name, term->name))
			return term->formula;
	}
	return NULL;
}

static int test_kind(void *context, struct pt_node *node)
{
	node->number = partner(context, pt_event_kind_by_name(node->text)) >= 0;
	node->op = PT_OP_NUMBER;
	return 0;
}

static void add_candidate(const struct pairing *p, int index, struct pt_operand *operand)
{
	operand->events[operand->nr_events++] = p->candidates[index].counted;
	operand->name = operand->name ?: p->plan->evsels[index].event.name;
	operand->use.unscaled = p->candidates[index].key.kind == PT_KIND_clock;
}

/* Gives -ENOENT, and no message, for a kind that the plan lacks. */
static int bind_kind(void *context, const char *name, struct pt_operand *operand)
{
	struct pairing *p = context;
	size_t len = strcspn(name, "?");
	int first;

	if (!strcmp(name, "self")) {
		add_candidate(p, p->self, operand);
		return 0;
	}
	operand->use.optional = name[len] == '?';
	if (operand->use.optional) {
		name = pt_strndup(&p->scratch, name, len);
		if (!name)
			return -ENOMEM;
	}
	first = partner(p, pt_event_kind_by_name(name));
	for (int i = first, seen = 0; i >= 0 && seen < PT_MAX_ALIKE;
	     i = p->candidates[i].next, seen++)
		if (p->candidates[i].variant == p->candidates[first].variant)
			add_candidate(p, i, operand);
	return first >= 0 || operand->use.optional ? 0 : -ENOENT;
}

static bool never_applies(const struct pt_metric *metric)
{
	const struct pt_program *program = metric->program;
	int when = program->roots[PT_ROOT_WHEN];

	if (when < 0)
		return false;
	if (program->steps[when].op == PT_OP_NUMBER)
		return program->steps[when].number == 0;
	/* All but itself were optional, and none is there. */
	return metric->nr_operands < 2;
}

/* Leaves *@metric NULL if the plan lacks an operand. */
static int compile(struct pairing *p, const char *const *formulas, struct pt_metric **metric,
		   struct pt_program **program)
{
	const struct pt_names names = { p, NULL, NULL, find_term, test_kind, bind_kind };
	struct pt_metric made = { .beside = p->self };
	int err = pt_program_compile(&p->plan->arena, &names, formulas, &made, program);

	*metric = NULL;
	if (err || never_applies(&made))
		return err == -ENOENT ? 0 : err;
	*metric = pt_alloc(&p->plan->arena, 1, sizeof(made));
	if (!*metric)
		return -ENOMEM;
	**metric = made;
	return pt_plan_add_metric(p->plan, *metric);
}

/* Whether -M has already put this metric in the plan. */
static bool was_asked_for(const struct pairing *p, const char *name)
{
	for (int i = 0; p->candidates[p->self].asked && i < p->nr_asked; i++)
		if (p->plan->metrics[i]->beside == p->self &&
		    !strcmp(p->plan->metrics[i]->name, name))
			return true;
	return false;
}

static int note_namesake(struct pairing *p, struct pt_metric *metric, int row)
{
	struct namesake *namesake = pt_append(&p->namesakes, &p->nr_namesakes);

	if (!namesake)
		return -ENOMEM;
	*namesake = (struct namesake){ metric, p->self, row };
	return 0;
}

static int add_ratio(struct pairing *p, const struct ratio *ratio)
{
	const char *formulas[PT_NR_ROOTS] = { ratio->formula, ratio->threshold, ratio->when,
					      ratio->doubt };
	struct pt_program *program;
	struct pt_metric *metric;
	int err;

	if (was_asked_for(p, ratio->name))
		return 0;
	p->ratio = ratio;
	err = compile(p, formulas, &metric, &program);
	if (err || !metric)
		return err;
	metric->name = ratio->name;
	metric->unit = ratio->unit;
	metric->more_is_better = ratio->more_is_better;
	program->scale = *ratio->unit == '%' ? 100 : 1;
	program->doubt = ratio->why;
	return note_namesake(p, metric, (int)(ratio - ratios));
}

static const struct rate_name *find_rate_name(enum pt_event_kind kind)
{
	const struct rate_name *known;

	pt_for_each(known, rate_names, ARRAY_SIZE(rate_names)) {
		if (known->kind == kind)
			return known;
	}
	return NULL;
}

static int name_rate(struct pairing *p, const struct rate_name *known, struct pt_metric *metric)
{
	const char *event = p->plan->evsels[p->self].event.name;
	char *name;

	if (known) {
		metric->name = known->name;
		return note_namesake(p, metric, (int)(ARRAY_SIZE(ratios) + (known - rate_names)));
	}
	name = pt_alloc(&p->plan->arena, strlen(event) + sizeof(RATE_SUFFIX), 1);
	if (!name)
		return -ENOMEM;
	stpcpy(stpcpy(name, event), RATE_SUFFIX);
	metric->name = name;
	return 0;
}

static int add_rate(struct pairing *p, bool minor)
{
	const char *formulas[PT_NR_ROOTS] = { RATE_FORMULA };
	const struct rate_name *known = find_rate_name(p->candidates[p->self].key.kind);
	struct pt_program *program;
	struct pt_metric *metric;
	int err;

	if (known && was_asked_for(p, known->name))
		return 0;
	p->ratio = NULL;
	err = compile(p, formulas, &metric, &program);
	if (err || !metric)
		return err;
	metric->unit = PT_RATE_UNIT;
	metric->minor = minor;
	/* A clock never waits for a counter, so a group would gain nothing. */
	metric->no_group = true;
	program->scale = PT_NSEC_PER_SEC;
	return name_rate(p, known, metric);
}

/* perf gives even its own times one. */
static bool has_rate(const struct pmutab_plan *plan, const struct pt_event *event)
{
	if (!event->nr_encodings || event->encodings->type != PT_TYPE_TOOL)
		return true;
	return plan->time_rates && !pt_event_is(event, PT_TYPE_TOOL, PT_TOOL_PEAK_MEMORY);
}

/* An event with no ratio of its own gets a rate. */
static int add_ratios_beside(struct pairing *p, int index)
{
	const struct candidate *candidate = &p->candidates[index];
	int nr_before = p->plan->nr_metrics;
	bool has_clock, has_own = false;
	int err = 0;

	p->self = index;
	has_clock = partner(p, PT_KIND_clock) >= 0;
	for (size_t i = 0; i < ARRAY_SIZE(ratio_kinds) && !err; i++) {
		if (ratio_kinds[i] != candidate->key.kind ||
		    (candidate->has_topdown && pt_starts_with(ratios[i].name, "tma_")))
			continue;
		has_own |= !ratios[i].with_rate;
		err = add_ratio(p, &ratios[i]);
	}
	if (err || !has_clock || (has_own && (candidate->asked || p->plan->nr_metrics > nr_before)))
		return err;
	if (!has_rate(p->plan, &p->plan->evsels[index].event))
		return 0;
	return add_rate(p, has_own);
}

/* Spells the context as events do: insn_per_cycle:u, cpu_atom/insn_per_cycle/u. */
static int qualify(struct pairing *p, const struct namesake *namesake)
{
	const struct candidate *candidate = &p->candidates[namesake->candidate];
	const char *suffix = p->plan->evsels[namesake->candidate].event.suffix ?: "";
	struct pt_metric *metric = namesake->metric;

	if (candidate->key.pmu)
		metric->name = pt_sprintf(&p->plan->arena, "%s/%s/%s", candidate->key.pmu,
					  metric->name, suffix);
	else if (*suffix)
		metric->name = pt_sprintf(&p->plan->arena, "%s:%s", metric->name, suffix);
	return metric->name ? 0 : -ENOMEM;
}

static int tell_namesakes_apart(struct pairing *p)
{
	const struct key *first[ARRAY_SIZE(ratios) + ARRAY_SIZE(rate_names)] = { 0 };
	bool mixed[ARRAY_SIZE(first)] = { 0 };
	const struct namesake *namesake;
	int err = 0;

	pt_for_each(namesake, p->namesakes, p->nr_namesakes) {
		const struct key *key = &p->candidates[namesake->candidate].key;

		first[namesake->row] = first[namesake->row] ?: key;
		mixed[namesake->row] |= !same_setting(first[namesake->row], key);
	}
	pt_for_each(namesake, p->namesakes, p->nr_namesakes) {
		if (!err && mixed[namesake->row])
			err = qualify(p, namesake);
	}
	return err;
}

int pt_plan_add_ratios(struct pmutab_plan *plan)
{
	struct pairing pairing = { .plan = plan,
				   .chains = PT_HASH_OF(struct chain),
				   .nr_asked = plan->nr_metrics };
	int err = plan->nr_evsels ? enter_candidates(&pairing) : 0;

	for (int i = 0; i < plan->nr_evsels && !err; i++)
		if (!plan->evsels[i].hidden)
			err = add_ratios_beside(&pairing, i);
	err = err ?: tell_namesakes_apart(&pairing);
	pt_hash_free(&pairing.chains);
	pt_pool_free(&pairing.names);
	free(pairing.namesakes);
	pt_arena_free(&pairing.scratch);
	return err;
}
