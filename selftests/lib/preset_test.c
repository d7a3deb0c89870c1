// SPDX-License-Identifier: GPL-2.0-only
#include "plan/preset.h"
#include "plan/metric.h"

#include "kselftest_harness.h"

static struct pmutab_catalog *catalog_of(const char *model)
{
	/* With an empty machine, the host's own PMU makes no difference. */
	struct pmutab_catalog_opts opts = { .size = sizeof(opts),
					    .model = model,
					    .sysroot = FIXTURES };
	struct pmutab_catalog *catalog = NULL;

	pmutab_catalog_open(&opts, &catalog);
	return catalog;
}

/* Gives the number of presets with a formula, or the first error. */
static int bind_all(struct pmutab_plan *plan)
{
	int nr_bound = 0, err = 0;

	for (int i = 0; !err && pt_preset_name(i); i++) {
		struct pt_preset preset;
		struct pt_metric *metric;

		err = pt_preset_find(plan->catalog, &plan->arena, pt_preset_name(i), &preset);
		if (err || !preset.formula)
			continue;
		err = pt_preset_bind(plan, &preset, "", &metric);
		nr_bound++;
	}
	return err ?: nr_bound;
}

TEST(every_formula_of_every_model_binds)
{
	int fewest = 108;

	for (int i = 0; pt_model_at(i); i++) {
		struct pmutab_catalog *catalog = catalog_of(pt_model_name(pt_model_at(i)));
		struct pmutab_plan plan;
		int ret;

		pt_plan_init(&plan, catalog);
		ret = bind_all(&plan);
		if (ret < 0)
			TH_LOG("%s: %s", pt_model_name(pt_model_at(i)), pmutab_error());
		fewest = ret < fewest ? ret : fewest;
		pt_plan_free(&plan);
		pmutab_catalog_close(catalog);
	}
	EXPECT_GE(fewest, 10);
}

TEST(an_unknown_name_is_an_error)
{
	struct pmutab_catalog *catalog = catalog_of("power9");
	struct pt_preset preset;

	EXPECT_EQ(-ENOENT, pt_preset_find(catalog, &catalog->arena, "PAPI_L9_DCM", &preset));
	EXPECT_EQ(0, pt_preset_find(catalog, &catalog->arena, "papi_l1_dcm", &preset));
	EXPECT_STREQ("PAPI_L1_DCM", preset.name);
	pmutab_catalog_close(catalog);
}

TEST(a_hybrid_preset_has_a_value_wherever_one_of_its_cores_counted)
{
	static struct pmutab_scope scopes[] = { { "all" }, { "cpu0" }, { "cpu2" }, { "cpu9" } };
	struct pmutab_catalog *catalog = catalog_of("alderlake");
	struct pmutab_rows *rows;
	struct pmutab_table *table;
	struct pmutab_plan plan;

	pt_plan_init(&plan, catalog);
	ASSERT_EQ(0, pt_plan_add_events(&plan, "PAPI_L1_DCM"));
	ASSERT_EQ(3, plan.nr_evsels);
	ASSERT_EQ(0, pt_plan_freeze(&plan));
	ASSERT_EQ(0, pmutab_rows_new(&plan, scopes, ARRAY_SIZE(scopes), &rows));
	table = pmutab_rows_table(rows);
	pmutab_table_counts(table, 0)[1] = pt_count_exact(980, 100);
	pmutab_table_counts(table, 0)[2] = pt_count_exact(10, 100);
	pmutab_table_counts(table, 1)[1] = pt_count_exact(980, 100);
	pmutab_table_counts(table, 2)[2] = pt_count_exact(10, 100);
	pmutab_rows_evaluate(rows);

	EXPECT_EQ(990, pmutab_table_counts(table, 0)->whole);
	EXPECT_EQ(980, pmutab_table_counts(table, 1)->whole);
	EXPECT_EQ(10, pmutab_table_counts(table, 2)->whole);
	EXPECT_EQ(PMUTAB_EXACT, pmutab_table_counts(table, 2)->state);
	EXPECT_EQ(0, pmutab_table_counts(table, 3)->sources);
	pmutab_rows_free(rows);
	pt_plan_free(&plan);
	pmutab_catalog_close(catalog);
}

TEST(one_kind_of_core_gets_its_own_formula)
{
	struct pmutab_catalog *catalog = catalog_of("alderlake");
	struct pmutab_plan plan;

	pt_plan_init(&plan, catalog);
	plan.only_core = "cpu_core";
	ASSERT_EQ(0, pt_plan_add_events(&plan, "PAPI_L1_DCM,PAPI_FP_OPS"));
	EXPECT_STREQ("l1d.replacement", plan.evsels[1].event.symbol);
	EXPECT_NE(NULL, plan.evsels[2].formula);
	for (int i = 0; i < plan.nr_evsels; i++)
		for (int j = 0; j < plan.evsels[i].event.nr_encodings; j++)
			EXPECT_STREQ("cpu_core", plan.evsels[i].event.encodings[j].pmu_name);
	pt_plan_free(&plan);
	pmutab_catalog_close(catalog);
}

TEST_HARNESS_MAIN
