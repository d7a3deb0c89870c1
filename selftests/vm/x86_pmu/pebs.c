// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel's precise samples. The registers are true. The emulator does not see
 * memory accesses, so each one is reported as an L1 hit at address 0.
 */
#include <string.h>

#include "model.h"

enum {
	GROUP_MEMORY = 1,
	GROUP_REGISTERS = 2,
	GROUP_XMM = 4
};
enum {
	XMM_WORDS = 32,
	MAX_WORDS = 4 + 4 + 18 + XMM_WORDS
};

#define L1_HIT 1
#define L1_LATENCY 5

struct debug_store {
	uint64_t branch_trace[4];
	uint64_t base, index, end, threshold;
	uint64_t reload[8 + 4];
};

/* Format 3. Returns the number of words. */
static size_t skylake_record(const struct pebs_sample *sample, const struct registers *registers,
			     uint64_t *words)
{
	static const int order[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };
	const uint64_t rest[] = {
		BIT(sample->status_bit), 0, L1_HIT, L1_LATENCY, registers->ip, 0, sample->time,
	};
	size_t nr = 0;

	words[nr++] = registers->flags;
	words[nr++] = registers->ip;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		words[nr++] = registers->general[order[i]];
	memcpy(words + nr, rest, sizeof(rest));
	return nr + ARRAY_SIZE(rest);
}

/* Format 4. */
static size_t adaptive_record(const struct pebs_sample *sample, const struct registers *registers,
			      uint64_t *words)
{
	uint64_t groups = sample->groups & (GROUP_MEMORY | GROUP_REGISTERS | GROUP_XMM);
	size_t nr = 1;

	words[nr++] = registers->ip;
	words[nr++] = BIT(sample->status_bit);
	words[nr++] = sample->time;
	if (groups & GROUP_MEMORY) {
		words[nr++] = 0;
		words[nr++] = L1_HIT;
		/* Golden Cove gives the instruction's latency and the cache's apart. */
		words[nr++] = L1_LATENCY * (model->offcore_event[0] == 0x2a ? BIT(32) + 1 : 1);
		words[nr++] = 0;
	}
	if (groups & GROUP_REGISTERS) {
		words[nr++] = registers->flags;
		words[nr++] = registers->ip;
		memcpy(words + nr, registers->general, sizeof(registers->general));
		nr += ARRAY_SIZE(registers->general);
	}
	if (groups & GROUP_XMM)
		nr += XMM_WORDS;
	words[0] = groups | nr * sizeof(*words) << 48;
	return nr;
}

bool pebs_record(int cpu, const struct pebs_sample *sample, uint64_t *reload)
{
	uint64_t words[MAX_WORDS] = { 0 };
	struct registers registers;
	struct debug_store store;
	size_t size;

	if (!machine->access(cpu, sample->debug_store, &store, sizeof(store), false))
		return false;
	machine->registers(cpu, &registers);
	size = sizeof(*words) *
	       (model->version >= 5 ? adaptive_record : skylake_record)(sample, &registers, words);
	if (store.index + size <= store.end &&
	    machine->access(cpu, store.index, words, size, true)) {
		store.index += size;
		machine->access(cpu, sample->debug_store, &store, sizeof(store), true);
	}
	/* What the counter ran past the overflow is kept, so that no event is lost. */
	*reload += store.reload[sample->status_bit < 32 ? sample->status_bit :
							  sample->status_bit - 32 + 8];
	*reload &= COUNTER_MASK;
	return store.index >= store.threshold;
}
