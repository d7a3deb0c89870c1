/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening sampling events, and moving their records into a perf.data file. */
#ifndef PMUTAB_SAMPLER_H
#define PMUTAB_SAMPLER_H

#include <poll.h>

#include "base/cpulist.h"
#include "common/workload.h"
#include "perfdata/writer.h"

#define MAX_SAMPLERS 64
#define DEFAULT_FREQUENCY 4000
/* Copies of the stack are large, so they are taken less often. */
#define STACK_FREQUENCY 919
#define DEFAULT_STACK_SIZE 8192

struct record_options {
	int frequency;
	int load_latency; /* 0 for the default */
	uint64_t period; /* if not 0, it takes the place of the frequency */
	bool call_chains;
	uint32_t stack_size; /* bytes of the stack to copy, for unwinding by DWARF */
	bool user_only, kernel_only;
	bool system_wide;
	pid_t *pids;
	size_t nr_pids;
};

/* Adds the processes of "-p PID,PID". The caller frees o->pids. */
int record_parse_pids(char *text, struct record_options *o);
/* The frequency that was asked for, or the default for 0, within the kernel's limit. */
int record_allowed_frequency(int asked);

struct sampler {
	const struct pt_cpulist *cpus; /* where the event exists, or NULL for everywhere */
	bool follows_leader; /* it is in a group with the sampler before it */
	bool may_be_imprecise; /* it is opened without precision if the kernel refuses that */
};

struct sampling {
	bool timer;
	struct written_event events[MAX_SAMPLERS];
	struct sampler samplers[MAX_SAMPLERS];
	size_t count;
	struct pt_arena arena; /* for names and lists of CPUs */
};

/* Adds a software event whose samples have @fields besides the usual. The caller completes it. */
struct perf_event_attr *sampling_add(struct sampling *s, const struct record_options *o,
				     const char *name, uint64_t fields);
/* Makes an event report threads and the mappings of code, with their build ids. */
void sampling_track_code(struct perf_event_attr *attr);
void sampling_free(struct sampling *s);

struct descriptor {
	int fd;
	int event, cpu_index;
};

/* The open events, and the kernel's buffers that they write to. */
struct rings {
	struct sampling *sampling;
	struct pt_arena arena;
	struct pt_cpulist cpus;
	struct perf_event_mmap_page **rings; /* one a CPU */
	size_t ring_size;
	struct pollfd *polled; /* the first is workload_wait()'s, then one a ring */
	struct descriptor *fds;
	size_t nr_fds;
	uint64_t samples;
	uint64_t overflowed, discarded; /* samples lost to a full ring, and by the hardware */
};

/* Opens the events, disabled. @child is the command's process, or 0. */
int rings_open(struct rings *s, struct sampling *sampling, const struct record_options *o,
	       pid_t child);
void rings_enable(struct rings *s);
/* Stops or resumes one of the events. */
void rings_switch(struct rings *s, int event, bool on);
void rings_drain(struct rings *s, struct writer *w);
/* Disables the events, and writes what they still hold. */
void rings_stop(struct rings *s, struct writer *w);
void rings_close(struct rings *s);

/* Records that the kernel did not write. */
void describe_process(struct writer *w, pid_t pid);
void describe_kernel(struct writer *w);
void describe_loss(struct writer *w, uint64_t samples);
void describe_total(struct writer *w, uint64_t id, uint64_t count, uint64_t enabled,
		    uint64_t running);

/*
 * One recording. Set the first two fields, call workload_watch_signals() and recorder_prepare(),
 * fill in the sampling, and then open, run and finish.
 */
struct recorder {
	const struct record_options *options;
	char *const *command; /* NULL if there is none */
	struct sampling sampling;
	struct rings rings;
	struct workload workload;
	struct writer writer;
	bool cannot_run;
	/* If set, called after each drain of the rings. The workload has ended by the last. */
	void (*drained)(struct recorder *r, bool last);
};

/* Forks the command, which waits. @setup is as for workload_prepare(). */
int recorder_prepare(struct recorder *r, void (*setup)(void));
/* After a failure the sampling is empty again, so that other events can be tried. */
int recorder_open(struct recorder *r);
/* Samples into @fd until the command or the processes end, or until an interrupt. */
int recorder_run(struct recorder *r, int fd);
/* Prints the message of @err, if any, frees everything, and gives the exit status. */
int recorder_finish(struct recorder *r, int err);

#endif
