// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of user-space reads, on pages like those that x86 and arm64 kernels write. */
#include "kselftest_harness.h"
#include "counters/userpage.h"

TEST(a_narrow_counter_is_sign_extended)
{
	/* x86 starts a 48-bit counter at minus its period. */
	const int64_t period = (1LL << 47) - 1;
	struct perf_event_mmap_page page = { .pmc_width = 48, .offset = 1000 + period };

	EXPECT_EQ(1005, pt_page_count(&page, (5 - period) & ((1ULL << 48) - 1)));
	page = (struct perf_event_mmap_page){ .pmc_width = 64, .offset = 7 };
	EXPECT_EQ((1ULL << 62) + 7, pt_page_count(&page, 1ULL << 62));
}

TEST(a_long_uptime_does_not_overflow_the_clock)
{
	/* 4 GHz, for over two years. */
	struct perf_event_mmap_page page = {
		.time_mult = 1U << 29,
		.time_shift = 31,
		.time_offset = -(1ULL << 56),
	};

	EXPECT_EQ(100, pt_page_age(&page, (1ULL << 58) + 400));
}

TEST(a_short_clock_may_wrap)
{
	struct perf_event_mmap_page page = {
		.cap_user_time_short = 1,
		.time_mult = 2,
		.time_cycles = 0xfffffff0,
		.time_mask = 0xffffffff,
		.time_offset = -2 * 0xfffffff0ULL,
	};

	EXPECT_EQ(2 * 0x20, pt_page_age(&page, 0x10));
}

TEST(a_group_that_is_off_the_pmu_is_left_to_the_kernel)
{
	struct perf_event_mmap_page page = { .cap_user_rdpmc = 1, .cap_user_time = 1, .index = 0 };
	const struct perf_event_mmap_page *pages[] = { &page, NULL };
	uint64_t words[PT_READ_COUNTS + 1];

	EXPECT_FALSE(pt_pages_read(pages, words));
}

TEST_HARNESS_MAIN
