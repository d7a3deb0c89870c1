// SPDX-License-Identifier: GPL-2.0-only
#include "base/hash.h"
#include "kselftest_harness.h"

#define NR 5000

struct entry {
	uint64_t key[2];
	int value;
};

TEST(entries_survive_growth_in_their_order)
{
	struct pt_hash table = PT_HASH_OF(struct entry);

	for (uint64_t i = 0; i < NR; i++) {
		struct entry *entry = pt_hash_get(&table, (uint64_t[]){ i % 7, i << 32 });

		ASSERT_EQ(0, entry->value);
		entry->value = (int)i + 1;
	}
	for (uint64_t i = 0; i < NR; i++) {
		const struct entry *entry = pt_hash_find(&table, (uint64_t[]){ i % 7, i << 32 });

		ASSERT_EQ(i + 1, entry->value);
		ASSERT_EQ(i, pt_hash_index(&table, entry));
		ASSERT_EQ(NULL, pt_hash_find(&table, (uint64_t[]){ 7, i << 32 }));
	}
	pt_hash_free(&table);
}

TEST(a_pool_numbers_each_run_once)
{
	struct pt_pool pool = {};
	const char *first = pt_pool_text(&pool, "");

	for (int round = 0; round < 2; round++) {
		for (int i = 1; i < NR; i++) {
			char text[32];
			int len = snprintf(text, sizeof(text), "%0*d", i % 20, i);

			ASSERT_EQ(i, pt_pool_add(&pool, text, len));
			ASSERT_STREQ(text, pt_pool_at(&pool, i));
		}
	}
	EXPECT_EQ(first, pt_pool_at(&pool, 0));
	EXPECT_EQ(NR, pt_pool_add(&pool, "", 1));
	pt_pool_free(&pool);
}

TEST_HARNESS_MAIN
