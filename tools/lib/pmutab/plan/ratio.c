// SPDX-License-Identifier: LGPL-2.1-only
/* Finds the ratios of ratio_list.h whose operands a plan counts. */
#include <stdlib.h>
#include <string.h>

#include "plan/program.h"
#include "plan/role.h"

#define RATE_FORMULA "self / clock"
#define RATE_SUFFIX "_per_second"

/* Where perf's layout has room for a ratio. */
enum place {
	ALWAYS,
	WITHOUT_CLOCK,
	ROW_ONLY,
};

/* Arrays, not pointers: relocating those would cost every start of the program. */
struct ratio {
	char name[32], formula[48], label[28], unit[4];
	char threshold[40], when[32], doubt[36], why[72];
	uint8_t decimals, colour, place, warnings[3];
	bool percent, topdown;
};

/* clang-format off */
#define PERCENT(...) \
	RATIO(__VA_ARGS__, .percent = true, .unit = "%", .doubt = "value < 0 | value > 1", \
	      .why = "a share cannot lie outside 0 to 100%")
#define SHARE(role, name, formula, label, test, shade, ...) \
	RATIO(role, name, formula, label, 1, .threshold = test, .colour = shade, .percent = true, \
	      .unit = "%", .topdown = true, .when = "enough", .doubt = "kinds < 4 | value > 1", \
	      .why = "the four level 1 topdown events are not all there, or do not add up", \
	      __VA_ARGS__)

#define RATIO(role, id, text, words, digits, ...) \
	{ .name = id, .formula = text, .label = words, .decimals = digits, __VA_ARGS__ },
#define RATE_NAME(role, name)
#define TERM(name, formula)
static const struct ratio ratios[] = {
#include "plan/ratio_list.h"
};

/* Apart from the rest, so that looking for a role's ratios reads one cache line. */
#undef RATIO
#define RATIO(role, ...) PT_ROLE_##role,
static const uint8_t ratio_roles[] = {
#include "plan/ratio_list.h"
};

#undef RATIO
#undef RATE_NAME
#define RATIO(...)
#define RATE_NAME(role, name) { name, PT_ROLE_##role },
static const struct rate_name {
	char name[23];
	uint8_t role;
} rate_names[] = {
#include "plan/ratio_list.h"
};

#undef RATE_NAME
#undef TERM
#define RATE_NAME(role, name)
#define TERM(name, formula) { name, formula },
static const struct term {
	char name[12], formula[92];
} terms[] = {
#include "plan/ratio_list.h"
};
/* clang-format on */

/* What must be the same for two events to meet in a ratio. */
struct key {
	enum pt_role role;
	unsigned int context;
	const char *cgroup;
	const char *pmu; /* of an event that counts on only some of a hybrid CPU's cores; else "" */
	int nr_pmus;
};

struct player {
	struct key key;
	int variant;
	int counted; /* the event behind it, which for a preset is another */
	int next; /* the next player with this key, or -1 */
	int last; /* in the first of them */
	bool asked; /* a metric that was asked for uses it */
	bool has_topdown; /* and that is a topdown metric */
};

/* A metric that has a built-in name, and so may share it with one for another context. */
struct namesake {
	struct pt_metric *metric;
	int player, kind;
};

struct pairing {
	struct pt_plan *plan;
	struct pt_arena scratch;
	struct player *players; /* by event */
	int *buckets; /* the first player with each key, plus 1 */
	uint32_t mask;
	struct namesake *namesakes;
	int nr_namesakes;
	int nr_asked; /* the metrics that the plan had before */

	/* What is being compiled. */
	int self;
	const struct ratio *ratio;
};

static bool same_setting(const struct key *a, const struct key *b)
{
	return a->context == b->context && a->nr_pmus == b->nr_pmus && !strcmp(a->pmu, b->pmu);
}

static int *bucket_of(const struct pairing *p, const struct key *key)
{
	uint32_t seed = PT_HASH_START + key->role * (PT_CONTEXT + 1) + key->context;
	uint32_t hash = pt_hash_text(pt_hash_text(pt_hash_text(seed, "/"), key->cgroup), key->pmu);

	for (hash ^= hash >> 16;; hash++) {
		int *bucket = &p->buckets[hash & p->mask];
		const struct key *other = *bucket ? &p->players[*bucket - 1].key : NULL;

		if (!other || (other->role == key->role && same_setting(other, key) &&
			       !strcmp(other->cgroup, key->cgroup)))
			return bucket;
	}
}

/* Time is the same in every context and on every kind of core. */
static struct key key_for(enum pt_role role, struct key key)
{
	if (role == PT_ROLE_clock)
		return (struct key){ .role = role, .cgroup = key.cgroup, .pmu = "" };
	key.role = role;
	return key;
}

/* The first event that plays @role opposite the one in hand, or -1. */
static int partner(const struct pairing *p, enum pt_role role)
{
	struct key key = key_for(role, p->players[p->self].key);

	return role ? *bucket_of(p, &key) - 1 : -1;
}

static struct key key_of(struct pt_plan *plan, const struct pt_event *event, const char *cgroup)
{
	struct key key = { .context = event->modifiers & PT_CONTEXT,
			   .cgroup = cgroup ?: "",
			   .pmu = "" };
	const struct pt_encoding *first = event->encodings;
	const struct pt_core *cores;

	if (event->nr_encodings && first->core &&
	    (event->nr_encodings < pt_catalog_cores(plan->catalog, &cores) ||
	     strcmp(first->pmu_name, first->core->name) != 0)) {
		key.pmu = first->pmu_name;
		key.nr_pmus = event->nr_encodings;
	}
	return key;
}

static int enter_player(struct pairing *p, struct pt_alias_codes *codes, int index)
{
	const struct pt_event *events = p->plan->events.items;
	struct player *player = &p->players[index];
	int sole = events[index].formula ? pt_metric_sole_event(events[index].formula) : -1;
	struct pt_part part;
	int *bucket;
	int err;

	player->counted = sole < 0 ? index : sole;
	player->next = -1;
	err = pt_event_part(p->plan->catalog, &p->scratch, codes, &events[player->counted], &part);
	if (err)
		return err;
	player->key =
		key_for(part.role, key_of(p->plan, &events[player->counted], events[index].cgroup));
	player->variant = part.variant;
	if (!part.role)
		return 0;
	bucket = bucket_of(p, &player->key);
	if (*bucket)
		p->players[p->players[*bucket - 1].last].next = index;
	else
		*bucket = index + 1;
	p->players[*bucket - 1].last = index;
	return 0;
}

static int enter_players(struct pairing *p)
{
	const struct pt_plan *plan = p->plan;
	struct pt_alias_codes codes = { 0 };
	int err = 0;

	for (p->mask = 1; p->mask < 2U * plan->events.nr;)
		p->mask = 2 * p->mask + 1;
	p->players = pt_alloc(&p->scratch, plan->events.nr, sizeof(*p->players));
	p->buckets = pt_alloc(&p->scratch, p->mask + 1, sizeof(*p->buckets));
	if (!p->players || !p->buckets)
		return -ENOMEM;
	for (int i = 0; i < plan->events.nr && !err; i++)
		if (!plan->events.items[i].hidden)
			err = enter_player(p, &codes, i);
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pt_metric *metric = plan->metrics[i];

		for (int j = 0; j < metric->nr_operands; j++) {
			struct player *player = &p->players[metric->operands[j]];

			player->asked = true;
			player->has_topdown |= strstr(metric->name, "tma_") != NULL;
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

static int test_role(void *context, struct pt_node *node)
{
	node->number = partner(context, pt_role_by_name(node->text)) >= 0;
	node->op = PT_OP_NUMBER;
	return 0;
}

static void add_player(const struct pairing *p, int index, struct pt_operand *operand)
{
	operand->events[operand->nr_events++] = p->players[index].counted;
	operand->name = operand->name ?: p->plan->events.items[index].name;
	operand->use.unscaled = p->players[index].key.role == PT_ROLE_clock;
}

/* Gives -ENOENT, and no message, for a role that nothing plays. */
static int bind_role(void *context, const char *name, struct pt_operand *operand)
{
	struct pairing *p = context;
	size_t len = strcspn(name, "?");
	int first;

	if (!strcmp(name, "self")) {
		add_player(p, p->self, operand);
		return 0;
	}
	operand->use.optional = name[len] == '?';
	if (operand->use.optional) {
		name = pt_strndup(&p->scratch, name, len);
		if (!name)
			return -ENOMEM;
	}
	first = partner(p, pt_role_by_name(name));
	for (int i = first, seen = 0; i >= 0 && seen < PT_MAX_ALIKE; i = p->players[i].next, seen++)
		if (p->players[i].variant == p->players[first].variant)
			add_player(p, i, operand);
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
	const struct pt_names names = { p, NULL, NULL, find_term, test_role, bind_role };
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
	for (int i = 0; p->players[p->self].asked && i < p->nr_asked; i++)
		if (p->plan->metrics[i]->beside == p->self &&
		    !strcmp(p->plan->metrics[i]->name, name))
			return true;
	return false;
}

static int note_namesake(struct pairing *p, struct pt_metric *metric, int kind)
{
	struct namesake *namesake = pt_append(&p->namesakes, &p->nr_namesakes);

	if (!namesake)
		return -ENOMEM;
	*namesake = (struct namesake){ metric, p->self, kind };
	return 0;
}

static bool is_in_layout(const struct ratio *ratio, bool has_clock)
{
	return ratio->place == ALWAYS || (ratio->place == WITHOUT_CLOCK && !has_clock);
}

static int add_ratio(struct pairing *p, const struct ratio *ratio, bool has_clock)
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
	metric->label = ratio->label;
	metric->decimals = ratio->decimals;
	metric->percent_sign = ratio->percent;
	metric->extra = !is_in_layout(ratio, has_clock);
	program->scale = ratio->percent ? 100 : 1;
	program->above = ratio->colour;
	program->doubt = ratio->why;
	for (size_t i = 0; i < ARRAY_SIZE(ratio->warnings); i++)
		program->warnings[i] = ratio->warnings[i];
	return note_namesake(p, metric, (int)(ratio - ratios));
}

static const struct rate_name *find_rate_name(enum pt_role role)
{
	const struct rate_name *known;

	pt_for_each(known, rate_names, ARRAY_SIZE(rate_names)) {
		if (known->role == role)
			return known;
	}
	return NULL;
}

static int name_rate(struct pairing *p, const struct rate_name *known, struct pt_metric *metric)
{
	const char *event = p->plan->events.items[p->self].name;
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

static int add_rate(struct pairing *p, bool extra)
{
	const char *formulas[PT_NR_ROOTS] = { RATE_FORMULA };
	const struct rate_name *known = find_rate_name(p->players[p->self].key.role);
	struct pt_program *program;
	struct pt_metric *metric;
	int err;

	if (known && was_asked_for(p, known->name))
		return 0;
	p->ratio = NULL;
	err = compile(p, formulas, &metric, &program);
	if (err || !metric)
		return err;
	metric->unit = "/sec";
	metric->label = "/sec";
	metric->decimals = 3;
	metric->rate = true;
	metric->fallback = true;
	metric->extra = extra;
	/* A clock never waits for a counter, so a group would gain nothing. */
	metric->no_group = true;
	program->scale = PT_NSEC_PER_SEC;
	return name_rate(p, known, metric);
}

/* perf gives even its own times one. */
static bool has_rate(const struct pt_plan *plan, const struct pt_event *event)
{
	if (!event->nr_encodings || event->encodings->type != PT_TYPE_TOOL)
		return true;
	return plan->perf_layout && !pt_event_is(event, PT_TYPE_TOOL, PT_TOOL_PEAK_MEMORY);
}

/* Where perf has a ratio for an event but lacks an operand, it leaves a blank and not a rate. */
static int add_ratios_beside(struct pairing *p, int index)
{
	const struct player *player = &p->players[index];
	int nr_before = p->plan->nr_metrics;
	bool has_clock, reserved = false;
	int err = 0;

	p->self = index;
	has_clock = partner(p, PT_ROLE_clock) >= 0;
	for (size_t i = 0; i < ARRAY_SIZE(ratio_roles) && !err; i++) {
		if (ratio_roles[i] != player->key.role ||
		    (ratios[i].topdown && player->has_topdown))
			continue;
		reserved |= is_in_layout(&ratios[i], has_clock);
		err = add_ratio(p, &ratios[i], has_clock);
	}
	if (err || !has_clock || (reserved && (player->asked || p->plan->nr_metrics > nr_before)))
		return err;
	if (!has_rate(p->plan, &p->plan->events.items[index]))
		return 0;
	return add_rate(p, reserved);
}

/* Spells the context as events do: insn_per_cycle:u, cpu_atom/insn_per_cycle/u. */
static int qualify(struct pairing *p, const struct namesake *namesake)
{
	const struct player *player = &p->players[namesake->player];
	const char *suffix = p->plan->events.items[namesake->player].suffix ?: "";
	struct pt_metric *metric = namesake->metric;

	if (*player->key.pmu)
		metric->name = pt_sprintf(&p->plan->arena, "%s/%s/%s", player->key.pmu,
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
		const struct key *key = &p->players[namesake->player].key;

		first[namesake->kind] = first[namesake->kind] ?: key;
		mixed[namesake->kind] |= !same_setting(first[namesake->kind], key);
	}
	pt_for_each(namesake, p->namesakes, p->nr_namesakes) {
		if (!err && mixed[namesake->kind])
			err = qualify(p, namesake);
	}
	return err;
}

int pt_plan_add_ratios(struct pt_plan *plan)
{
	struct pairing pairing = { .plan = plan, .nr_asked = plan->nr_metrics };
	int err = plan->events.nr ? enter_players(&pairing) : 0;

	for (int i = 0; i < plan->events.nr && !err; i++)
		if (!plan->events.items[i].hidden)
			err = add_ratios_beside(&pairing, i);
	err = err ?: tell_namesakes_apart(&pairing);
	free(pairing.namesakes);
	pt_arena_free(&pairing.scratch);
	return err;
}
