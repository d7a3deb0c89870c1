/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing sampling events, opening them, and moving their records into a file. */
#ifndef C2C_RECORD_RECORD_H
#define C2C_RECORD_RECORD_H

#include <poll.h>

#include "c2c/perfdata/writer.h"
#include "catalog/catalog.h"

/* Three kinds of core with three events each, and the event that tracks mappings. */
#define MAX_SAMPLERS 10

struct record_options {
	int frequency;
	int load_latency; /* 0 for the default */
	bool call_chains;
	bool user_only, kernel_only;
	bool system_wide;
	pid_t *pids;
	size_t nr_pids;
};

struct sampler {
	struct pt_pmu *pmu; /* NULL for a software event */
	bool follows_leader; /* it is in a group with the sampler before it */
};

struct sampling {
	bool timer;
	struct written_event events[MAX_SAMPLERS];
	struct sampler samplers[MAX_SAMPLERS];
	size_t count;
};

/* Gives -ENOENT if the machine has no precise memory sampling. */
int choose_precise(struct pmutab_catalog *catalog, const struct record_options *o,
		   struct sampling *s);
int choose_timer(const struct record_options *o, struct sampling *s);
void sampling_free(struct sampling *s);

struct session {
	struct sampling *sampling;
	struct pt_arena arena;
	struct pt_cpulist cpus;
	struct perf_event_mmap_page **rings; /* one a CPU */
	size_t ring_size;
	struct pollfd *polled; /* the first is workload_wait()'s, then one a ring */
	int *fds;
	size_t nr_fds;
	uint64_t samples;
	uint64_t overflowed, discarded; /* samples lost to a full ring, and by the hardware */
};

/* Opens the events, disabled. @child is the command's process, or 0. */
int session_open(struct session *s, struct sampling *sampling, const struct record_options *o,
		 pid_t child);
void session_enable(struct session *s);
void session_drain(struct session *s, struct writer *w);
/* Disables the events, and writes what they still hold. */
void session_stop(struct session *s, struct writer *w);
void session_close(struct session *s);

/* Records that the kernel did not write. */
void describe_process(struct writer *w, pid_t pid);
void describe_kernel(struct writer *w);
void describe_loss(struct writer *w, uint64_t samples);

struct resolution {
	uint64_t samples, dropped;
};

/* Rewrites a recording of timer samples with registers as one of memory accesses. */
int resolve_timer_samples(int from, int to, const struct sampling *s, struct resolution *result);

#endif
