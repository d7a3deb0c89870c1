// SPDX-License-Identifier: GPL-2.0-only
/* What every sampling command asks of its user and of the kernel. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "common/cli.h"
#include "sampler/sampler.h"
#include "symbols/unwind.h"
#include "util/containers.h"

#define COMMON_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

int record_parse_pids(char *text, struct record_options *o)
{
	while (text) {
		int pid, err = cli_parse_int("-p", pt_trim(strsep(&text, ",")), 1, INT_MAX, &pid);
		bool repeated = false;

		if (err)
			return err;
		for (size_t i = 0; i < o->nr_pids; i++)
			repeated |= o->pids[i] == pid;
		if (!repeated)
			*APPEND(o->pids, o->nr_pids) = pid;
	}
	return 0;
}

/* The kernel lowers its limit by itself when interrupts take too long. */
int record_allowed_frequency(int asked)
{
	int64_t limit = INT_MAX;

	pt_sys_read_int(NULL, &limit, "/proc/sys/kernel/perf_event_max_sample_rate");
	if (asked > limit)
		cli_message(
			"lowering the sampling rate to kernel.perf_event_max_sample_rate, which is %d",
			(int)limit);
	return (int)MIN(limit, asked ?: DEFAULT_FREQUENCY);
}

struct perf_event_attr *sampling_add(struct sampling *s, const struct record_options *o,
				     const char *name, uint64_t fields)
{
	struct written_event *event = &s->events[s->count++];

	event->name = name;
	event->attr = (struct perf_event_attr){
		.size = sizeof(event->attr),
		.type = PERF_TYPE_SOFTWARE,
		.sample_type =
			COMMON_FIELDS | fields | (o->call_chains ? PERF_SAMPLE_CALLCHAIN : 0),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_ID,
		.sample_period = o->period ?: (uint64_t)o->frequency,
		.freq = !o->period,
		.disabled = 1,
		.sample_id_all = 1,
		.exclude_kernel = o->user_only,
		.exclude_user = o->kernel_only,
		/* Newer kernels want privilege for kernel frames, even if none could occur. */
		.exclude_callchain_kernel = o->user_only,
	};
	if (o->stack_size) {
		event->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		event->attr.sample_regs_user = unwind_registers();
		event->attr.sample_stack_user = o->stack_size;
	}
	return &event->attr;
}

void sampling_track_code(struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->build_id = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

void sampling_free(struct sampling *s)
{
	for (size_t i = 0; i < s->count; i++)
		free(s->events[i].ids);
	pt_arena_free(&s->arena);
	*s = (struct sampling){};
}
