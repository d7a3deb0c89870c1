// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/format.h"
#include "perfdata/sample.h"

#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRAILER \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER)
#define VARIABLE_PARTS                                                                           \
	(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* The bytes taken by one word for each bit. */
static size_t words(uint64_t bits)
{
	return sizeof(uint64_t) * __builtin_popcountll(bits);
}

static void skip_read_values(struct cursor *c, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? take_u64(c) : 1;

	take(c, words(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
	take_array(c, count, 8 + words(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void skip_branches(struct cursor *c, uint64_t branch_type)
{
	uint64_t count = take_u64(c);

	take(c, words(branch_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	take_array(c, count,
		   sizeof(struct perf_branch_entry) + words(branch_type & BRANCH_COUNTERS));
}

static struct cursor take_words(struct cursor *c, uint64_t count)
{
	return take_cursor(c, count > MAX_RECORD_SIZE ? UINT64_MAX : count * 8);
}

static uint32_t take_regs(struct cursor *c, uint32_t count, struct cursor *regs)
{
	uint64_t abi = take_u64(c);

	*regs = take_words(c, abi ? count : 0);
	if (abi & REGS_ABI_SIMD) {
		uint64_t vectors = take_u64(c), vector_words = take_u64(c);
		uint64_t predicates = take_u64(c), predicate_words = take_u64(c);

		take_words(c, vectors * vector_words + predicates * predicate_words);
	}
	return abi & ~REGS_ABI_SIMD;
}

static struct cursor take_variable_parts(const struct layout *layout, struct cursor c,
					 struct sample *s)
{
	uint64_t type = layout->sample_type;

	if (type & PERF_SAMPLE_READ) {
		s->counts = c;
		skip_read_values(&c, layout->read_format);
	}
	if (type & PERF_SAMPLE_CALLCHAIN)
		s->chain = take_words(&c, take_u64(&c));
	if (type & PERF_SAMPLE_RAW)
		s->raw = take_cursor(&c, take_u32(&c));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&c, layout->branch_type);
	if (type & PERF_SAMPLE_REGS_USER)
		s->regs_abi = take_regs(&c, layout->nr_user_regs, &s->regs);
	if (type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = take_u64(&c);

		s->stack = take_cursor(&c, size);
		if (size) {
			uint64_t filled = take_u64(&c);

			if (filled < s->stack.left)
				s->stack.left = filled;
		}
	}
	return c;
}

static struct cursor skip_regs(struct cursor c, uint32_t count)
{
	struct cursor regs;

	take_regs(&c, count, &regs);
	return c;
}

static inline uint64_t take_if(struct cursor *c, uint64_t present, uint64_t otherwise)
{
	return present ? take_u64(c) : otherwise;
}

/* The helpers take the cursor by value so that here it can stay in registers. */
bool sample_parse(const struct layout *layout, const struct cursor *body, struct sample *s)
{
	uint64_t type = layout->sample_type;
	struct cursor c = { body->at, body->left, body->swap, false };

	s->id = take_if(&c, type & PERF_SAMPLE_IDENTIFIER, 0);
	s->ip = take_if(&c, type & PERF_SAMPLE_IP, 0);
	s->pid = type & PERF_SAMPLE_TID ? take_u32(&c) : 0;
	s->tid = type & PERF_SAMPLE_TID ? take_u32(&c) : 0;
	s->time = take_if(&c, type & PERF_SAMPLE_TIME, UNKNOWN_TIME);
	s->addr = take_if(&c, type & PERF_SAMPLE_ADDR, 0);
	s->id = take_if(&c, type & PERF_SAMPLE_ID, s->id);
	take_if(&c, type & PERF_SAMPLE_STREAM_ID, 0);
	s->cpu = UNKNOWN_CPU;
	if (type & PERF_SAMPLE_CPU) {
		s->cpu = take_u32(&c);
		take_u32(&c);
	}
	s->period = take_if(&c, type & PERF_SAMPLE_PERIOD, 0);

	s->chain = (struct cursor){};
	s->raw = (struct cursor){};
	s->regs = (struct cursor){};
	s->counts = (struct cursor){};
	s->stack = (struct cursor){};
	s->regs_abi = PERF_SAMPLE_REGS_ABI_NONE;
	if (type & VARIABLE_PARTS)
		c = take_variable_parts(layout, c, s);

	s->weight = take_if(&c, type & PERF_SAMPLE_WEIGHT_TYPE, 0);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		s->weight &= UINT32_MAX;
	s->data_src = take_if(&c, type & PERF_SAMPLE_DATA_SRC, 0);
	take_if(&c, type & PERF_SAMPLE_TRANSACTION, 0);
	if (type & PERF_SAMPLE_REGS_INTR)
		c = skip_regs(c, layout->nr_intr_regs);
	s->phys_addr = take_if(&c, type & PERF_SAMPLE_PHYS_ADDR, 0);
	return !c.overrun;
}

uint64_t sample_event_id(const struct layout *layout, struct cursor body)
{
	if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
		return take_u64(&body);
	take(&body, words(layout->sample_type & BEFORE_ID));
	return take_if(&body, layout->sample_type & PERF_SAMPLE_ID, 0);
}

uint64_t trailer_event_id(const struct layout *layout, struct cursor body)
{
	uint64_t type = layout->sample_id_all ? layout->sample_type : 0;
	size_t from_end = 8 + (type & PERF_SAMPLE_IDENTIFIER ? 0 : words(type & AFTER_ID));

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || from_end > body.left)
		return 0;
	take(&body, body.left - from_end);
	return take_u64(&body);
}

uint64_t trailer_remove(const struct layout *layout, struct cursor *body)
{
	uint64_t type = layout->sample_id_all ? layout->sample_type : 0;
	size_t size = words(type & TRAILER);
	struct cursor trailer = *body;

	if (size > body->left)
		return 0;
	*body = take_cursor(&trailer, body->left - size);
	take_if(&trailer, type & PERF_SAMPLE_TID, 0);
	return take_if(&trailer, type & PERF_SAMPLE_TIME, 0);
}
