// SPDX-License-Identifier: GPL-2.0-only
/*
 * Timer samples are decoded once the workload has ended, which keeps the recorder out
 * of its way. The result has ordinary memory samples, and needs no binary to be read.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/code/functions.h"
#include "c2c/record/record.h"
#include "c2c/record/recover.h"
#include "c2c/recording.h"
#include "symbols/unwind.h"

#define ALL_UNKNOWN \
	(PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(TLB, NA))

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
	struct functions functions;
	struct unwinder unwinder;
	struct constants constants;
	struct pt_hash witnesses, threads;
	struct writer writer;
	struct pt_strbuf body;
	struct resolution result;
};

/* Gives the function that the thread was in, or NULL. */
static struct function *read_stop(struct resolver *r, const struct sample *s, struct stop *stop)
{
	struct image *image = tasks_image(&r->tasks, s->pid, s->ip, s->time);
	struct function *function = NULL;
	struct cursor regs = s->regs;
	struct location at;
	int count = 0;

	if (s->regs_abi == PERF_SAMPLE_REGS_ABI_64 &&
	    objects_locate(&r->objects, image_mapping(image, s->ip, s->time), s->ip, &at))
		function = function_at(&r->functions, &at);
	if (!function)
		return NULL;
	*stop = (struct stop){
		.address = at.address,
		.bias = s->ip - at.address,
		.stack = s->stack.at,
		.stack_size = s->stack.left,
		.space = image->space,
		.tid = s->tid,
		.constants = &r->constants,
	};
	for (uint64_t bits = r->reader.events->user_regs; bits; bits &= bits - 1) {
		uint64_t value = take_u64(&regs);

		if (bits & -bits & function->isa->sampled_registers)
			stop->registers[count++] = value;
	}
	return function;
}

static enum drop find_access(struct resolver *r, struct function *function, const struct stop *stop,
			     struct recovered *access)
{
	struct witness wanted = { .key.tid = stop->tid }, *witness;
	struct known_thread *thread = table_get(&r->threads, &wanted.key.tid);
	bool stays = stays_in_loop(&thread->stay, function, stop);
	enum drop drop;

	if (recover_in_loop(function, stop, access)) {
		/* Some CPUs take no sample just before an atomic update, so it has no witness. */
		if (stays && access->operand->locked)
			return DROP_NONE;
		wanted.key.ip = access->ip;
		witness = pt_hash_find(&r->witnesses, &wanted.key);
		if (witness && witness->addr == access->addr)
			return DROP_NONE;
	}
	drop = recover_access(function, stop, access);
	if (!drop && access->ip == stop->address + stop->bias) {
		wanted.key.ip = access->ip;
		witness = table_get(&r->witnesses, &wanted.key);
		witness->addr = access->addr;
	}
	return drop;
}

/* An update counts as a store: what matters is that the line was written. */
static uint64_t data_source(const struct recovered *access)
{
	if (!access->operand)
		return ALL_UNKNOWN | PERF_MEM_S(OP, NA) | PERF_MEM_S(LOCK, NA);
	return ALL_UNKNOWN | (access->writes ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD)) |
	       (access->operand->locked ? PERF_MEM_S(LOCK, LOCKED) : 0);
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

/* A mutex or an unoptimised atomic is used inside a library, and only its callers can name it. */
static void put_extras(struct resolver *r, const struct sample *s, const struct operand *operand,
		       uint64_t goroutine)
{
	struct pt_strbuf *body = &r->body;
	struct stack stack;
	size_t nr_callers;

	unwind(&r->unwinder, s, false, &stack);
	nr_callers = MIN(stack.count - 1, MAX_CALLERS);
	put_u32(body, sizeof(uint32_t) + (1 + nr_callers) * sizeof(uint64_t));
	put_u32(body, operand->size | TIMER_HAS_CALLERS |
			      (operand->exchanges ? TIMER_EXCHANGES : 0) |
			      (goroutine && operand->like_nil_check ? TIMER_NIL_CHECK : 0));
	put_u64(body, goroutine);
	for (size_t i = 1; i <= nr_callers; i++)
		put_u64(body, stack.addresses[i]);
}

static void rewrite_sample(struct resolver *r, uint16_t misc, const struct sample *s)
{
	struct pt_strbuf *body = &r->body;
	uint64_t tid = s->tid;
	struct recovered access;
	struct stop stop;
	struct function *function = read_stop(r, s, &stop);
	enum drop drop = function ? find_access(r, function, &stop, &access) : DROP_NO_CODE;

	if (!function)
		((struct known_thread *)table_get(&r->threads, &tid))->stay = (struct stay){};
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
	if (drop) {
		put_u32(body, sizeof(uint32_t));
		put_u32(body, drop << TIMER_DROP_SHIFT);
	} else {
		put_extras(r, s, access.operand,
			   function->is_go ? stop.registers[function->isa->goroutine] : 0);
	}
	put_u64(body, data_source(&access));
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

static void try_to_recover(struct function *function, const struct stop *stop)
{
	struct recovered access;

	recover_in_loop(function, stop, &access);
	recover_access(function, stop, &access);
}

static int visit_stops(struct resolver *r, void (*visit)(struct function *, const struct stop *))
{
	struct sample sample;
	struct stop stop;
	int ret;

	reader_rewind(&r->reader);
	while ((ret = reader_next_sample(&r->reader, &sample)) > 0) {
		struct function *function = read_stop(r, &sample, &stop);

		if (function)
			visit(function, &stop);
	}
	return ret;
}

/* One pass finds out which values are missed, and another looks for them. */
static int learn_constants(struct resolver *r)
{
	int err = visit_stops(r, try_to_recover);

	return err || !r->constants.wanted.count ? err : visit_stops(r, constants_observe);
}

static int rewrite(struct resolver *r, int to, struct written_event event,
		   const struct pt_strbuf *allocations)
{
	int err;

	event.attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_DATA_SRC;
	event.attr.sample_regs_user = 0;
	event.attr.sample_stack_user = 0;
	objects_init(&r->objects, &r->reader);
	r->objects.code_only = true;
	functions_init(&r->functions);
	unwinder_init(&r->unwinder, &r->objects, &r->tasks);
	constants_init(&r->constants);
	writer_start(&r->writer, to, &event, 1);
	r->writer.allocations = allocations;
	err = learn_constants(r) ?: rewrite_records(r);
	err = writer_finish(&r->writer) ?: err;

	pt_hash_free(&r->constants.wanted);
	pt_hash_free(&r->witnesses);
	pt_hash_free(&r->threads);
	pt_buf_free(&r->body);
	unwinder_free(&r->unwinder);
	functions_free(&r->functions);
	objects_free(&r->objects);
	return err;
}

int resolve_timer_samples(int from, int to, const struct sampling *s,
			  const struct pt_strbuf *allocations, struct resolution *result)
{
	struct resolver r = {
		.witnesses = PT_HASH_OF(struct witness),
		.threads = PT_HASH_OF(struct known_thread),
	};
	int err = reader_open_fd(&r.reader, from) ?: tasks_read(&r.tasks, &r.reader);

	if (!err)
		err = rewrite(&r, to, s->events[0], allocations);
	*result = r.result;
	tasks_free(&r.tasks);
	reader_close(&r.reader);
	return err;
}
