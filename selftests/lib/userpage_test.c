// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of user-space reads, on pages like those that x86 and arm64 kernels write. */
#include "kselftest_harness.h"
#include "session/userpage.h"

/* Decodes one page. */
static struct pt_pages *decode(const struct perf_event_mmap_page *page, bool *usable)
{
	static union {
		struct pt_pages pages;
		char room[sizeof(struct pt_pages) + sizeof(struct pt_page)];
	} one;

	one.pages.members[0].mapped = page;
	one.pages.end = one.pages.members + 1;
	*usable = pt_pages_decode(&one.pages);
	return &one.pages;
}

TEST(a_narrow_counter_is_sign_extended)
{
	/* x86 starts a 48-bit counter at minus its period. */
	const int64_t period = (1LL << 47) - 1;
	struct perf_event_mmap_page page = { .pmc_width = 48, .offset = 1000 + period };
	bool usable;

	EXPECT_EQ(1005, pt_page_count(decode(&page, &usable)->members,
				      (5 - period) & ((1ULL << 48) - 1)));
	page = (struct perf_event_mmap_page){ .pmc_width = 64, .offset = 7 };
	EXPECT_EQ((1ULL << 62) + 7, pt_page_count(decode(&page, &usable)->members, 1ULL << 62));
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
	uint64_t words[PT_READ_COUNTS + 1];
	bool usable;
	struct pt_pages *pages = decode(&page, &usable);

	EXPECT_FALSE(usable);
	EXPECT_FALSE(pt_pages_read(pages, pages->ticks, words));
}

TEST(what_was_decoded_lasts_until_an_update_or_until_the_time_could_overflow)
{
	struct perf_event_mmap_page page = { .cap_user_rdpmc = 1, .cap_user_time = 1, .index = 1 };
	uint64_t words[PT_READ_COUNTS + 1];
	bool usable;
	struct pt_pages *pages = decode(&page, &usable);

	ASSERT_EQ(PT_HAS_USER_READS, usable);
	EXPECT_EQ(usable, pt_page_is_current(pages->members));
	EXPECT_FALSE(pt_pages_read(pages, pages->ticks + (1ULL << 32), words));
	EXPECT_FALSE(pt_pages_read(pages, pages->ticks - 1, words));
	page.lock += 2;
	EXPECT_FALSE(pt_pages_read(pages, pages->ticks, words));
}

TEST_HARNESS_MAIN
