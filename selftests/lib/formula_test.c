// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "plan/bind.h"
#include "plan/definition.h"
#include "kselftest_harness.h"
#include "base/strbuf.h"

#define NR_NAMES 3
#define NR_RANDOM_FORMULAS 2000

/* Software events, so that they resolve on any machine. */
static const char *const names[NR_NAMES] = { "cs", "faults", "migrations" };

FIXTURE(formula)
{
	struct pmutab_catalog *catalog;
	struct pmutab_plan plan;
	struct pmutab_count counts[16];
	struct pmutab_metric_value value;
	struct pt_reasons reasons;
};

FIXTURE_SETUP(formula)
{
	ASSERT_EQ(0, pmutab_catalog_open(NULL, &self->catalog));
	pt_plan_init(&self->plan, self->catalog);
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cs,faults,migrations"));
	self->counts[0] = pt_count_exact(6, 100);
	self->counts[1] = pt_count_exact(4, 100);
	self->counts[2] = pt_count_exact(0, 100);
}

FIXTURE_TEARDOWN(formula)
{
	pt_reasons_free(&self->reasons);
	pt_plan_free(&self->plan);
	pmutab_catalog_close(self->catalog);
}

static int run(FIXTURE_DATA(formula) * self, const char *text)
{
	struct pt_inputs inputs = { self->counts, 2 * PT_NSEC_PER_SEC, &self->reasons };
	struct pt_binding binding = { .plan = &self->plan, .hidden = true };
	const char *formulas[PT_NR_ROOTS] = { text };
	struct pt_program *program;
	struct pt_metric *metric;
	int err = pt_bind(&binding, "m", formulas, &metric, &program);

	if (!err)
		pt_metric_evaluate(metric, &inputs, &self->value);
	return err;
}

TEST_F(formula, follows_perfs_grammar)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1 + 2 * 3", 7 },
		{ "(1 + 2) * 3", 9 },
		{ "10 - 4 - 3", 3 },
		{ "24 / 4 / 2", 3 },
		{ "- - 2 * -3", -6 },
		{ "7.9 % 3.9", 1 },
		{ "-7 % 4", -3 },
		{ "1e3 + .5 + 2. + 25e-2", 1002.75 },
		{ "2 | 4", 1 },
		{ "2 & 4", 1 },
		{ "2 ^ 4", 0 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "1 & 3 > 2", 1 },
		{ "3 > 2 > 1", 0 },
		{ "1 + 1 < 3", 1 },
		{ "1 + 1 if 0 else 2 if 0 else 3 + 1", 4 },
		{ "min(cs, faults) + max(cs, (9 if cs else 1))", 13 },
		{ "d_ratio(cs, faults) + d_ratio(cs, migrations)", 1.5 },
		{ "CS / duration_time", 3 },
		{ "source_count(cs) + aggr_nr(cs)", 2 },
		{ "has_event(cs) + 2 * has_event(no\\-such\\-event)", 1 },
		{ "context\\-switches - page-faults", 2 },
		{ "cs-faults", 2 },
		{ "#TARGET_CPU", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, run(self, cases[i].text))
		TH_LOG("%s", pmutab_error());
		EXPECT_TRUE(self->value.state == PMUTAB_EXACT &&
			    self->value.value == cases[i].value)
		TH_LOG("%s gave %g", cases[i].text, self->value.value);
	}
}

TEST_F(formula, errors_name_the_fault)
{
	static const char *const cases[][2] = {
		{ "", "ends where a name" },
		{ "cs $ faults", "'$' at column 4" },
		{ "cs \xc3\x97 2", "'\xc3\x97' at column 4" },
		{ "cs <= 2", "'=' at column 5" },
		{ "cs faults", "'faults' at column 4" },
		{ "(cs", "')'" },
		{ "cs if faults", "'else'" },
		{ "min(1 if 1 else 2, 3)", "'if' at column 7" },
		{ "1e999", "smaller number" },
		{ "#nothing", "#nothing" },
		{ "cs / nonesuch", "nonesuch" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_GT(0, run(self, cases[i][0]));
		EXPECT_NE(NULL, strstr(pmutab_error(), cases[i][1]))
		TH_LOG("%s gave: %s", cases[i][0], pmutab_error());
	}
}

TEST_F(formula, a_missing_operand_or_condition_is_undefined)
{
	static const char *const cases[] = {
		"cs / faults",	      "min(faults, 1)",	    "max(faults, 1)",
		"1 if faults else 2", "d_ratio(faults, 0)", "faults > 1",
	};

	self->counts[1] = pt_count_missing(PMUTAB_UNSUPPORTED, "no PMU");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, run(self, cases[i]));
		EXPECT_EQ(PMUTAB_UNDEFINED, self->value.state);
		EXPECT_STREQ("faults: no PMU", self->value.reason);
		EXPECT_FALSE(self->value.absent);
	}
	ASSERT_EQ(0, run(self, "faults if migrations else cs"));
	EXPECT_EQ(PMUTAB_EXACT, self->value.state);
}

TEST_F(formula, faults_of_arithmetic_are_undefined)
{
	static const char *const cases[][2] = {
		{ "cs / migrations", "zero" }, { "1 / 0 + cs", "zero" },
		{ "cs % 0.5", "zero" },	       { "cs * 1e308", "overflows" },
		{ "1e30 % cs", "overflows" },  { "NaN if cs else 1", "no value" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, run(self, cases[i][0]));
		ASSERT_EQ(PMUTAB_UNDEFINED, self->value.state);
		EXPECT_NE(NULL, strstr(self->value.reason, cases[i][1]));
	}
}

TEST_F(formula, takes_the_worst_state_and_least_coverage)
{
	self->counts[1] = pt_count_of(&(struct pmutab_reading){ 100, 100, 25 });
	ASSERT_EQ(0, run(self, "faults / cs"));
	EXPECT_EQ(PMUTAB_SCALED, self->value.state);
	EXPECT_TRUE(self->value.coverage == 0.25 && self->value.value == 400.0 / 6);

	self->counts[0].state = PMUTAB_SUSPECT;
	self->counts[0].reason = "too many";
	ASSERT_EQ(0, run(self, "faults / cs"));
	EXPECT_EQ(PMUTAB_SUSPECT, self->value.state);
	EXPECT_STREQ("cs: too many", self->value.reason);

	self->counts[0] = (struct pmutab_count){ 0 };
	ASSERT_EQ(0, run(self, "faults / cs"));
	EXPECT_TRUE(self->value.absent);
}

TEST_F(formula, dead_branches_open_nothing)
{
	ASSERT_EQ(0, run(self, "nonesuch if has_event(nonesuch) else cs"));
	ASSERT_EQ(0, run(self, "(task\\-clock if #target_cpu else 1) + (cpu\\-clock & 0)"));
	EXPECT_EQ(NR_NAMES, self->plan.nr_evsels);
	ASSERT_EQ(0, run(self, "task\\-clock if cs else 1"));
	EXPECT_EQ(NR_NAMES + 1, self->plan.nr_evsels);
}

TEST(names_are_spelt_as_events)
{
	struct pt_arena arena = { 0 };
	struct pt_formula formula;

	ASSERT_EQ(0, pt_formula_parse(&arena, "cpu@a.b\\,cmask\\=1@k / x@y=2@ - 0x41", NULL, NULL,
				      &formula));
	ASSERT_EQ(5, formula.nr_nodes);
	EXPECT_STREQ("cpu/a.b,cmask=1/k", formula.nodes[0].text);
	EXPECT_STREQ("x/y=2/", formula.nodes[1].text);
	EXPECT_STREQ("0x41", formula.nodes[3].text);
	pt_arena_free(&arena);
}

static const char *repeat(struct pt_strbuf *buf, const char *before, int times, const char *after)
{
	buf->len = 0;
	for (int i = 0; i < times; i++)
		pt_buf_puts(buf, before);
	pt_buf_puts(buf, "cs");
	for (int i = 0; i < times; i++)
		pt_buf_puts(buf, after);
	return pt_buf_str(buf);
}

TEST_F(formula, limits_are_refused)
{
	struct pt_strbuf buf = { 0 };

	EXPECT_EQ(0, run(self, repeat(&buf, "(", PT_FORMULA_MAX_NESTING - 1, ")")));
	EXPECT_EQ(-E2BIG, run(self, repeat(&buf, "(", PT_FORMULA_MAX_NESTING, ")")));
	EXPECT_EQ(-E2BIG, run(self, repeat(&buf, "-", PT_FORMULA_MAX_NESTING, "")));
	EXPECT_EQ(-E2BIG, run(self, repeat(&buf, "1 if cs else ", PT_FORMULA_MAX_NESTING, "")));
	EXPECT_EQ(-E2BIG, run(self, repeat(&buf, " ", PT_FORMULA_MAX, "")));
	EXPECT_EQ(-E2BIG, run(self, repeat(&buf, "cs+", PT_MAX_STEPS, "")));
	ASSERT_EQ(0, run(self, repeat(&buf, "cs+", PT_MAX_STEPS / 2 - 1, "")));
	EXPECT_TRUE(self->value.value == 3 * PT_MAX_STEPS);
	pt_buf_free(&buf);
}

TEST_F(formula, a_metric_that_is_named_twice_is_compiled_once)
{
	struct pt_inputs inputs = { self->counts, 0, &self->reasons };
	char text[64];

	ASSERT_EQ(0, pt_plan_define_metric(&self->plan, "m0 = cs"));
	for (int i = 1; i <= PT_MAX_REFERENCES; i++) {
		snprintf(text, sizeof(text), "m%d = m%d + m%d", i, i - 1, i - 1);
		ASSERT_EQ(0, pt_plan_define_metric(&self->plan, text));
	}
	pt_metric_evaluate(self->plan.metrics[PT_MAX_REFERENCES], &inputs, &self->value);
	EXPECT_TRUE(self->value.value == 6 * 0x1p32);
	EXPECT_EQ(-E2BIG, pt_plan_define_metric(&self->plan, "deeper = m32"));
	EXPECT_EQ(-ELOOP, pt_plan_define_metric(&self->plan, "loop = loop + 1"));
}

TEST_F(formula, constraints_keep_operands_out_of_a_group)
{
	static const struct {
		const char *constraint;
		bool no_group;
	} cases[] = {
		{ "", false },
		{ "NO_GROUP_EVENTS", true },
		{ "NO_GROUP_EVENTS_SMT", true },
		{ "NO_GROUP_EVENTS_NMI", true },
		{ "NO_NMI_WATCHDOG", true },
		{ "NO_THRESHOLD_AND_NMI", true },
	};

	for (int busy = 0; busy <= 1; busy++) {
		pt_plan_free(&self->plan);
		pt_plan_init(&self->plan, self->catalog);
		self->catalog->root =
			busy ? FIXTURES "/saved/smt-and-watchdog" : FIXTURES "/saved/neither";
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			struct pt_definition definition = {
				{ cases[i].constraint, "cs / faults",
				  .constraint = cases[i].constraint },
				PT_IMPORTED,
			};

			ASSERT_EQ(0, pt_plan_add_definition(&self->plan, &definition, NULL, false));
			EXPECT_EQ(cases[i].no_group && (busy || i == 1),
				  self->plan.metrics[i]->no_group);
		}
	}
}

static double apply(int choice, double a, double b)
{
	const double results[] = { a || b, !a != !b, a && b, (a < b),	   (a > b),
				   a + b,  a - b,    a * b,  b ? a / b : 0 };

	return results[choice];
}

/* Writes a random formula, with only the parentheses that it needs, and gives its value. */
static double generate(struct pt_strbuf *buf, unsigned int *seed, int depth, int context)
{
	static const char signs[] = "|^&<>+-*/";
	static const int precedences[] = { 1, 2, 3, 4, 4, 5, 5, 6, 6 };
	static const double counts[NR_NAMES] = { 6, 4, 0 };
	int choice = rand_r(seed) % (int)ARRAY_SIZE(precedences);
	bool wrap = precedences[choice] < context;
	double a, b;

	if (!depth || rand_r(seed) % 4 == 0) {
		if (choice < NR_NAMES) {
			pt_buf_puts(buf, names[choice]);
			return counts[choice];
		}
		pt_buf_u64(buf, choice - NR_NAMES);
		return choice - NR_NAMES;
	}
	pt_buf_puts(buf, wrap ? "(" : "");
	a = generate(buf, seed, depth - 1, precedences[choice]);
	pt_buf_printf(buf, " %c ", signs[choice]);
	if (signs[choice] == '/') {
		b = 1 + rand_r(seed) % 4;
		pt_buf_u64(buf, (uint64_t)b);
	} else {
		b = generate(buf, seed, depth - 1, precedences[choice] + 1);
	}
	pt_buf_puts(buf, wrap ? ")" : "");
	return apply(choice, a, b);
}

TEST_F(formula, random_formulas_agree_with_c)
{
	struct pt_strbuf buf = { 0 };
	unsigned int seed = 1;

	for (int i = 0; i < NR_RANDOM_FORMULAS; i++) {
		double expected;

		buf.len = 0;
		expected = generate(&buf, &seed, 5, 0);
		ASSERT_EQ(0, run(self, pt_buf_str(&buf)));
		ASSERT_TRUE(fabs(self->value.value - expected) <= 1e-9 * fabs(expected))
		TH_LOG("%s gave %g, not %g", buf.data, self->value.value, expected);
	}
	pt_buf_free(&buf);
}

TEST_F(formula, damaged_formulas_give_a_value_or_a_reason)
{
	static const char alphabet[] = "()+-*/%,\\@#?:.e1 $";
	struct pt_strbuf buf = { 0 };
	unsigned int seed = 2;
	int nr_errors = 0;

	for (int i = 0; i < NR_RANDOM_FORMULAS / 10; i++) {
		buf.len = 0;
		generate(&buf, &seed, 3, 0);
		buf.data[rand_r(&seed) % buf.len] = alphabet[rand_r(&seed) % strlen(alphabet)];
		if (run(self, pt_buf_str(&buf))) {
			nr_errors++;
			continue;
		}
		ASSERT_TRUE(self->value.state == PMUTAB_EXACT ? isfinite(self->value.value) :
								self->value.reason != NULL);
	}
	EXPECT_LT(0, nr_errors);
	pt_buf_free(&buf);
}

/* Only the kernel names the topdown-* events, and #slots; any other name must be in the list. */
static bool is_known(const struct pt_step *step)
{
	return step->op != PT_OP_MISSING || !strncmp(step->text, "#slots", strlen("#slots")) ||
	       strstr(step->text, "topdown-");
}

/* Gives how many metrics the model has, or -1 if one names what its list lacks. */
static int check_topdown(const char *model, const char *smt_on, const char *core_wide)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES, .model = model };
	struct pmutab_catalog *catalog;
	struct pmutab_plan plan;
	int nr;

	if (pmutab_catalog_open(&opts, &catalog))
		return -1;
	pt_plan_init(&plan, catalog);
	pt_plan_define_metric(&plan, smt_on);
	pt_plan_define_metric(&plan, core_wide);
	nr = pt_plan_add_topdown(&plan, 0) ? 0 : plan.nr_metrics;
	for (int i = 0; i < plan.nr_metrics; i++)
		for (int j = 0; j < plan.metrics[i]->program->nr_steps; j++)
			nr = is_known(&plan.metrics[i]->program->steps[j]) ? nr : -1;
	pt_plan_free(&plan);
	pmutab_catalog_close(catalog);
	return nr;
}

TEST(topdown_names_only_events_in_each_models_list)
{
	static const struct {
		const char *model;
		int nr;
	} expected[] = {
		{ "sandybridge", 4 }, { "cascadelakex", 4 },	{ "icelakex", 4 },
		{ "goldmont", 4 },    { "sapphirerapids", 12 }, { "alderlake", 16 },
		{ "arrowlake", 20 },  { "amdzen3", 6 },		{ "amdzen4", 5 },
		{ "neoverse-n1", 2 }, { "neoverse-v1", 4 },	{ "neoverse-v3", 4 },
	};

	setenv("XDG_DATA_HOME", FIXTURES, 1);
	for (int i = 0; pt_model_at(i); i++) {
		const char *model = pt_model_name(pt_model_at(i));
		int nr = check_topdown(model, "#smt_on = 0", "#core_wide = 0");

		EXPECT_TRUE(nr == 0 || nr >= 2)
		TH_LOG("%s", model);
		EXPECT_EQ(nr, check_topdown(model, "#smt_on = 1", "#core_wide = 0"));
		EXPECT_EQ(nr, check_topdown(model, "#smt_on = 1", "#core_wide = 1"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		EXPECT_EQ(expected[i].nr,
			  check_topdown(expected[i].model, "#smt_on = 0", "#core_wide = 0"));
}

TEST_HARNESS_MAIN
