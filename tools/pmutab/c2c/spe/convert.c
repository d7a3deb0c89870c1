// SPDX-License-Identifier: GPL-2.0-only
/*
 * An operation in a trace has a CPU and a time but mostly no thread, so a first pass notes which
 * thread each CPU switched to, and when.
 */
#include <stdlib.h>
#include <unistd.h>

#include "c2c/spe/spe.h"

#define MAX_CHUNK_SIZE (1 << 30)
#define SAMPLE_ID 1
#define SAMPLE_FIELDS                                                                     \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |   \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_PHYS_ADDR)

/* From this time on, the CPU ran this thread. */
struct turn {
	uint64_t time;
	uint32_t cpu, tid;
};

struct thread_process {
	uint64_t key;
	uint32_t pid;
};

struct trailer {
	uint32_t pid, tid, cpu;
	uint64_t time;
};

struct converter {
	struct reader *reader;
	struct writer writer;
	struct pt_strbuf body;
	struct turn *turns;
	size_t nr_turns;
	struct pt_hash processes;
	uint64_t shift, multiplier, zero, first_ticks, ticks_mask;
	uint64_t midr, samples;
};

/* Takes the trailer off the record. */
static struct trailer take_trailer(const struct reader *r, struct record *record)
{
	struct cursor c = record->body;
	struct trailer t = { .cpu = UNKNOWN_CPU, .time = reader_record_time(r, record) };
	uint64_t type;

	if (c.left == record->body.left)
		return t;
	type = r->layouts[reader_event_index(r, trailer_event_id(r->layouts, c))].sample_type;
	take(&c, record->body.left);
	if (type & PERF_SAMPLE_TID) {
		t.pid = take_u32(&c);
		t.tid = take_u32(&c);
	}
	take_array(&c,
		   __builtin_popcountll(
			   type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
		   sizeof(uint64_t));
	if (type & PERF_SAMPLE_CPU)
		t.cpu = take_u32(&c);
	return t;
}

static void note_thread(struct converter *c, uint32_t pid, uint64_t tid)
{
	((struct thread_process *)table_get(&c->processes, &tid))->pid = pid;
}

static void read_clock(struct converter *c, struct cursor body)
{
	const uint8_t *flags;

	c->shift = take_u64(&body) % 64;
	c->multiplier = take_u64(&body);
	c->zero = take_u64(&body);
	c->first_ticks = take_u64(&body);
	c->ticks_mask = take_u64(&body);
	/* The second says that the counter has fewer than 64 bits. */
	flags = take(&body, 2);
	if (!flags || !flags[1])
		c->ticks_mask = UINT64_MAX;
}

static uint64_t time_of(const struct converter *c, uint64_t ticks)
{
	if (!ticks || !c->multiplier)
		return UNKNOWN_TIME;
	ticks = c->first_ticks + ((ticks - c->first_ticks) & c->ticks_mask);
	return c->zero + (ticks >> c->shift) * c->multiplier +
	       ((ticks & ((1ULL << c->shift) - 1)) * c->multiplier >> c->shift);
}

static int survey_record(struct converter *c, struct record *record)
{
	bool starts = record->type == PERF_RECORD_ITRACE_START;
	bool switches_in = (record->type == PERF_RECORD_SWITCH ||
			    record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
			   !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	struct trailer t;

	if (record->type == RECORD_TIME_CONV)
		read_clock(c, record->body);
	if (!starts && !switches_in && record->type != PERF_RECORD_COMM)
		return 0;
	t = take_trailer(c->reader, record);
	if (!switches_in) {
		t.pid = take_u32(&record->body);
		t.tid = take_u32(&record->body);
	}
	note_thread(c, t.pid, t.tid);
	if (starts || switches_in)
		*APPEND(c->turns, c->nr_turns) = (struct turn){ t.time, t.cpu, t.tid };
	return 0;
}

static int compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->time, b->time);
}

static uint32_t thread_on(const struct converter *c, uint32_t cpu, uint64_t time)
{
	const struct turn wanted = { time, cpu };
	size_t low = 0, high = c->nr_turns;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_turns(&c->turns[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && c->turns[low - 1].cpu == cpu ? c->turns[low - 1].tid : NO_CONTEXT;
}

static void add_record(struct converter *c, uint32_t type, uint16_t misc)
{
	writer_add_record(&c->writer, type, misc, must(c->body.failed ? NULL : c->body.data),
			  c->body.len);
	c->body.len = 0;
}

static void add_sample(struct converter *c, const struct spe_operation *op, uint32_t cpu,
		       uint64_t tid)
{
	uint64_t time = time_of(c, op->ticks);
	const struct thread_process *thread;
	struct pt_strbuf *body = &c->body;

	if (op->context != NO_CONTEXT)
		tid = op->context;
	else if (cpu != UNKNOWN_CPU && time != UNKNOWN_TIME)
		tid = thread_on(c, cpu, time);
	thread = pt_hash_find(&c->processes, &tid);
	put_u64(body, SAMPLE_ID);
	put_u64(body, op->ip);
	put_u32(body, thread ? thread->pid : tid);
	put_u32(body, tid);
	put_u64(body, time);
	/* An unknown thread would seem to share the data of whichever it really is. */
	put_u64(body, tid == NO_CONTEXT ? 0 : op->addr);
	put_u32(body, cpu);
	put_u32(body, 0);
	put_u64(body, op->latency);
	put_u64(body, spe_data_source(op, c->midr));
	put_u64(body, op->phys_addr);
	add_record(c, PERF_RECORD_SAMPLE,
		   op->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	c->samples++;
}

static int convert_chunk(struct converter *c, struct cursor header)
{
	struct file_section payload = c->reader->stream.payload;
	struct spe_operation op;
	uint32_t tid, cpu;
	uint8_t *bytes;
	size_t at = 0;
	ssize_t got;

	if (payload.size > MAX_CHUNK_SIZE)
		return pt_fail(-E2BIG, "a piece of its trace is larger than 1 GiB");
	take(&header, 3 * sizeof(uint64_t) + sizeof(uint32_t)); /* size, offset, reference, index */
	tid = take_u32(&header);
	cpu = take_u32(&header);
	bytes = zalloc(payload.size, 1);
	got = pread(c->reader->stream.fd, bytes, payload.size, (off_t)payload.offset);
	while (got > 0 && spe_next_operation(bytes, got, &at, &op))
		if (op.is_access)
			add_sample(c, &op, cpu, tid);
	free(bytes);
	return got < 0 ? pt_fail_errno("cannot read") : 0;
}

static int convert_record(struct converter *c, struct record *record)
{
	struct trailer t;

	switch (record->type) {
	case RECORD_AUXTRACE:
		return convert_chunk(c, record->body);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
		t = take_trailer(c->reader, record);
		if (record->body.left > MAX_RECORD_SIZE / 2)
			return pt_fail(-EBADMSG, "corrupt: a mapping or thread record is too long");
		pt_buf_add(&c->body, (const char *)record->body.at, record->body.left);
		put_u32(&c->body, t.pid);
		put_u32(&c->body, t.tid);
		put_u64(&c->body, t.time);
		put_u32(&c->body, t.cpu);
		put_u32(&c->body, 0);
		put_u64(&c->body, SAMPLE_ID);
		add_record(c, record->type, record->misc);
		return 0;
	default:
		return 0;
	}
}

static int visit_records(struct converter *c, int (*visit)(struct converter *, struct record *))
{
	struct record record;
	int ret;

	reader_rewind(c->reader);
	while ((ret = reader_next(c->reader, &record)) > 0 && !(ret = visit(c, &record)))
		;
	return ret;
}

int spe_convert(struct reader *from, int to, uint64_t midr, const struct pt_strbuf *allocations,
		uint64_t *samples)
{
	struct converter c = { from, .processes = PT_HASH_OF(struct thread_process), .midr = midr };
	uint64_t id = SAMPLE_ID;
	struct written_event event = {
		.attr = { .type = PERF_TYPE_RAW,
			  .size = sizeof(event.attr),
			  .sample_period = 1,
			  .sample_type = SAMPLE_FIELDS,
			  .sample_id_all = 1 },
		.name = "arm_spe/memory/",
		.ids = &id,
		.nr_ids = 1,
	};
	int err, finished;

	if (from->swap)
		return pt_fail(-ENOTSUP,
			       "its Arm SPE trace is from a machine of the other byte order");
	err = visit_records(&c, survey_record);
	if (!err) {
		sort(c.turns, c.nr_turns, sizeof(*c.turns), compare_turns);
		writer_start(&c.writer, to, &event, 1);
		c.writer.allocations = allocations;
		err = visit_records(&c, convert_record);
		finished = writer_finish(&c.writer);
		err = err ?: finished;
	}
	*samples = c.samples;
	pt_buf_free(&c.body);
	pt_hash_free(&c.processes);
	free(c.turns);
	return err;
}

int spe_reopen(struct reader *reader)
{
	uint64_t midr = strtoull(reader->machine.cpuid ?: "", NULL, 16), samples;
	int fd = open_scratch_file(), err;
	struct reader old = *reader;
	struct machine ours;

	if (fd < 0)
		return fd;
	err = spe_convert(&old, fd, midr, NULL, &samples);
	if (err) {
		*reader = old;
		close(fd);
		return err;
	}
	err = reader_open_fd(reader, fd);
	close(fd);
	/* The new file describes this machine and this moment, and the trace is of neither. */
	ours = reader->machine;
	reader->machine = old.machine;
	reader->written = old.written;
	reader->truncated = old.truncated;
	reader->has_spe_trace = true;
	old.machine = ours;
	reader_close(&old);
	return err;
}
