// SPDX-License-Identifier: GPL-2.0-only
#include <pmutab/event_list.h>

#include <inttypes.h>

#include "base/strbuf.h"
#include "catalog/table.h"

#include "kselftest_harness.h"

#define NR_RANDOM_ROWS 40

static const char *model_of(const char *id)
{
	const struct pt_model *model = pt_model_by_cpuid(id);

	return model ? pt_model_name(model) : "none";
}

TEST(every_built_in_name_is_legal_and_found_in_upper_case)
{
	int nr_events = 0;

	for (int m = 0; pt_model_at(m); m++) {
		for (int t = 0; pt_model_table(pt_model_at(m), t); t++) {
			const struct pt_table *table = pt_model_table(pt_model_at(m), t);

			for (int i = 0; i < pt_table_size(table); i++, nr_events++) {
				struct pt_table_event event, found;
				char upper[PT_EVENT_NAME_SIZE] = "";

				pt_table_get(table, i, &event);
				ASSERT_TRUE(pt_event_name_is_legal(event.name));
				for (int c = 0; event.name[c]; c++)
					upper[c] = (char)toupper(event.name[c]);
				ASSERT_TRUE(pt_table_find(table, upper, &found));
				ASSERT_EQ(found.name, event.name);
				ASSERT_EQ(!event.config1, !event.config1_term);
			}
		}
	}
	EXPECT_GT(nr_events, 28000);
}

TEST(identities_pick_their_model_and_no_other)
{
	EXPECT_STREQ(model_of("AuthenticAMD-25-44-1"), "amdzen3");
	EXPECT_STREQ(model_of("AuthenticAMD-25-11-1"), "amdzen4");
	EXPECT_STREQ(model_of("authenticamd-21-2"), "amdfam15h");
	EXPECT_STREQ(model_of("AuthenticAMD-27-0-0"), "none");
	EXPECT_STREQ(model_of("HygonGenuine-23-1-0"), "none");
	EXPECT_STREQ(model_of("GenuineIntel-6-E-8"), "coreduo");
	EXPECT_STREQ(model_of("GenuineIntel-6-55-4"), "skylakex");
	EXPECT_STREQ(model_of("GenuineIntel-6-55-5"), "cascadelakex");
	EXPECT_STREQ(model_of("0x00000000413fd0c1"), "neoverse-n1");
	EXPECT_STREQ(model_of("0x003f0203"), "power7");
	EXPECT_STREQ(model_of("004a0201"), "power7");
	EXPECT_STREQ(model_of("0x00830100"), "none");
	EXPECT_STREQ(model_of("0x489-0x8000000000000007-0x20181004"), "bullet");
}

TEST(a_malformed_or_ambiguous_identity_is_an_error)
{
	EXPECT_EQ(pt_cpuid_check("AuthenticAMD-99-1-1"), 0);
	EXPECT_EQ(pt_cpuid_check(""), -EINVAL);
	EXPECT_EQ(pt_cpuid_check("icelake"), -EINVAL);
	EXPECT_EQ(pt_cpuid_check("GenuineIntel-6-55-4-1"), -EINVAL);
	EXPECT_EQ(pt_cpuid_check("GenuineIntel-6-55"), -EINVAL);
	EXPECT_NE(strstr(pmutab_error(), "stepping"), NULL);
}

TEST(this_cpu_gives_the_identity_in_its_cpuinfo)
{
	char asked[PT_CPUID_MAX], read[PT_CPUID_MAX];

	if (pt_cpuid_read("/", 0, read))
		SKIP(return, "%s", pmutab_error());
	ASSERT_EQ(pt_cpuid_read(NULL, 0, asked), 0);
	EXPECT_STREQ(asked, read);
}

static const char *any_of(unsigned int *seed, const char *const *choices, size_t nr)
{
	return choices[rand_r(seed) % nr];
}

static void add_random_row(struct pt_strbuf *text, unsigned int *seed, int number, uint64_t code)
{
	static const char *const gaps[] = { "", " ", "\t", "/* ) */", "\r\n", "\xc2\xa0" };
	static const char *const ends[] = { "\n", "\r\n", "\r", ";\n\n", ", // x\n", " # y\n", "" };
	static const char *const quotes[] = { "", "\"", "'" };
	const char *quote = any_of(seed, quotes, ARRAY_SIZE(quotes));

	pt_buf_printf(text, "%s(", rand_r(seed) % 2 ? "EVENT" : "event ");
	pt_buf_puts(text, any_of(seed, gaps, ARRAY_SIZE(gaps)));
	pt_buf_printf(text, "%s%s%d%s", quote, rand_r(seed) % 2 ? "ROW." : "row.", number, quote);
	pt_buf_printf(text, "%s,", any_of(seed, gaps, ARRAY_SIZE(gaps)));
	pt_buf_puts(text, any_of(seed, gaps, ARRAY_SIZE(gaps)));
	pt_buf_printf(text, rand_r(seed) % 2 ? "0X%" PRIX64 "ULL" : "%" PRIu64, code);
	pt_buf_printf(text, ")%s", any_of(seed, ends, ARRAY_SIZE(ends)));
}

TEST(a_list_reads_the_same_however_it_is_typed)
{
	for (unsigned int round = 0; round < 200; round++) {
		struct pt_strbuf text = { 0 };
		uint64_t codes[NR_RANDOM_ROWS];
		unsigned int seed = round;
		struct pt_model *model;

		for (int i = 0; i < NR_RANDOM_ROWS; i++) {
			codes[i] = (uint64_t)rand_r(&seed) << rand_r(&seed) % 40;
			add_random_row(&text, &seed, i, codes[i]);
		}
		ASSERT_EQ(pt_model_parse("t.h", pt_buf_str(&text), &model), 0);
		ASSERT_EQ(pt_table_size(pt_model_table(model, 0)), NR_RANDOM_ROWS);
		for (int i = 0; i < NR_RANDOM_ROWS; i++) {
			struct pt_table_event event;
			char name[16];

			snprintf(name, sizeof(name), "row.%d", i);
			ASSERT_TRUE(pt_table_find(pt_model_table(model, 0), name, &event));
			ASSERT_EQ(event.config, codes[i]);
		}
		pt_model_free(model);
		pt_buf_free(&text);
	}
}

TEST(a_list_cut_short_in_a_row_is_refused_at_that_line)
{
	static const char whole[] = "EVENT(a, 1)\r\nEVENT_CONFIG1(\"b\", 0x12, \"ldlat\", 0x34)";

	for (size_t len = strlen("EVENT(a, 1)\r\nE"); len < strlen(whole); len++) {
		char *text = strndup(whole, len);
		struct pt_model *model;

		EXPECT_EQ(pt_model_parse("t.h", text, &model), -EINVAL);
		EXPECT_EQ(strncmp(pmutab_error(), "t.h:2: ", strlen("t.h:2: ")), 0);
		free(text);
	}
}

TEST_HARNESS_MAIN
