/* SPDX-License-Identifier: GPL-2.0-only */
/* A function's instructions: what memory each uses, what it computes, and where it leads. */
#ifndef C2C_CODE_DECODE_H
#define C2C_CODE_DECODE_H

#include <capstone.h>

#include "util/containers.h"

/* Registers are numbered by their place in a sample. */
#define MAX_REGISTERS 32
#define NO_REGISTER (-1)
#define UNSAMPLED_REGISTER (-2)
/* Places in the frame count from the stack pointer at the function's entry. */
#define NOT_IN_FRAME INT32_MIN

enum extension {
	EXTEND_NONE,
	EXTEND_UNSIGNED, /* from 32 bits */
	EXTEND_SIGNED,
};

/* The address is base + index * scale + displacement, before the instruction runs. */
struct operand {
	int64_t displacement;
	int32_t base_change; /* what the instruction then adds to its base */
	int32_t scale;
	int16_t base, index;
	uint16_t size;
	uint8_t extension;
	bool in_object; /* the displacement is an address in the file, to be relocated */
	bool writes, locked;
	bool exchanges; /* it swaps or compares and swaps, which is how locks are taken */
	bool like_nil_check; /* in Go, it reads a byte only to fault if the pointer is nil */
};

/* What an instruction does with its data registers. Whatever else it overwrites is unknown. */
enum effect {
	EFFECT_NONE,
	EFFECT_COMPUTE, /* the first gets the formula's value */
	EFFECT_LOAD,
	EFFECT_STORE,
	EFFECT_ADD_MEMORY,
	EFFECT_CHOOSE, /* the first gets the formula's base or its index */
};

struct instruction {
	uint64_t address;
	uint64_t jump_target, call_target; /* of a direct jump or call, or 0 */
	uint64_t loop_first, loop_last; /* of the loop whose test this is */
	struct operand memory, formula;
	uint32_t overwritten; /* a bit for each register; all of them if it is not known */
	uint32_t first_jumper, next_jumper; /* lists the jumps to an instruction, by index plus 1 */
	int32_t stack, frame; /* the places that the two pointers hold before it runs */
	int32_t slot; /* the place of its memory operand */
	int16_t data[2]; /* the second is for a pair */
	uint8_t effect;
	uint8_t result_extension;
	uint8_t size;
	bool accesses_memory, is_nop, calls;
	bool leaves; /* the next instruction does not run straight after this one */
	bool jumps_by_register, jumps_by_table;
	bool enters_loop; /* it jumps over a loop's body, to the test at its foot */
	bool is_loop_test; /* the target of such a jump */
	bool entered_quickly; /* neither that test nor the code before the jump waits for memory */
	bool is_target; /* of any other */
	bool entered_from_outside;
};

struct isa {
	cs_arch arch;
	cs_mode mode;
	uint16_t elf_machine;
	uint64_t sampled_registers; /* for perf_event_attr */
	int nr_registers;
	int stack_pointer, frame_pointer, first_argument, result;
	int goroutine; /* the register in which Go keeps the current one */
	uint32_t kept_by_calls;
	int call_pushes; /* bytes */
	const int8_t *from_dwarf; /* registers by DWARF's numbers, or NULL if they are the same */
	uint64_t address_mask;
	/* Decodes one instruction, and returns false if there is no telling its length. */
	bool (*decode)(csh capstone, cs_insn *scratch, const uint8_t *code, size_t size,
		       struct instruction *insn);
};

extern const struct isa isa_x86_64, isa_arm64;

struct decoder {
	const struct isa *isa;
	csh capstone;
	cs_insn *scratch;
};

struct function {
	const struct isa *isa;
	struct instruction *instructions;
	size_t count;
	int32_t *escapes; /* places in the frame whose address is taken */
	size_t nr_escapes;
	uint32_t first_table_jump; /* starts a list of the jumps with unknown targets */
	struct pt_hash values; /* what value_before() has worked out */
	bool targets_unknown;
	bool jumps_by_register;
	bool is_go; /* Go's calls keep no register, and may return results in any */
};

/* NULL where timer samples cannot be decoded. */
const struct isa *native_isa(void);
int decoder_open(struct decoder *d, const struct isa *isa);
void decoder_close(struct decoder *d);
struct function decode_function(struct decoder *d, const uint8_t *code, size_t size,
				uint64_t address);
void function_free(struct function *f);
/* Notes where @other, such as the cold part that a compiler split off, jumps into @f. */
void mark_jumps_from(struct function *f, const struct function *other);
/* The instruction that starts at this address, or NULL. */
struct instruction *instruction_at(const struct function *f, uint64_t address);

/* For an instruction set's decoder: @result becomes base + index * scale + displacement. */
void set_formula(struct instruction *insn, int result, int base, int index, int64_t scale,
		 int64_t displacement);
void set_choice(struct instruction *insn, int result, int first, int second);
/* Whether a mnemonic is one of, or starts with one of, a list of words. */
bool mnemonic_is(const char *mnemonic, const char *words);
bool mnemonic_starts(const char *mnemonic, const char *words);

#endif
