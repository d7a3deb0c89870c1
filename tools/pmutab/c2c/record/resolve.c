// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timer samples are decoded once the workload has ended, which keeps the recorder out
 * of its way. The result has ordinary memory samples, and needs no binary to be read.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/record/decode.h"
#include "c2c/record/record.h"
#include "symbols/object.h"

#define MAX_FUNCTION_SIZE (4 << 20)
#define ALL_UNKNOWN \
	(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(TLB, NA))

struct known_function {
	struct {
		uint64_t object, start;
	} key;
	struct function function;
	uint64_t size;
	uint64_t last_marked; /* the start of the function that last got its jumps */
	bool decoded, sampled;
};

/* The address that a thread was about to use when it was last sampled at an instruction. */
struct witness {
	struct {
		uint64_t tid, ip;
	} key;
	uint64_t addr;
};

struct known_thread {
	uint64_t key;
	struct stay stay;
};

struct resolver {
	struct reader reader;
	struct tasks tasks;
	struct objects objects;
	struct decoder decoder;
	struct table functions, witnesses, threads;
	struct writer writer;
	struct pt_strbuf body;
	struct resolution result;
};

/* The result moves at the next call. */
static struct known_function *decode_at(struct resolver *r, struct object *object, uint64_t address)
{
	struct known_function wanted = {}, *known;
	struct symbol bounds;
	const uint8_t *code;
	size_t size;

	if (!object->binary || !object_function_bounds(object, address, &bounds))
		return NULL;
	wanted.key.object = (uintptr_t)object;
	wanted.key.start = bounds.start;
	known = table_get(&r->functions, &wanted.key);
	if (known->decoded)
		return known;
	known->decoded = true;
	known->size = bounds.size;
	code = object_bytes(object, bounds.start, &size);
	if (code && bounds.size <= MAX_FUNCTION_SIZE)
		known->function =
			decode_function(&r->decoder, code, MIN(size, bounds.size), bounds.start);
	return known;
}

/* Code that the function jumps out to may jump back into the middle of it. */
static void mark_jumps_back(struct resolver *r, struct object *object, struct known_function self)
{
	for (size_t i = 0; i < self.function.count; i++) {
		uint64_t target = self.function.instructions[i].jump_target;
		struct known_function *other;

		if (!target || target - self.key.start < self.size)
			continue;
		other = decode_at(r, object, target);
		if (other && other->last_marked != self.key.start) {
			other->last_marked = self.key.start;
			mark_jumps_from(&self.function, &other->function);
		}
	}
}

static const struct function *function_at(struct resolver *r, const struct location *at)
{
	struct known_function *known = decode_at(r, at->object, at->address);

	if (known && !known->sampled) {
		known->sampled = true;
		mark_jumps_back(r, at->object, *known);
		known = decode_at(r, at->object, at->address);
	}
	return known ? &known->function : NULL;
}

static enum drop find_access(struct resolver *r, struct sample *s, struct recovered *access)
{
	struct image *image = tasks_image(&r->tasks, s->pid, s->ip, s->time);
	struct witness wanted = { .key.tid = s->tid }, *witness;
	struct known_thread *thread = table_get(&r->threads, &wanted.key.tid);
	const struct function *function = NULL;
	struct location at;
	struct stop stop;
	enum drop drop;
	bool stays;

	if (s->regs_abi == PERF_SAMPLE_REGS_ABI_64 &&
	    objects_locate(&r->objects, image_mapping(image, s->ip, s->time), s->ip, &at))
		function = function_at(r, &at);
	if (!function) {
		thread->stay = (struct stay){};
		return DROP_NO_CODE;
	}
	stop.address = at.address;
	stop.bias = s->ip - at.address;
	for (int i = 0; i < MAX_REGISTERS; i++)
		stop.registers[i] = take_u64(&s->regs);
	stays = stays_in_loop(&thread->stay, function, &stop);
	if (recover_in_loop(r->decoder.isa, function, &stop, access)) {
		/* Some CPUs take no sample just before an atomic update, so it has no witness. */
		if (stays && access->operand->locked)
			return DROP_NONE;
		wanted.key.ip = access->ip;
		witness = table_find(&r->witnesses, &wanted.key);
		if (witness && witness->addr == access->addr)
			return DROP_NONE;
	}
	drop = recover_access(r->decoder.isa, function, &stop, access);
	if (!drop && access->ip == s->ip) {
		wanted.key.ip = s->ip;
		witness = table_get(&r->witnesses, &wanted.key);
		witness->addr = access->addr;
	}
	return drop;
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
	table_free(&r->witnesses);
	table_free(&r->threads);
	pt_buf_free(&r->body);
	objects_free(&r->objects);
	decoder_close(&r->decoder);
	return err;
}

int resolve_timer_samples(int from, int to, const struct sampling *s, struct resolution *result)
{
	struct resolver r = {
		.functions = TABLE_OF(struct known_function),
		.witnesses = TABLE_OF(struct witness),
		.threads = TABLE_OF(struct known_thread),
	};
	int err = reader_open_fd(&r.reader, from) ?: tasks_read(&r.tasks, &r.reader);

	if (!err)
		err = rewrite(&r, to, s->events[0]);
	*result = r.result;
	tasks_free(&r.tasks);
	reader_close(&r.reader);
	return err;
}
