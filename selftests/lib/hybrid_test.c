// SPDX-License-Identifier: GPL-2.0-only
/* Events and groups on a hybrid CPU, with made-up readings in place of the kernel's. */
#include "kselftest_harness.h"

#include "session/counters.h"

#define MSEC PT_NSEC_PER_MSEC
#define BIG_TYPE 4
#define SMALL_TYPE 10

FIXTURE(hybrid)
{
	struct pmutab_catalog *catalog;
	struct pmutab_plan plan;
	struct pt_counters counters;
	struct pmutab_rows *rows;
};

FIXTURE_SETUP(hybrid)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES "/stat/hybrid",
					    .model = "alderlake" };

	memset(self, 0, sizeof(*self));
	ASSERT_EQ(0, pmutab_catalog_open(&opts, &self->catalog));
	pt_plan_init(&self->plan, self->catalog);
}

FIXTURE_TEARDOWN(hybrid)
{
	pmutab_rows_free(self->rows);
	pt_counters_free(&self->counters);
	pt_plan_free(&self->plan);
	pmutab_catalog_close(self->catalog);
}

static const pid_t any_thread = 1;
static const struct pt_target one_thread = { .tids = &any_thread, .nr_tids = 1 };

/* Gives group N the Nth reading, and tallies the first event. */
static struct pmutab_count tally(FIXTURE_DATA(hybrid) * self, const struct pmutab_reading *readings)
{

	for (int i = 0; i < self->counters.nr_groups; i++)
		self->counters.groups[i].now[0] = readings[i];
	pt_plan_freeze(&self->plan);
	pmutab_rows_new(&self->plan, NULL, 1, &self->rows);
	pt_counters_add_to(&self->counters, NULL, false, pmutab_rows_table(self->rows));
	return pmutab_rows_table(self->rows)->counts[0];
}

TEST_F(hybrid, a_generic_event_is_opened_on_every_core_pmu)
{
	const struct pt_evsel *evsel;

	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "instructions"));
	evsel = self->plan.evsels;
	ASSERT_EQ(2, evsel->event.nr_encodings);
	EXPECT_EQ((uint64_t)BIG_TYPE << 32 | 1, evsel->event.encodings[0].config[0]);
	EXPECT_EQ((uint64_t)SMALL_TYPE << 32 | 1, evsel->event.encodings[1].config[0]);
}

TEST_F(hybrid, each_kind_of_core_has_its_own_code)
{
	const struct pt_evsel *evsel;

	self->plan.split_cores = true;
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "longest_lat_cache.miss:u,baclears.any"));
	evsel = self->plan.evsels;
	EXPECT_STREQ("cpu_core/longest_lat_cache.miss/u", evsel[0].event.name);
	EXPECT_EQ(0x160, evsel[2].event.encodings->config[0]);
	EXPECT_EQ(0x1e6, evsel[3].event.encodings->config[0]);
	EXPECT_EQ(SMALL_TYPE, evsel[3].event.encodings->type);
}

TEST_F(hybrid, time_on_the_other_kind_of_core_is_not_multiplexing)
{
	const struct pmutab_reading readings[] = { { 10, 100 * MSEC, 2 * MSEC },
						   { 980, 100 * MSEC, 98 * MSEC } };
	struct pmutab_count count;

	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cycles"));
	ASSERT_EQ(2, pt_counters_init(&self->counters, &self->plan, &one_thread, 0));
	count = tally(self, readings);
	EXPECT_EQ(990, count.whole);
	EXPECT_EQ(PMUTAB_EXACT, count.state);
}

TEST_F(hybrid, time_on_neither_is)
{
	const struct pmutab_reading readings[] = { { 10, 100 * MSEC, 2 * MSEC },
						   { 480, 100 * MSEC, 48 * MSEC } };

	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cycles"));
	ASSERT_EQ(2, pt_counters_init(&self->counters, &self->plan, &one_thread, 0));
	EXPECT_EQ(980, tally(self, readings).whole);
}

TEST_F(hybrid, an_event_of_one_kind_is_scaled_by_the_time_there)
{
	/* The event, then a clock on each small core. */
	const struct pmutab_reading readings[] = { { 10, 100 * MSEC, 2 * MSEC },
						   { 0, 100 * MSEC, 1 * MSEC },
						   { 0, 100 * MSEC, 3 * MSEC } };

	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cpu_atom/cycles/"));
	ASSERT_EQ(3, pt_counters_init(&self->counters, &self->plan, &one_thread, 0));
	EXPECT_EQ(3, self->counters.groups[2].cpu);
	EXPECT_EQ(20, tally(self, readings).whole);
}

TEST_F(hybrid, slots_leads_its_group)
{
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "{cpu_core/topdown-retiring/,slots}"));
	ASSERT_LT(0, pt_counters_init(&self->counters, &self->plan, &one_thread, 0));
	EXPECT_EQ(0x400, self->counters.groups->members->encoding->config[0]);
}

TEST_F(hybrid, any_value_lands_in_a_split_field)
{
	unsigned short seed[3] = { 5 };
	char text[64];

	for (int i = 0; i < 500; i++) {
		uint64_t event = nrand48(seed) % 0x1400, umask = nrand48(seed) % 0x100;

		snprintf(text, sizeof(text),
			 i % 2 ? "CPU_atom/umask=%d,event=%#x/k" :
				 " cpu_atom/ UMASK = %d , event=%#x /",
			 (int)umask, (int)event);
		ASSERT_EQ(event > 0xfff ? -ERANGE : 0, pt_plan_add_events(&self->plan, text));
		if (event <= 0xfff)
			ASSERT_EQ((event >> 8) << 32 | umask << 8 | (event & 0xff),
				  self->plan.evsels[self->plan.nr_evsels - 1]
					  .event.encodings->config[0]);
	}
}

TEST_F(hybrid, a_whole_config_wipes_out_no_term)
{
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cpu_core/umask=2,config=1,config=0xc0/"));
	EXPECT_EQ(0x2c0, self->plan.evsels->event.encodings->config[0]);
}

TEST_F(hybrid, a_flag_that_the_pmu_lacks_is_no_misspelt_name)
{
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "cpu_core/event=0x3c,any/"));
	EXPECT_STREQ("the cpu_core PMU has no 'any' term in its format/",
		     self->plan.evsels->event.encodings->unsupported);
}

TEST_F(hybrid, a_name_goes_with_its_own_pmu_only)
{
	ASSERT_EQ(0, pt_plan_add_events(&self->plan, "software/faults/,tool/user_time/"));
	EXPECT_TRUE(pt_event_is(&self->plan.evsels[0].event, PERF_TYPE_SOFTWARE,
				PERF_COUNT_SW_PAGE_FAULTS));
	EXPECT_TRUE(pt_event_is(&self->plan.evsels[1].event, PT_TYPE_TOOL, PT_TOOL_USER_TIME));
	EXPECT_EQ(-ENOENT, pt_plan_add_events(&self->plan, "tool/faults/"));
	EXPECT_EQ(-ENOENT, pt_plan_add_events(&self->plan, "cpu_atom/slots/"));
	EXPECT_STREQ("'slots' belongs to another PMU than cpu_atom; name it alone", pmutab_error());
}

TEST_F(hybrid, a_colon_before_the_terms_is_explained)
{
	EXPECT_EQ(-EINVAL, pt_plan_add_events(&self->plan, "cycles:u/name=mine/"));
	EXPECT_NE(NULL, strstr(pmutab_error(), "modifiers follow the closing '/'"));
}

TEST_HARNESS_MAIN
