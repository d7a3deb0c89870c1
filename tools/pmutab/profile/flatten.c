// SPDX-License-Identifier: GPL-2.0-only
/*
 * A saved recording is unwound at once. It becomes about 50 times smaller, holds none of the
 * program's memory, and reads quickly anywhere, as one that was made with frame pointers does.
 */
#include "profile/profile.h"

static void put_frames(struct pt_strbuf *body, uint64_t context, const uint64_t *addresses,
		       size_t count)
{
	if (!count)
		return;
	put_u64(body, context);
	pt_buf_add(body, (const char *)addresses, count * sizeof(*addresses));
}

static void put_sample(struct pt_strbuf *body, uint64_t fields, const struct sample *s,
		       const struct stack *stack)
{
	size_t nr_user = stack->count - stack->nr_kernel;

	put_u64(body, s->id);
	put_u64(body, s->ip);
	put_u32(body, s->pid);
	put_u32(body, s->tid);
	put_u64(body, s->time);
	put_u32(body, s->cpu);
	put_u32(body, 0);
	if (fields & PERF_SAMPLE_PERIOD)
		put_u64(body, s->period);
	put_u64(body, stack->count + !!stack->nr_kernel + !!nr_user);
	put_frames(body, PERF_CONTEXT_KERNEL, stack->addresses, stack->nr_kernel);
	put_frames(body, PERF_CONTEXT_USER, stack->addresses + stack->nr_kernel, nr_user);
}

static int copy_records(struct profile *p, struct writer *w)
{
	struct pt_strbuf body = {};
	struct record record;
	struct sample sample;
	struct stack stack;
	int ret;

	reader_rewind(&p->reader);
	while ((ret = reader_next(&p->reader, &record)) > 0) {
		if (record.type != PERF_RECORD_SAMPLE) {
			writer_add_record(w, record.type, record.misc, record.body.at,
					  record.body.left);
			continue;
		}
		ret = reader_parse_sample(&p->reader, &record, &sample);
		if (ret < 0)
			break;
		unwind(&p->unwinder, &sample,
		       (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
		       &stack);
		body.len = 0;
		put_sample(&body,
			   w->events[reader_event_index(&p->reader, sample.id)].attr.sample_type,
			   &sample, &stack);
		writer_add_record(w, record.type, record.misc, must(body.failed ? NULL : body.data),
				  body.len);
	}
	pt_buf_free(&body);
	return ret;
}

int flatten_stacks(int from, int to, const struct sampling *s)
{
	struct written_event events[MAX_SAMPLERS];
	struct writer writer;
	struct profile p;
	int err = profile_open(&p, NULL, from);

	for (size_t i = 0; i < s->count; i++) {
		events[i] = s->events[i];
		events[i].attr.sample_type &=
			~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		events[i].attr.sample_regs_user = 0;
		events[i].attr.sample_stack_user = 0;
	}
	if (!err) {
		writer_start(&writer, to, events, s->count);
		err = copy_records(&p, &writer);
		err = writer_finish(&writer) ?: err;
	}
	profile_close(&p);
	return err;
}
