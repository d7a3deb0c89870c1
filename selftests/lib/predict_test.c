// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "kselftest_harness.h"

#include "base/text.h"
#include "predict/bottleneck.h"
#include "predict/confirm.h"
#include "predict/scratch.h"
#include "predict/source.h"

TEST(llvms_names_and_stalls_lead_to_a_models_events)
{
	struct pt_strbuf events = { 0 };
	struct pipeline pipeline;

	ASSERT_TRUE(pipeline_find("haswell", NULL, &pipeline));
	EXPECT_STREQ("haswellx", pipeline.model);
	ASSERT_TRUE(pipeline_find("grace", NULL, &pipeline));
	EXPECT_STREQ("neoverse-n2", pipeline.cpu);
	EXPECT_STREQ("aarch64", pipeline.triple);
	EXPECT_FALSE(pipeline_find("znver3", "amdzen4", NULL));
	EXPECT_EQ(0, confirm_events("skylakex", "LQ", ',', &events));
	EXPECT_EQ(2, confirm_events("skylakex", "SQ", ',', &events));
	EXPECT_STREQ("resource_stalls.sb,exe_activity.bound_on_stores", pt_buf_str(&events));
	pt_buf_free(&events);
}

static char *load_report(void)
{
	char *text = NULL;

	pt_read_text_file(FIXTURES "/../fuzz/seeds/mca_report/regions", 1 << 20, &text);
	return text;
}

TEST(report_gives_encodings_and_the_critical_chain)
{
	static const uint8_t multiply[] = { 0x48, 0x0f, 0xaf, 0xc0 };
	char *text = load_report();
	const struct instruction *first;
	struct report report;

	ASSERT_EQ(0, report_parse(text, &report));
	ASSERT_EQ(2, report.nr_regions);
	ASSERT_EQ(2, report.regions[0].nr_instructions);
	first = report.regions[0].instructions;
	EXPECT_STREQ("chain", report.regions[0].name);
	EXPECT_STREQ("imulq %rax, %rax", first->text);
	EXPECT_EQ(sizeof(multiply), first->size);
	EXPECT_EQ(0, memcmp(multiply, first->bytes, sizeof(multiply)));
	EXPECT_TRUE(first[0].critical);
	EXPECT_FALSE(first[1].critical);
	EXPECT_EQ(10, first[1].size);
	report_release(&report);
	free(text);
}

TEST(damaged_report_is_refused_or_usable)
{
	static const char noise[] = "\n []-.:,09R";
	char *clean = load_report();
	unsigned int seed = 1;
	int refused = 0;

	for (int turn = 0; turn < 1000; turn++) {
		struct pt_strbuf sentence = { 0 };
		char *text = strdup(clean);
		struct report report;

		for (int i = 0; i < 4; i++)
			text[rand_r(&seed) % strlen(clean)] = noise[rand_r(&seed) % sizeof(noise)];
		if (report_parse(text, &report)) {
			refused++;
		} else {
			bottleneck_describe(&report.regions[report.nr_regions - 1], &sentence);
			ASSERT_EQ(0, strncmp("Limited by ", pt_buf_str(&sentence), 11));
		}
		pt_buf_free(&sentence);
		report_release(&report);
		free(text);
	}
	EXPECT_GT(refused, 100);
	EXPECT_LT(refused, 900);
	free(clean);
}

TEST(cleaning_keeps_instructions_on_their_lines)
{
	static const char *const lines[][2] = {
		{ "\taddq %rax, %rbx ", "\taddq %rax, %rbx" },
		{ "\t.loc 1 5 3 view .LVU1", "" },
		{ ".local x", ".local x" },
		{ "\t.cfi_startproc", "" },
		{ "# 12 \"loop.c\" 1", "" },
		{ "# 12 apples", "# 12 apples" },
		{ "// llvm-mca-begin Name", "#  LLVM-MCA-BEGIN Name" },
		{ "\tmovsx\trdx, DWORD PTR [rdi]", "\tmovsxd\trdx,DWORD PTR [rdi]" },
		{ "\tmovsx\trdx, r13d", "\tmovsxd\trdx,r13d" },
		{ "\tmovsx\tedx, r13w", "\tmovsx\tedx, r13w" },
		{ "mov eax, OFFSET FLAT:.LC2", "mov eax, OFFSET      .LC2" },
		{ "jmp\t[QWORD PTR .L3[0+rax*8]]", "jmp\t QWORD PTR .L3[0+rax*8 ]" },
		{ "b.ne 1b; cbz x0,12b", "b.ne _1; cbz x0,_12" },
		{ "movi v0.8b, 0b1", "movi v0.8b, 0b1" },
		{ " ", "" },
	};
	static const char *const endings[] = { "\n", "\r\n", "\r" };
	unsigned int seed = 1;

	for (int turn = 0; turn < 200; turn++) {
		struct pt_strbuf text = { 0 }, expected = { 0 };
		int regions = 0;

		for (int i = 0; i < 12; i++) {
			const char *const *line = lines[rand_r(&seed) % ARRAY_SIZE(lines)];
			const char *ending = endings[rand_r(&seed) % ARRAY_SIZE(endings)];
			bool ended = i < 11 || turn % 2;

			pt_buf_printf(&text, "%s%s", line[0], ended ? ending : "");
			pt_buf_printf(&expected, "%s%s", line[1], ended ? "\n" : "");
			regions += line[0][0] == '/';
		}
		ASSERT_EQ(regions, source_clean((char *)pt_buf_str(&text)));
		ASSERT_STREQ(pt_buf_str(&expected), text.data);
		pt_buf_free(&text);
		pt_buf_free(&expected);
	}
}

/* A letter for each register from 0: P for a pointer, 0 for zero, and . for a stride. */
static const char *roles(const struct loop_arch *arch, const char *first, const char *second)
{
	struct instruction instructions[] = { { .text = first }, { .text = second } };
	struct region region = { .instructions = instructions, .nr_instructions = 2 };
	static uint8_t scratch[SCRATCH_BYTES];
	uint64_t registers[LOOP_REGISTERS];
	static char letters[9];

	scratch_registers(arch, &region, scratch, GUESS_NUMBERS_IN_REGISTERS, registers);
	for (int i = 0; i < 8; i++) {
		if (registers[i] - (uintptr_t)scratch < SCRATCH_BYTES)
			letters[i] = 'P';
		else
			letters[i] = registers[i] ? '.' : '0';
	}
	return letters;
}

TEST(operands_tell_pointers_from_indices)
{
	/* rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi */
	EXPECT_STREQ("0...P.P.", roles(&loop_x86_64, "movl 8(%rsi,%rax,4), %ecx", "nopl (%rdi)"));
	EXPECT_STREQ("0...P..P", roles(&loop_x86_64, "movl (%rax,%rdi), %ecx", "incl (%rdi)"));
	EXPECT_STREQ("P.0.P...", roles(&loop_x86_64, "idivq %rcx", "divsd (%rax), %xmm0"));
	EXPECT_STREQ(".P0.P...", roles(&loop_x86_64, "leaq (,%rcx,8), %rax", "incl (%rcx,%rdx)"));
	EXPECT_STREQ(".P0P0...",
		     roles(&loop_arm64, "ldr x0, [x1, w2, sxtw #3]", "ld1 { v0.4s }, [x3], x4"));
}

TEST(branches_are_inverted_and_aimed_at_the_next_instruction)
{
	static const struct {
		const struct loop_arch *arch;
		size_t size;
		const char *before, *after;
	} cases[] = {
		{ &loop_x86_64, 6, "\x0f\x85\0\0\0\0", "\x0f\x84\0\0\0\0" }, /* jne, je */
		{ &loop_arm64, 4, "\x01\0\0\x54", "\x20\0\0\x54" }, /* b.ne, b.eq .+4 */
		{ &loop_arm64, 4, "\x03\0\0\xb5", "\x23\0\0\xb4" }, /* cbnz x3, cbz x3, .+4 */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct instruction branch = { .text = "branch", .size = cases[i].size };
		uint8_t code[INSTRUCTION_BYTES];

		memcpy(branch.bytes, cases[i].before, branch.size);
		cases[i].arch->invert(&branch);
		cases[i].arch->place(&branch, code, NULL);
		EXPECT_EQ(0, memcmp(cases[i].after, code, branch.size));
	}
}

/* The displacement that is given to an instruction whose encoding has one at byte @at. */
static int32_t placed(const char *text, const char *bytes, size_t size, size_t at)
{
	struct instruction instruction = { .text = text, .size = size };
	uint8_t code[INSTRUCTION_BYTES];
	int32_t displacement;

	memcpy(instruction.bytes, bytes, size);
	loop_x86_64.place(&instruction, code, NULL);
	memcpy(&displacement, code + at, sizeof(displacement));
	memcpy(code + at, bytes + at, sizeof(displacement));
	return memcmp(code, bytes, size) ? INT32_MIN : (int32_t)le32toh(displacement);
}

TEST(arrays_lie_apart_and_their_elements_together)
{
	int32_t g = placed("movl G(%rax), %eax", "\x8b\x80\0\0\0\0", 6, 2);
	int32_t linked = placed("movl 4210752(%rax), %eax", "\x8b\x80\x40\x40\x40\0", 6, 2);

	EXPECT_GT(g, 0);
	EXPECT_EQ(g - 32, placed("movl $0, G-32(%rax)", "\xc7\x80\0\0\0\0\0\0\0\0", 10, 2));
	EXPECT_EQ(g + 8, placed("movl 8+G(%rax,%rax), %eax", "\x8b\x84\0\0\0\0\0", 7, 3));
	EXPECT_EQ(g + 4, placed("movl G+4(,%rax,4), %eax", "\x8b\x04\x85\0\0\0\0", 7, 3));
	EXPECT_GT(abs(g - placed("movl H(%rax), %eax", "\x8b\x80\0\0\0\0", 6, 2)), 4096);
	EXPECT_TRUE(linked >= 0 && linked < SCRATCH_BYTES / 4);
	EXPECT_EQ(linked - 32, placed("movl 4210720(%rax), %eax", "\x8b\x80\x20\x40\x40\0", 6, 2));
	EXPECT_EQ(-512, placed("movl -512(%rax), %eax", "\x8b\x80\0\xfe\xff\xff", 6, 2));
}

TEST_HARNESS_MAIN
