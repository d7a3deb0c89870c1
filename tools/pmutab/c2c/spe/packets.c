// SPDX-License-Identifier: GPL-2.0-only
/* The format is in the Arm Architecture Reference Manual, under "Statistical Profiling". */
#include "c2c/spe/spe.h"

#define HEADER_END 0x01
#define FIRST_WITH_PAYLOAD 0x40
#define HEADER_TIMESTAMP 0x71
#define IS_EXTENSION(header) (((header)&0xfc) == 0x20)
#define IS_EVENTS(header) (((header)&0xcf) == 0x42)
#define IS_SOURCE(header) (((header)&0xcf) == 0x43)
#define IS_CONTEXT(header) (((header)&0xfc) == 0x64)
#define IS_ADDRESS(header) (((header)&0xf8) == 0xb0)
#define IS_COUNTER(header) (((header)&0xf8) == 0x98)
#define HEADER_LOAD_OR_STORE 0x49

#define ADDRESS_BITS (UINT64_MAX >> 8)
#define MAKER_ARM 0x41
#define MAKER_NVIDIA 0x4e

enum address_index {
	ADDRESS_OF_INSTRUCTION,
	ADDRESS_OF_DATA = 2,
	ADDRESS_PHYSICAL,
};

enum event {
	EVENT_L1_ACCESS = 1 << 2,
	EVENT_L1_REFILL = 1 << 3,
	EVENT_LLC_ACCESS = 1 << 8,
	EVENT_LLC_MISS = 1 << 9,
	EVENT_REMOTE = 1 << 10,
};

#define HIT(level, number) \
	(PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, number))
#define NO_LEVEL (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))
#define FROM_PEER PERF_MEM_S(SNOOPX, PEER)

/* Where a load was found, by the numbers that Arm's own cores use. */
static const uint64_t arm_sources[] = {
	[0x0] = HIT(L1, L1) | PERF_MEM_S(SNOOP, NONE),
	[0x8] = HIT(L2, L2) | PERF_MEM_S(SNOOP, NONE),
	[0x9] = HIT(L2, L2) | FROM_PEER, /* another core */
	[0xa] = HIT(L3, L3) | FROM_PEER, /* this cluster */
	[0xb] = HIT(L3, L3) | PERF_MEM_S(SNOOP, HIT), /* the system's cache */
	[0xc] = HIT(L3, L3) | FROM_PEER, /* another cluster */
	[0xd] = NO_LEVEL | PERF_MEM_S(REMOTE, REMOTE) | FROM_PEER,
	[0xe] = HIT(LOC_RAM, RAM) | PERF_MEM_S(SNOOP, NONE),
};

static void take_address(struct spe_operation *op, unsigned int index, uint64_t payload)
{
	/* The top byte holds a privilege level or a tag. Bit 55 says which half the address is in. */
	uint64_t address = payload >> 55 & 1 ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;

	if (index == ADDRESS_OF_INSTRUCTION) {
		op->ip = address;
		op->in_kernel = payload >> 61 & 3;
	} else if (index == ADDRESS_OF_DATA) {
		op->addr = address;
	} else if (index == ADDRESS_PHYSICAL) {
		op->phys_addr = payload & ADDRESS_BITS;
	}
}

static void take_packet(struct spe_operation *op, uint8_t header, unsigned int index,
			uint64_t payload)
{
	if (IS_ADDRESS(header)) {
		take_address(op, index, payload);
	} else if (IS_COUNTER(header) && !index) {
		op->latency = payload;
	} else if (IS_EVENTS(header)) {
		op->events = payload;
	} else if (IS_SOURCE(header)) {
		op->source = payload;
		op->has_source = true;
	} else if (IS_CONTEXT(header)) {
		op->context = payload;
	} else if (header == HEADER_LOAD_OR_STORE) {
		op->is_access = true;
		op->is_store = payload & 1;
		op->is_atomic = (payload & 0xe6) == 0x06;
	}
}

/* A header's two size bits hold for packets that are not known here too, so those are skipped. */
bool spe_next_operation(const uint8_t *bytes, size_t size, size_t *at, struct spe_operation *op)
{
	*op = (struct spe_operation){ .context = NO_CONTEXT };
	while (*at < size) {
		uint8_t header = bytes[(*at)++];
		unsigned int index = 0, length;
		uint64_t payload = 0;

		if (header == HEADER_END)
			return true;
		if (IS_EXTENSION(header) && *at < size) {
			/* With a second byte of 0 it asks for alignment, and padding follows. */
			index = (header & 3) << 3;
			header = bytes[(*at)++];
		}
		if (header < FIRST_WITH_PAYLOAD)
			continue;
		length = 1U << (header >> 4 & 3);
		if (size - *at < length)
			break;
		for (unsigned int i = 0; i < length; i++)
			payload |= (uint64_t)bytes[(*at)++] << 8 * i;
		if (header == HEADER_TIMESTAMP) {
			op->ticks = payload;
			return true;
		}
		take_packet(op, header, index | (header & 7), payload);
	}
	return false;
}

/* Other makers number their sources differently, but the events are the same for all. */
static uint64_t source_from_events(uint64_t events)
{
	uint64_t source = events & EVENT_REMOTE ? PERF_MEM_S(REMOTE, REMOTE) : 0;

	if (events & (EVENT_LLC_ACCESS | EVENT_LLC_MISS))
		return source | PERF_MEM_S(LVL, L3) |
		       (events & EVENT_LLC_MISS ? PERF_MEM_S(LVL, MISS) : PERF_MEM_S(LVL, HIT));
	if (events & (EVENT_L1_ACCESS | EVENT_L1_REFILL))
		return source | PERF_MEM_S(LVL, L1) |
		       (events & EVENT_L1_REFILL ? PERF_MEM_S(LVL, MISS) : PERF_MEM_S(LVL, HIT));
	return source | NO_LEVEL;
}

uint64_t spe_data_source(const struct spe_operation *op, uint64_t midr)
{
	unsigned int maker = midr >> 24 & 0xff;
	uint64_t source = op->is_atomic ? PERF_MEM_S(LOCK, LOCKED) : 0;

	source |= op->is_store ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD);
	if (maker != MAKER_ARM && maker != MAKER_NVIDIA)
		return source | source_from_events(op->events);
	if (op->is_store)
		return source | NO_LEVEL | PERF_MEM_S(SNOOP, NA);
	if (op->has_source && op->source < ARRAY_SIZE(arm_sources) && arm_sources[op->source])
		return source | arm_sources[op->source];
	return source | source_from_events(op->events);
}
