// SPDX-License-Identifier: GPL-2.0-only
/* Numbers and users' text on their way out, against libc and jansson. */
#include <jansson.h>
#include <math.h>

#include "kselftest_harness.h"

#include "base/escape.h"
#include "base/rows.h"
#include "base/text.h"

#define ROUNDS 20000

static double random_number(unsigned short *seed)
{
	double number = (erand48(seed) - 0.3) * pow(10, (double)(nrand48(seed) % 26 - 8));

	/* Eighths make ties. */
	return nrand48(seed) % 4 ? number : (double)(nrand48(seed) % 8000) / 8;
}

static void random_text(unsigned short *seed, char *text, size_t size)
{
	static const char *const pieces[] = { "a",	  ",",	      "\"",	      "'",
					      "=",	  "\\",	      "\n",	      "\033",
					      "\xc3\xa9", "\xc2\x9b", "\xe2\x80\xae", "\xff",
					      "\xe2\x80", " " };
	int len = 0;

	text[0] = '\0';
	for (long left = nrand48(seed) % 6; left; left--)
		len += snprintf(text + len, size - len, "%s",
				pieces[nrand48(seed) % ARRAY_SIZE(pieces)]);
}

TEST(fixed_numbers_are_printfs)
{
	unsigned short seed[3] = { 1 };
	struct pt_strbuf buf = { 0 };
	char expected[64];

	for (int i = 0; i < ROUNDS; i++, buf.len = 0) {
		double number = random_number(seed);

		snprintf(expected, sizeof(expected), "%.*f", i % 10, number);
		pt_buf_fixed(&buf, number, i % 10);
		ASSERT_STREQ(expected, pt_buf_str(&buf));
	}
	pt_buf_free(&buf);
}

TEST(whole_numbers_are_printfs)
{
	struct pt_strbuf buf = { 0 };
	char expected[32];
	uint64_t power = 1;

	for (int i = 0; i < 20 * 3; i++, buf.len = 0) {
		uint64_t number = i % 3 == 2 ? UINT64_MAX / power : power - i % 3;

		snprintf(expected, sizeof(expected), "%llu", (unsigned long long)number);
		pt_buf_u64(&buf, number);
		ASSERT_STREQ(expected, pt_buf_str(&buf));
		power *= i % 3 == 2 ? 10 : 1;
	}
	pt_buf_free(&buf);
}

TEST(doubles_are_json_and_keep_nine_digits)
{
	unsigned short seed[3] = { 2 };
	struct pt_strbuf buf = { 0 };

	for (int i = 0; i < ROUNDS; i++, buf.len = 0) {
		double number = random_number(seed);
		json_t *parsed;

		pt_buf_double(&buf, number);
		parsed = json_loads(pt_buf_str(&buf), JSON_DECODE_ANY, NULL);
		ASSERT_TRUE(json_is_number(parsed));
		ASSERT_TRUE(fabs(json_number_value(parsed) - number) <= fabs(number) * 1e-8);
		json_decref(parsed);
	}
	pt_buf_free(&buf);
}

TEST(any_text_is_a_json_string_and_utf8_comes_back_whole)
{
	unsigned short seed[3] = { 3 };
	struct pt_strbuf buf = { 0 };
	char text[32];

	for (int i = 0; i < ROUNDS; i++, buf.len = 0) {
		json_t *parsed, *original;

		random_text(seed, text, sizeof(text));
		pt_escape_json(&buf, text);
		parsed = json_loads(pt_buf_str(&buf), JSON_DECODE_ANY, NULL);
		original = json_string(text);
		ASSERT_TRUE(json_is_string(parsed));
		ASSERT_TRUE(!original || json_equal(parsed, original));
		json_decref(parsed);
		json_decref(original);
	}
	pt_buf_free(&buf);
}

TEST(no_control_character_reaches_a_terminal)
{
	unsigned short seed[3] = { 4 };
	struct pt_strbuf buf = { 0 };
	char text[32];

	for (int i = 0; i < ROUNDS; i++, buf.len = 0) {
		random_text(seed, text, sizeof(text));
		pt_escape_terminal(&buf, text);
		ASSERT_EQ(NULL, strpbrk(pt_buf_str(&buf), "\n\033\x9b\xae\xff"));
	}
	pt_buf_free(&buf);
}

TEST(fields_are_padded_to_their_width_in_characters)
{
	unsigned short seed[3] = { 5 };
	struct pt_strbuf buf = { 0 };
	char text[32], expected[256];

	for (int i = 0; i < ROUNDS; i++, buf.len = 0) {
		int field = i % 81 - 40, width, extra_bytes;

		random_text(seed, text, sizeof(text));
		width = pt_escape_terminal(&buf, text);
		ASSERT_EQ(pt_text_width(pt_buf_str(&buf), buf.len), width);
		extra_bytes = (int)buf.len - width;
		snprintf(expected, sizeof(expected), "%*s",
			 field + (field < 0 ? -extra_bytes : extra_bytes), pt_buf_str(&buf));
		pt_buf_align(&buf, 0, field);
		ASSERT_STREQ(expected, pt_buf_str(&buf));
	}
	pt_buf_free(&buf);
}

static struct pt_cell random_cell(unsigned short *seed)
{
	const struct pt_cell cells[] = {
		{ 0 },		pt_null(),   pt_text(""), pt_text("=a,\"b"),
		pt_list("a;b"), pt_uint(10), pt_hex(10),  pt_real(random_number(seed)),
	};

	return cells[nrand48(seed) % ARRAY_SIZE(cells)];
}

/* Series of ten rows, and enough of them to be written in several parts. */
static char *render_series(enum pt_format format, bool varied)
{
	static const struct pt_column columns[] = {
		{ "kind" }, { "a" }, { "b" }, { "c" }, { "d" }
	};
	struct pt_cell cells[ARRAY_SIZE(columns)] = { pt_text("row") };
	unsigned short seed[3] = { 6 };
	uint64_t varying = 0;
	struct pt_rows rows;
	size_t size;
	char *text;
	FILE *stream = open_memstream(&text, &size);

	pt_rows_init(&rows, stream, format, columns, ARRAY_SIZE(columns));
	for (int i = 0; i < ROUNDS; i++) {
		bool first = i % 10 == 0;

		if (first)
			varying = nrand48(seed) % PT_COLUMN_BIT(ARRAY_SIZE(columns));
		for (size_t j = 1; j < ARRAY_SIZE(columns); j++)
			if (first || (varying & PT_COLUMN_BIT(j) && nrand48(seed) % 2))
				cells[j] = random_cell(seed);
		pt_rows_add_varied(&rows, cells, varied && !first ? varying : PT_EVERY_COLUMN);
	}
	pt_rows_finish(&rows);
	fclose(stream);
	return text;
}

TEST(a_varied_row_is_the_same_as_a_whole_one)
{
	for (enum pt_format format = PT_FORMAT_CSV; format <= PT_FORMAT_JSON; format++) {
		char *whole = render_series(format, false), *varied = render_series(format, true);

		EXPECT_GT(strlen(whole), 10U * ROUNDS);
		EXPECT_EQ(0, strcmp(whole, varied));
		free(whole);
		free(varied);
	}
}

TEST(csv_guards_formulas_reversibly)
{
	struct pt_strbuf buf = { 0 };

	pt_escape_csv(&buf, "=1");
	pt_escape_csv(&buf, "'@a");
	pt_escape_csv(&buf, "a,\"b");
	pt_escape_csv(&buf, "'a-b");
	EXPECT_STREQ("\"'=1\"\"''@a\"\"a,\"\"b\"'a-b", pt_buf_str(&buf));
	EXPECT_STREQ("=1", pt_unguard_csv("'=1"));
	EXPECT_STREQ("'@a", pt_unguard_csv("''@a"));
	EXPECT_STREQ("'a-b", pt_unguard_csv("'a-b"));
	pt_buf_free(&buf);
}

TEST_HARNESS_MAIN
