// SPDX-License-Identifier: GPL-2.0-only
/* Comparing a name with a region's, a block at a time. */
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "api/region_table.h"

#define LONGEST 50

static const char letters[] = "abcdefghijklmnopqrstuvwxyz\x80\xff\x01.ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static struct pt_region *region_of_length(struct pt_region_table *table, int len)
{
	struct pt_region *region = NULL;
	char name[LONGEST + 1];

	snprintf(name, sizeof(name), "%.*s", len, letters);
	pt_region_find(table, name, &region);
	return region;
}

/* Gives the number of wrong answers, with each byte of the name changed in turn. */
static int try_name(struct pt_region *region, char *name, int len)
{
	int wrong = 0;

	memcpy(name, letters, len);
	name[len] = '\0';
	/* The other names that follow in the same place are then compared the quick way too. */
	if (!strcmp(region->name, name))
		pt_region_note_buffer(region, name);
	for (int i = 0; i <= len; i++) {
		char change = i < len ? 0x10 : 0;
		bool same;

		name[i] = (char)(name[i] ^ change);
		same = !strcmp(region->name, name);
		wrong += pt_region_is_named(region, name) != same;
		wrong += region->buffer == name && pt_region_is_in_buffer(region) != same;
		name[i] = (char)(name[i] ^ change);
	}
	return wrong;
}

/* After the name's end comes the rest of a longer one, as in a buffer that is used again. */
TEST(it_agrees_with_strcmp_at_both_edges_of_a_page)
{
	size_t size = getpagesize();
	char *pages = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *first = pages + size, *last = first + size - 1;
	struct pt_region_table *table = pt_region_table_new(0, false);
	int wrong = 0;

	ASSERT_EQ(0, mprotect(first, size, PROT_READ | PROT_WRITE));
	memset(first, 'x', size);
	for (int known = 1; known <= LONGEST; known++) {
		struct pt_region *region = region_of_length(table, known);

		ASSERT_NE(NULL, region);
		for (int gap = 0; gap <= PT_NAME_BLOCK; gap++) {
			for (int len = LONGEST; len >= 0; len--) {
				wrong += try_name(region, first + gap, len);
				wrong += try_name(region, last - gap - len, len);
			}
		}
	}
	EXPECT_EQ(0, wrong);
	pt_region_tables_free(table);
	munmap(pages, 3 * size);
}

TEST_HARNESS_MAIN
