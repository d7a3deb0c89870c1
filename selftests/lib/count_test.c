// SPDX-License-Identifier: GPL-2.0-only
/* Scaling and summing counts, and the scopes that they are summed over. */
#include "kselftest_harness.h"

#include "base/topology.h"
#include "base/count.h"

static struct pmutab_count count_of(uint64_t raw, uint64_t enabled, uint64_t running)
{
	return pt_count_of(&(struct pmutab_reading){ raw, enabled, running });
}

TEST(a_third_of_the_time_is_tripled)
{
	struct pmutab_count count = count_of(1000, 300, 100);

	EXPECT_EQ(3000, count.whole);
	EXPECT_EQ(1000, count.sum.raw);
	EXPECT_EQ(PMUTAB_SCALED, count.state);
	EXPECT_NE(NULL, count.reason);
}

TEST(scaling_does_not_overflow)
{
	EXPECT_EQ(1ULL << 51, count_of(1ULL << 50, 1ULL << 41, 1ULL << 40).whole);
	EXPECT_EQ(UINT64_MAX, count_of(1ULL << 63, 1000, 1).whole);
	EXPECT_EQ(UINT64_MAX - 1, count_of(UINT64_MAX - 1, 5, 5).whole);
}

TEST(never_running_is_not_zero)
{
	EXPECT_EQ(PMUTAB_NOT_COUNTED, count_of(0, 1000000, 0).state);
}

TEST(each_cpu_is_scaled_before_the_sum)
{
	struct pmutab_count total = count_of(100, 100, 100), part = count_of(100, 100, 25);

	pt_count_add(&total, &part);
	EXPECT_EQ(500, total.whole);
	EXPECT_EQ(PMUTAB_SCALED, total.state);
}

TEST(a_sleeping_thread_spoils_no_sum_but_a_starved_counter_does)
{
	struct pmutab_count total = count_of(0, 0, 0), part = count_of(7, 10, 10);

	pt_count_add(&total, &part);
	EXPECT_EQ(PMUTAB_EXACT, total.state);
	part = count_of(0, 10, 0);
	pt_count_add(&total, &part);
	EXPECT_EQ(7, total.whole);
	EXPECT_EQ(PMUTAB_SCALED, total.state);
}

TEST(cpus_keep_their_real_numbers)
{
	struct pmutab_location places[24];
	struct pt_arena arena = { 0 };
	struct pmutab_scope *scopes;
	struct pt_cpulist list;
	int scope_of[24];

	ASSERT_EQ(0, pt_cpulist_parse(&arena, "0-11,16-27", &list));
	ASSERT_EQ(24, list.nr);
	for (int i = 0; i < list.nr; i++)
		places[i] =
			(struct pmutab_location){ list.cpus[i], i % 6, 0, list.cpus[i] / 16, 0 };
	ASSERT_EQ(24, pt_scopes_build(&arena, PMUTAB_AGGR_CPU, places, 24, &scopes, scope_of));
	EXPECT_STREQ("cpu16", scopes[12].label);
	ASSERT_EQ(12, pt_scopes_build(&arena, PMUTAB_AGGR_CORE, places, 24, &scopes, scope_of));
	EXPECT_STREQ("S1-D0-C1", scopes[scope_of[19]].label);
	EXPECT_EQ(2, scopes[scope_of[19]].nr_cpus);
	pt_arena_free(&arena);
}

TEST(bad_cpu_lists_are_refused)
{
	static const char *const lists[] = { "1-", "3-1", "a", "1,", ",1", "1 2", "-1", "0-99999" };
	struct pt_arena arena = { 0 };
	struct pt_cpulist list;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		EXPECT_GT(0, pt_cpulist_parse(&arena, lists[i], &list));
	pt_arena_free(&arena);
}

TEST_HARNESS_MAIN
