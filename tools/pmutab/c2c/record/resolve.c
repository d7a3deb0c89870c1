// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timer samples are decoded once the workload has ended, which keeps the recorder out
 * of its way. The result has ordinary memory samples, and needs no binary to be read.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/record/decode.h"
#include "c2c/record/record.h"
#include "c2c/symbols/object.h"

#define MAX_FUNCTION_SIZE (4 << 20)
/* Entering a loop takes an instant, so a thread found there this often in a row is going round. */
#define LOOPING_STREAK 3
#define ALL_UNKNOWN \
	(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(TLB, NA))

struct known_function {
	struct {
		uint64_t object, start;
	} key;
	struct function function;
	bool decoded;
};

/* A thread's latest samples, if they were all at one loop's test and gave one address. */
struct streak {
	uint64_t key; /* the thread */
	uint64_t ip, addr;
	uint64_t length;
};

struct resolver {
	struct reader reader;
	struct tasks tasks;
	struct objects objects;
	struct decoder decoder;
	struct table functions, streaks;
	struct writer writer;
	struct pt_strbuf body;
	struct resolution result;
};

static const struct function *function_at(struct resolver *r, const struct location *at)
{
	struct known_function wanted = {}, *known;
	struct symbol bounds;
	const uint8_t *code;
	size_t size;

	if (!at->object->binary || !object_function_bounds(at->object, at->address, &bounds))
		return NULL;
	wanted.key.object = (uintptr_t)at->object;
	wanted.key.start = bounds.start;
	known = table_get(&r->functions, &wanted.key);
	if (known->decoded)
		return &known->function;
	known->decoded = true;
	code = object_bytes(at->object, bounds.start, &size);
	if (code && bounds.size <= MAX_FUNCTION_SIZE)
		known->function =
			decode_function(&r->decoder, code, MIN(size, bounds.size), bounds.start);
	return &known->function;
}

static enum drop find_access(struct resolver *r, struct sample *s, struct recovered *access)
{
	struct image *image = tasks_image(&r->tasks, s->pid, s->ip, s->time);
	struct streak *streak = table_get(&r->streaks, &(uint64_t){ s->tid });
	uint64_t length_so_far = streak->length;
	const struct function *function;
	struct location at;
	struct stop stop;

	streak->length = 0;
	if (s->regs_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !objects_locate(&r->objects, image_mapping(image, s->ip, s->time), s->ip, &at))
		return DROP_NO_CODE;
	function = function_at(r, &at);
	if (!function)
		return DROP_NO_CODE;
	stop.address = at.address;
	stop.bias = s->ip - at.address;
	for (int i = 0; i < MAX_REGISTERS; i++)
		stop.registers[i] = take_u64(&s->regs);
	if (recover_in_loop(r->decoder.isa, function, &stop, access)) {
		bool same = streak->ip == access->ip && streak->addr == access->addr;

		*streak = (struct streak){ s->tid, access->ip, access->addr,
					   same ? length_so_far + 1 : 1 };
	}
	if (streak->length >= LOOPING_STREAK)
		return DROP_NONE;
	return recover_access(r->decoder.isa, function, &stop, access);
}

/* An update counts as a store: what matters is that the line was written. */
static uint64_t data_source(const struct operand *operand)
{
	if (!operand)
		return ALL_UNKNOWN | PERF_MEM_S(OP, NA) | PERF_MEM_S(LOCK, NA);
	return ALL_UNKNOWN | (operand->writes ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD)) |
	       (operand->locked ? PERF_MEM_S(LOCK, LOCKED) : 0);
}

/* The innermost frame moves to the access too. */
static void put_chain(struct pt_strbuf *body, const struct sample *s, uint64_t ip)
{
	struct cursor chain = s->chain;

	put_u64(body, chain.left / 8);
	while (chain.left) {
		uint64_t frame = take_u64(&chain);

		put_u64(body, frame == s->ip ? ip : frame);
	}
}

static void rewrite_sample(struct resolver *r, uint16_t misc, struct sample *s)
{
	struct recovered access;
	enum drop drop = find_access(r, s, &access);
	struct pt_strbuf *body = &r->body;

	if (drop)
		access = (struct recovered){ .ip = s->ip };
	r->result.samples++;
	r->result.dropped += drop != DROP_NONE;

	body->len = 0;
	put_u64(body, s->id);
	put_u64(body, access.ip);
	put_u32(body, s->pid);
	put_u32(body, s->tid);
	put_u64(body, s->time);
	put_u64(body, access.addr);
	put_u32(body, s->cpu);
	put_u32(body, 0);
	put_u64(body, s->period);
	if (r->writer.events->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		put_chain(body, s, access.ip);
	put_u32(body, sizeof(uint32_t));
	put_u32(body, drop ? drop << TIMER_DROP_SHIFT : access.operand->size);
	put_u64(body, data_source(access.operand));
	writer_add_record(&r->writer, PERF_RECORD_SAMPLE, misc,
			  must(body->failed ? NULL : body->data), body->len);
}

static int rewrite_records(struct resolver *r)
{
	struct record record;
	struct sample sample;
	int ret;

	reader_rewind(&r->reader);
	while ((ret = reader_next(&r->reader, &record)) > 0) {
		if (record.type != PERF_RECORD_SAMPLE) {
			writer_add_record(&r->writer, record.type, record.misc, record.body.at,
					  record.body.left);
			continue;
		}
		ret = reader_parse_sample(&r->reader, &record, &sample);
		if (ret < 0)
			break;
		rewrite_sample(r, record.misc, &sample);
	}
	return ret;
}

static int rewrite(struct resolver *r, int to, struct written_event event)
{
	int err = decoder_open(&r->decoder, native_isa());

	if (err)
		return err;
	event.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
	event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC;
	event.attr.sample_regs_user = 0;
	objects_init(&r->objects, &r->reader);
	writer_start(&r->writer, to, &event, 1);
	err = rewrite_records(r);
	err = writer_finish(&r->writer) ?: err;

	for (size_t i = 0; i < r->functions.count; i++)
		free(((struct known_function *)table_at(&r->functions, i))->function.instructions);
	table_free(&r->functions);
	table_free(&r->streaks);
	pt_buf_free(&r->body);
	objects_free(&r->objects);
	decoder_close(&r->decoder);
	return err;
}

int resolve_timer_samples(int from, int to, const struct sampling *s, struct resolution *result)
{
	struct resolver r = {
		.functions = TABLE_OF(struct known_function),
		.streaks = TABLE_OF(struct streak),
	};
	int err = reader_open_fd(&r.reader, from) ?: tasks_read(&r.tasks, &r.reader);

	if (!err)
		err = rewrite(&r, to, s->events[0]);
	*result = r.result;
	tasks_free(&r.tasks);
	reader_close(&r.reader);
	return err;
}
