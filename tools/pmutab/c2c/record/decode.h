/* SPDX-License-Identifier: GPL-2.0-only */
/* Works out what memory a thread was using from its code and its sampled registers. */
#ifndef C2C_RECORD_DECODE_H
#define C2C_RECORD_DECODE_H

#include <capstone.h>
#include <string.h>

#include "perfdata/format.h"

/* Registers are numbered by their place in a sample. */
#define MAX_REGISTERS 32
#define NO_REGISTER (-1)
#define UNSAMPLED_REGISTER (-2)

enum extension {
	EXTEND_NONE,
	EXTEND_UNSIGNED, /* from 32 bits */
	EXTEND_SIGNED,
};

/* The address is base + index * scale + displacement, before the instruction runs. */
struct operand {
	int64_t displacement;
	int32_t base_change; /* what the instruction then adds to its base */
	int16_t base, index;
	uint16_t scale, size;
	uint8_t extension;
	bool in_object; /* the displacement is an address in the file, to be relocated */
	bool writes, locked;
};

struct instruction {
	uint64_t address;
	uint64_t jump_target; /* of a direct jump, or 0 */
	uint64_t loop_first, loop_last; /* of the loop whose test this is */
	struct operand memory;
	uint32_t overwritten; /* a bit for each register; all of them if it is not known */
	uint8_t size;
	bool accesses_memory, is_nop;
	bool leaves; /* the next instruction does not run straight after this one */
	bool jumps_by_register, jumps_by_table;
	bool enters_loop; /* it jumps over a loop's body, to the test at its foot */
	bool is_loop_test; /* the target of such a jump */
	bool is_target; /* of any other */
};

struct isa {
	cs_arch arch;
	cs_mode mode;
	uint64_t sampled_registers; /* for perf_event_attr */
	int stack_pointer;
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
	struct instruction *instructions;
	size_t count;
	bool targets_unknown;
	bool jumps_by_register;
};

/* Where a thread was. The bias turns an address in the file into one in the process. */
struct stop {
	uint64_t address, bias;
	uint64_t registers[MAX_REGISTERS];
};

struct recovered {
	uint64_t ip, addr;
	const struct operand *operand;
};

/* A thread's latest samples, which all lay in one loop. */
struct stay {
	uint64_t first, test, last; /* addresses in the process */
	unsigned int at_test;
	bool in_body;
};

/* NULL where timer samples cannot be decoded. */
const struct isa *native_isa(void);
int decoder_open(struct decoder *d, const struct isa *isa);
void decoder_close(struct decoder *d);
/* The caller frees the instructions. */
struct function decode_function(struct decoder *d, const uint8_t *code, size_t size,
				uint64_t address);
/* Notes where @other, such as the cold part that a compiler split off, jumps into @f. */
void mark_jumps_from(struct function *f, const struct function *other);
enum drop recover_access(const struct isa *isa, const struct function *function,
			 const struct stop *stop, struct recovered *access);
/*
 * For a thread at a loop's test, the access that ends the loop's body. The thread may
 * only be entering the loop, so the caller needs proof that it is not.
 */
bool recover_in_loop(const struct isa *isa, const struct function *function,
		     const struct stop *stop, struct recovered *access);
/* Takes each of a thread's samples, and tells whether they show it going round one loop. */
bool stays_in_loop(struct stay *stay, const struct function *function, const struct stop *stop);

/* Whether a mnemonic is one of, or starts with one of, a list of words. */
bool mnemonic_is(const char *mnemonic, const char *words);
bool mnemonic_starts(const char *mnemonic, const char *words);

#endif
