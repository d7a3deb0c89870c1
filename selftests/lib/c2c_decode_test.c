// SPDX-License-Identifier: GPL-2.0-only
/* Recovering an access from a timer sample. The encodings are GNU as's. */
#include <stdlib.h>

#include "kselftest_harness.h"

#include "c2c/record/recover.h"

#define START 0x1000
#define BIAS 0x550000000000
/* What register n holds, by its place in a sample. */
#define R(n) (0x100000ULL * ((n) + 1))
/* And the nth word on the stack. */
#define STACKED(n) (0x7000ULL * ((n) + 1))

enum {
	AX,
	BX,
	CX,
	DX,
	SI,
	DI,
	BP,
	SP,
	R13 = 13
};

struct example {
	const char *name;
	/* Bytes or arm64 words in hexadecimal. The thread stopped at the bar. */
	const char *code;
	enum drop drop;
	uint64_t addr;
	unsigned int size;
	char kind; /* 'r'ead, 'w'rite, 'l'ocked write, or a read like a 'n'il check */
};

static const struct example x86_examples[] = {
	{ "lock add [rbx+rcx*8+16], 1", "f0 48 83 44 cb 10 01 | 90", 0, R(BX) + R(CX) * 8 + 16, 8,
	  'l' },
	{ "mov eax, [rip+0x100]", "8b 05 00 01 00 00 | 90", 0, BIAS + START + 0x106, 4, 'r' },
	{ "mov [r13-8], r9w", "66 45 89 4d f8 | 90", 0, R(R13) - 8, 2, 'w' },
	{ "movups [rdi], xmm0", "0f 11 07 | 90", 0, R(DI), 16, 'w' },
	{ "vmovdqu [rdi], ymm0", "c5 fe 7f 07 | 90", 0, R(DI), 32, 'w' },
	{ "movsd [rdi], xmm1", "f2 0f 11 0f | 90", 0, R(DI), 8, 'w' },
	{ "setne [rdi]", "0f 95 07 | 90", 0, R(DI), 1, 'w' },
	{ "fstp [rdi]", "dd 1f | 90", 0, R(DI), 8, 'w' },
	{ "fld [rdi]", "dd 07 | 90", 0, R(DI), 8, 'r' },
	{ "test [rsi], 1", "f6 06 01 | 90", 0, R(SI), 1, 'r' },
	{ "test [rsi], al", "84 06 | 90", 0, R(SI), 1, 'n' },
	{ "cmp [rdx], eax", "39 02 | 90", 0, R(DX), 4, 'r' },
	{ "endbr64; lock xadd [rdi], rax", "f3 0f 1e fa f0 48 0f c1 07 | 90", 0, R(DI), 8, 'l' },

	{ "mov rax, [rdi]; inc rax; mov [rdi], rax", "48 8b 07 | 48 ff c0 48 89 07", 0, R(DI), 8,
	  'w' },
	{ "the same with inc rdi", "48 8b 07 | 48 ff c7 48 89 07", 0, R(DI), 8, 'r' },
	{ "the same with a branch", "48 8b 07 | 75 03 48 89 07 90", 0, R(DI), 8, 'r' },
	{ "mov eax, [x]; mov [x], eax", "8b 05 00 01 00 00 | 90 89 05 f9 00 00 00", 0,
	  BIAS + START + 0x106, 4, 'w' },

	{ "mov rax, [rax]", "48 8b 00 | 90", DROP_NO_ADDRESS },
	{ "movzx edi, [rdi]", "0f b6 3f | 90", DROP_NO_ADDRESS },
	{ "imul rdi, [rdi]", "48 0f af 3f | 90", DROP_NO_ADDRESS },
	{ "mul [rdx]", "48 f7 22 | 90", DROP_NO_ADDRESS },
	{ "xchg [rdi], rdi", "48 87 3f | 90", DROP_NO_ADDRESS },
	{ "lock cmpxchg [rax], rdx", "f0 48 0f b1 10 | 90", DROP_NO_ADDRESS },
	{ "mov rax, fs:[0x28]", "64 48 8b 04 25 28 00 00 00 | 90", DROP_NO_ADDRESS },
	{ "vmovdqu64 [rdi+64]{k1}, zmm0", "62 f1 fe 49 7f 47 01 | 90", DROP_NO_ADDRESS },
	{ "before vmaskmovps [rdi], ymm0, ymm1", "| c4 e2 7d 2e 0f", DROP_NO_ADDRESS },
	{ "lea rax, [rdi+8]", "48 8d 47 08 | 90", DROP_NO_ACCESS },
	{ "rep stosq", "f3 48 ab | 90", DROP_NO_ACCESS },
	{ "after call [rax]", "ff 10 | 90", DROP_NO_ACCESS },
	{ "inside an instruction", "48 | 8b 00", DROP_NO_CODE },

	{ "mov rax, rbx; mov rax, [rax+8]", "48 89 d8 48 8b 40 08 | 90", 0, R(BX) + 8, 8, 'r' },
	{ "the same, and then rbx changes", "48 89 d8 31 db 48 8b 40 08 | 90", DROP_NO_ADDRESS },
	{ "the same, and then rbx grows by 4", "48 89 d8 48 83 c3 04 48 8b 40 08 | 90", 0,
	  R(BX) + 4, 8, 'r' },
	{ "lea rax, [rip+0x100]; mov rax, [rax]", "48 8d 05 00 01 00 00 48 8b 00 | 90", 0,
	  BIAS + START + 0x107, 8, 'r' },
	{ "mov rax, rsi; shl rax, 4; add rax, rdi; mov rax, [rax]",
	  "48 89 f0 48 c1 e0 04 48 01 f8 48 8b 00 | 90", 0, R(SI) * 16 + R(DI), 8, 'r' },
	{ "mov rax, [rsp+8]; mov rax, [rax]", "48 8b 44 24 08 48 8b 00 | 90", 0, STACKED(1), 8,
	  'r' },
	{ "the same, with the slot overwritten", "48 8b 44 24 08 48 89 4c 24 08 48 8b 00 | 90",
	  DROP_NO_ADDRESS },
	{ "the same, beyond the sampled stack", "48 8b 44 24 78 48 8b 00 | 90", DROP_NO_ADDRESS },
	{ "movsxd rax, [rsp+16]; mov rax, [rdi+rax*8]", "48 63 44 24 10 48 8b 04 c7 | 90", 0,
	  R(DI) + STACKED(2) * 8, 8, 'r' },
	{ "an unoptimised leaf's argument, below the stack pointer",
	  "55 48 89 e5 48 89 7d f8 48 8b 45 f8 48 8b 00 | 90", 0, R(DI), 8, 'r' },
	{ "its p->n++",
	  "55 48 89 e5 48 89 7d f8 48 8b 45 f8 48 8b 00 | 48 8d 50 01 48 8b 45 f8 48 89 10", 0,
	  R(DI), 8, 'w' },
	{ "a copy from before a call, which keeps rbx", "48 89 dd e8 00 10 00 00 48 8b 6d 00 | 90",
	  0, R(BX), 8, 'r' },
	{ "but not rdi", "48 89 fd e8 00 10 00 00 48 8b 6d 00 | 90", DROP_NO_ADDRESS },
	{ "a copy that only one path makes", "74 03 48 89 d8 90 48 8b 00 | 90", DROP_NO_ADDRESS },
	{ "a copy that a loop leaves behind", "48 89 d8 90 48 8b 00 | 90 75 f9", DROP_NO_ADDRESS },

	{ "at a jump's target", "0f 11 07 | 90 75 fd", DROP_NO_ADDRESS },
	{ "at a loop's test", "eb 03 0f 11 07 | 90 75 fa", DROP_NO_ADDRESS },
	{ "with a jump table", "0f 11 07 | 90 ff 24 c5 00 10 00 00", DROP_NO_ADDRESS },
	{ "with jmp [rax]", "0f 11 07 | 90 ff 20", DROP_NO_ADDRESS },
	{ "with jmp [rip+0x100]", "0f 11 07 | 90 ff 25 00 01 00 00", 0, R(DI), 16, 'w' },
	{ "with unknown code later", "0f 11 07 | 90 06", DROP_NO_ADDRESS },
	{ "with a jump to rdx, which is elsewhere", "0f 11 07 | 90 ff e2", 0, R(DI), 16, 'w' },

	{ "before mov rax, [rax]", "90 | 48 8b 00", 0, R(AX), 8, 'r' },
	{ "between two accesses", "0f 11 07 | 48 8b 00", 0, R(DI), 16, 'w' },
	{ "between a local and an access", "48 8b 44 24 08 | 0f 11 07", 0, R(DI), 16, 'w' },
	{ "after a local", "48 8b 44 24 08 | 90", 0, R(SP) + 8, 8, 'r' },
};

static const struct example arm64_examples[] = {
	{ "ldr x1, [x0, #24]", "f9400c01 | d503201f", 0, R(0) + 24, 8, 'r' },
	{ "str w2, [x3, x4, lsl #2]", "b8247862 | d503201f", 0, R(3) + 4 * R(4), 4, 'w' },
	{ "ldrb w2, [x3, w4, sxtw]", "3864c862 | d503201f", 0, R(3) + R(4), 1, 'r' },
	{ "ldrsw x1, [x2]", "b9800041 | d503201f", 0, R(2), 4, 'r' },
	{ "str q0, [x29, #32]", "3d800ba0 | d503201f", 0, R(29) + 32, 16, 'w' },
	{ "stp x29, x30, [x5, #16]", "a90178bd | d503201f", 0, R(5) + 16, 16, 'w' },
	{ "after str x1, [x0, #-16]!", "f81f0c01 | d503201f", 0, R(0), 8, 'w' },
	{ "before str x1, [x0, #-16]!", "| f81f0c01", 0, R(0) - 16, 8, 'w' },
	{ "after str x1, [x0], #-16", "f81f0401 | d503201f", 0, R(0) + 16, 8, 'w' },
	{ "before str x1, [x0], #-16", "| f81f0401", 0, R(0), 8, 'w' },
	{ "ldaxr x1, [x2]", "c85ffc41 | d503201f", 0, R(2), 8, 'r' },
	{ "stlxr w0, x1, [x2]", "c800fc41 | d503201f", 0, R(2), 8, 'l' },
	{ "ldaddal x1, x2, [x3]", "f8e10062 | d503201f", 0, R(3), 8, 'l' },
	{ "casal w1, w2, [x3]", "88e1fc62 | d503201f", 0, R(3), 4, 'l' },
	{ "ldapr x1, [x2]", "f8bfc041 | d503201f", 0, R(2), 8, 'r' },
	{ "ldrsb x27, [x0]", "3980001b | d503201f", 0, R(0), 1, 'n' },
	{ "ldrsb x1, [x0]", "39800001 | d503201f", 0, R(0), 1, 'r' },

	{ "ldr x1, [x0]; add x1, x1, #1; str x1, [x0]", "f9400001 | 91000421 f9000001", 0, R(0), 8,
	  'w' },
	{ "the same with add x0, x0, #1", "f9400001 | 91000400 f9000001", 0, R(0), 8, 'r' },

	{ "ldr x0, [sp, #8]; ldr x0, [x0]", "f94007e0 f9400000 | d503201f", 0, STACKED(1), 8, 'r' },
	{ "add x0, x1, x2, lsl #3; ldr x0, [x0]", "8b020c20 f9400000 | d503201f", 0,
	  R(1) + 8 * R(2), 8, 'r' },
	{ "adrp x0, 0; add x0, x0, #16; ldr x0, [x0]", "90000000 91004000 f9400000 | d503201f", 0,
	  BIAS + START + 16, 8, 'r' },

	{ "ldr x0, [x0]", "f9400000 | d503201f", DROP_NO_ADDRESS },
	{ "ldp x1, x5, [x5]", "a94014a1 | d503201f", DROP_NO_ADDRESS },
	{ "ldadd x1, x3, [x3]", "f8210063 | d503201f", DROP_NO_ADDRESS },
	{ "st1 {v0.16b}, [x1], x2", "4c827020 | d503201f", DROP_NO_ADDRESS },
	{ "prfm pldl1keep, [x0]", "f9800000 | d503201f", DROP_NO_ACCESS },
	{ "at cbz's target", "b4000040 f9400c01 | d503201f", DROP_NO_ADDRESS },
	{ "at b.ne's target", "54000041 f9400c01 | d503201f", DROP_NO_ADDRESS },
	{ "at tbz's target", "36180040 f9400c01 | d503201f", DROP_NO_ADDRESS },
};

static size_t assemble(const char *text, uint8_t *code, struct stop *stop)
{
	size_t size = 0;

	for (char *end; *text; text = end + strspn(end, " ")) {
		uint32_t value = strtoul(text, &end, 16);

		if (*text == '|') {
			stop->address = START + size;
			end++;
		}
		for (long digits = end - text; digits >= 2; digits -= 2, value >>= 8)
			code[size++] = value;
	}
	return size;
}

static struct stop usual_stop(void)
{
	static const uint64_t stack[] = { STACKED(0), STACKED(1), STACKED(2) };
	struct stop stop = { .bias = BIAS,
			     .stack = (const uint8_t *)stack,
			     .stack_size = sizeof(stack) };

	for (int i = 0; i < MAX_REGISTERS; i++)
		stop.registers[i] = R(i);
	return stop;
}

static bool gives(const struct isa *isa, const struct example *e, struct stop stop)
{
	struct recovered access;
	struct decoder decoder;
	struct function function;
	uint8_t code[64];
	size_t size = assemble(e->code, code, &stop);
	bool right;

	if (decoder_open(&decoder, isa))
		return false;
	function = decode_function(&decoder, code, size, START);
	right = recover_access(&function, &stop, &access) == e->drop;
	if (right && !e->drop)
		right = access.addr == e->addr && access.operand->size == e->size &&
			access.writes == (e->kind == 'w' || e->kind == 'l') &&
			access.operand->like_nil_check == (e->kind == 'n') &&
			access.operand->locked == (e->kind == 'l');
	if (!right)
		fprintf(stderr, "# wrong for %s\n", e->name ?: e->code);
	function_free(&function);
	decoder_close(&decoder);
	return right;
}

TEST(x86_64)
{
	for (size_t i = 0; i < ARRAY_SIZE(x86_examples); i++)
		EXPECT_TRUE(gives(&isa_x86_64, &x86_examples[i], usual_stop()));
}

TEST(arm64)
{
	for (size_t i = 0; i < ARRAY_SIZE(arm64_examples); i++)
		EXPECT_TRUE(gives(&isa_arm64, &arm64_examples[i], usual_stop()));
}

TEST(a_register_that_points_here_may_have_been_jumped_to)
{
	const struct example example = { .code = "0f 11 07 | 90 ff e2", .drop = DROP_NO_ADDRESS };
	struct stop stop = usual_stop();

	stop.registers[DX] = BIAS + START + 3;
	EXPECT_TRUE(gives(&isa_x86_64, &example, stop));
}

TEST(a_loops_test_follows_its_body_unless_other_jumps_lead_there)
{
	static const char *const loops[] = { "eb 03 0f 11 07 | 90 75 fa",
					     "eb 03 0f 11 07 | 90 75 fa 75 fb",
					     "75 03 0f 11 07 | 90 75 fa", "eb 03 0f 11 07 | 90" };
	struct decoder decoder;

	ASSERT_EQ(0, decoder_open(&decoder, &isa_x86_64));
	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		struct stop stop = usual_stop();
		struct recovered access;
		uint8_t code[16];
		size_t size = assemble(loops[i], code, &stop);
		struct function f = decode_function(&decoder, code, size, START);

		EXPECT_EQ(i == 0, recover_in_loop(&f, &stop, &access));
		function_free(&f);
	}
	decoder_close(&decoder);
}

TEST(padding_may_part_a_loops_entry_from_its_body)
{
	static const struct {
		const struct isa *isa;
		const char *code;
	} loops[] = {
		{ &isa_x86_64, "eb 09 0f 1f 40 00 66 90 0f 11 07 | 90 75 fa" },
		{ &isa_arm64, "14000003 d503201f f9000020 | d503201f 54ffffc1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		struct stop stop = usual_stop();
		struct recovered access;
		struct decoder decoder;
		struct function f;
		uint8_t code[32];
		size_t size = assemble(loops[i].code, code, &stop);

		ASSERT_EQ(0, decoder_open(&decoder, loops[i].isa));
		f = decode_function(&decoder, code, size, START);
		EXPECT_TRUE(recover_in_loop(&f, &stop, &access));
		function_free(&f);
		decoder_close(&decoder);
	}
}

TEST(a_thread_stays_in_a_loop_once_seen_in_its_body_and_long_unseen_outside)
{
	enum {
		ENTRY = START,
		BODY = START + 2,
		FOOT = START + 7,
		BACK = START + 9,
		EXIT = START + 11
	};
	static const struct {
		uint64_t address;
		int times;
		bool stays;
	} steps[] = {
		{ FOOT, 100, false }, { BACK, 1, false }, { BODY, 1, true },   { FOOT, 1, true },
		{ BACK, 1, true },    { EXIT, 1, false }, { FOOT, 1, false },  { BODY, 99, false },
		{ FOOT, 30, false },  { FOOT, 1, true },  { ENTRY, 1, false }, { FOOT, 100, false },
	};
	struct stop stop = usual_stop();
	struct decoder decoder;
	struct stay stay = {};
	struct function f;
	uint8_t code[16];
	size_t size = assemble("eb 05 90 f0 48 ff 07 | 39 07 75 f7 c3", code, &stop);

	ASSERT_EQ(0, decoder_open(&decoder, &isa_x86_64));
	f = decode_function(&decoder, code, size, START);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		stop.address = steps[i].address;
		for (int turn = 0; turn < steps[i].times; turn++)
			EXPECT_EQ(steps[i].stays, stays_in_loop(&stay, &f, &stop));
	}
	function_free(&f);
	decoder_close(&decoder);
}

TEST(a_loop_with_a_quick_entry_and_test_needs_no_sample_in_its_body)
{
	static const char *const loops[] = { "eb 04 f0 48 ff 07 | 90 75 f9",
					     "8b 06 eb 04 f0 48 ff 07 | 90 75 f9" };
	struct decoder decoder;

	ASSERT_EQ(0, decoder_open(&decoder, &isa_x86_64));
	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		struct stop stop = usual_stop();
		struct stay stay = {};
		uint8_t code[16];
		size_t size = assemble(loops[i], code, &stop);
		struct function f = decode_function(&decoder, code, size, START);

		for (int turn = 1; turn < 100; turn++)
			EXPECT_EQ(i == 0 && turn >= 32, stays_in_loop(&stay, &f, &stop));
		function_free(&f);
	}
	decoder_close(&decoder);
}

TEST(a_global_pointer_is_believed_while_other_samples_agree_on_it)
{
	static const struct {
		uint64_t pointer;
		enum drop drop;
	} seen[] = { { 0x5000, DROP_NO_ADDRESS },
		     { 0x5000, DROP_NO_ADDRESS },
		     { 0x5000, DROP_NONE },
		     { 0x6000, DROP_NO_ADDRESS } };
	struct stop after = usual_stop(), between;
	struct constants constants;
	struct recovered access;
	struct decoder decoder;
	struct function f;
	uint8_t code[16];
	/* mov rax, [rip+0x100]; mov rax, [rax+8] */
	size_t size = assemble("48 8b 05 00 01 00 00 48 8b 40 08 | 90", code, &after);

	ASSERT_EQ(0, decoder_open(&decoder, &isa_x86_64));
	f = decode_function(&decoder, code, size, START);
	constants_init(&constants);
	after.constants = &constants;
	between = after;
	between.address = START + 7;
	between.tid = 2;
	EXPECT_EQ(DROP_NO_ADDRESS, recover_access(&f, &after, &access));
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		between.registers[AX] = seen[i].pointer;
		constants_observe(&f, &between);
		EXPECT_EQ(seen[i].drop, recover_access(&f, &after, &access));
		EXPECT_TRUE(seen[i].drop || access.addr == seen[i].pointer + 8);
	}
	pt_hash_free(&constants.wanted);
	function_free(&f);
	decoder_close(&decoder);
}

TEST(a_narrow_index_is_extended_and_a_tag_removed)
{
	const struct example example = { "", "3864c862 | d503201f", 0, R(3) - 2, 1, 'r' };
	struct stop stop = usual_stop();

	stop.registers[3] |= 0x5aULL << 56;
	stop.registers[4] = 0x12345678fffffffe;
	EXPECT_TRUE(gives(&isa_arm64, &example, stop));
}

TEST(random_code_decodes_within_its_bounds)
{
	const struct isa *isas[] = { &isa_x86_64, &isa_arm64 };
	unsigned int seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(isas); i++) {
		struct stop stop = usual_stop();
		struct decoder decoder;

		ASSERT_EQ(0, decoder_open(&decoder, isas[i]));
		for (int turn = 0; turn < 2000; turn++) {
			struct recovered access;
			struct function f;
			uint8_t code[32];

			for (size_t at = 0; at < sizeof(code); at++)
				code[at] = rand_r(&seed) >> 8;
			f = decode_function(&decoder, code, sizeof(code), START);
			for (size_t at = 0; at < f.count; at++) {
				stop.address = f.instructions[at].address;
				EXPECT_LE(stop.address + f.instructions[at].size,
					  START + sizeof(code));
				EXPECT_NE(DROP_NO_CODE, recover_access(&f, &stop, &access));
			}
			function_free(&f);
		}
		decoder_close(&decoder);
	}
}

TEST_HARNESS_MAIN
