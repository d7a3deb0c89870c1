/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the cache lines that threads contend for, and who touches what in each. */
#ifndef C2C_ANALYSIS_ANALYSIS_H
#define C2C_ANALYSIS_ANALYSIS_H

#include "c2c/analysis/counts.h"
#include "c2c/analysis/overlap.h"
#include "c2c/analysis/verdict.h"
#include "c2c/symbols/data.h"
#include "perfdata/tasks.h"

/* The idle task has id 0 on every CPU, so it is told apart as this bit and its CPU. */
#define IDLE_THREAD (1U << 31)
/* A goroutine takes its data from thread to thread, so it counts as one: this bit and a number. */
#define GOROUTINE (1U << 30)

/* Why the evidence is too thin for a verdict. */
enum doubt {
	DOUBT_NONE,
	DOUBT_NO_CODE,
	DOUBT_FEW_ADDRESSES,
	DOUBT_ONE_THREAD,
	DOUBT_ONE_CPU,
	DOUBT_NO_OVERLAP,
	DOUBT_ONE_WRITE,
	DOUBT_IN_TURN, /* no sharing in this run, so it is shown only if all is asked for */
};

enum ranking {
	RANK_DEFAULT,
	RANK_HITM,
	RANK_LOCAL_HITM,
	RANK_REMOTE_HITM,
	RANK_PEER,
	RANK_SAMPLES, /* for a recording with no HITM or peer flag */
};

/* What tells accesses at one offset apart. */
enum access_field {
	BY_PID = 1,
	BY_TID = 2,
	BY_IP = 4,
	BY_OBJECT = 8,
};

enum latency {
	LATENCY_REMOTE_HITM,
	LATENCY_LOCAL_HITM,
	LATENCY_REMOTE_PEER,
	LATENCY_LOCAL_PEER,
	LATENCY_OTHER_LOAD,
	NR_LATENCIES
};

struct analysis_options {
	enum ranking ranking;
	unsigned int coalesce;
	bool double_lines;
	bool show_all;
};

/* Where and when an address was sampled, which is what it takes to name it. */
struct origin {
	uint32_t pid, tid;
	uint64_t ip, addr, time;
};

/* Lists are spelled as "0-3,8", and are empty where the recording does not say. */
struct placement {
	size_t nr_cpus;
	size_t nr_physical_lines;
	char *cpus, *cpu_nodes, *memory_nodes;
};

struct chain {
	const uint64_t *ips; /* innermost first */
	size_t length;
	uint64_t samples;
};

/* What was not asked to tell accesses apart is zero. */
struct access_key {
	uint32_t line, offset;
	uint32_t pid, tid;
	uint64_t ip, object;
};

struct access {
	struct access_key key;
	struct origin first;
	struct period sampled;
	unsigned int varies; /* the access_fields in which later samples differed from the first */
	struct counts counts;
	struct {
		uint64_t cycles, loads;
	} latency[NR_LATENCIES];
	struct placement placement;
	struct chain *chains; /* commonest first */
	size_t nr_chains;
	const uint64_t *path; /* the first sample's instruction, and its nearest callers */
	size_t path_length;
	struct data_name *name;
};

/* A cache line, or many of one kind that are summed. Offsets are then into their element. */
struct line {
	uint64_t nr_lines;
	struct origin first; /* its addr is the start of the line */
	bool shared_memory;
	bool is_minor; /* it has too few samples to be shown but as part of a sum */
	bool is_summed;
	bool by_handovers; /* a lock, which was judged by how often it changed hands */
	struct counts counts;
	uint64_t rank, cycles;
	uint64_t cost; /* one of those two, by which the findings are ordered */
	struct overlap overlap;
	enum doubt doubt;
	struct placement placement;
	struct verdict verdict;
	struct access *accesses; /* by offset */
	size_t nr_accesses;
	struct touch *touches; /* by thread, then offset */
	size_t nr_touches;
};

struct analysis {
	struct reader *reader;
	struct analysis_options options;
	struct tasks tasks;
	uint32_t line_size; /* doubled by double_lines */
	struct counts total, on_shared_lines;
	uint64_t dropped[NR_DROPS];
	uint64_t cycles; /* the latency of all samples */
	uint64_t concurrent; /* samples taken while another CPU was at work */
	uint64_t minor_stride; /* one in so many minor lines is looked at */
	bool by_cycles, several_threads, several_cpus;
	enum doubt doubt;
	struct line *lines; /* the costliest first */
	size_t nr_lines;
	struct pt_hash accesses, touches, goroutines;
	struct pt_pool chains;
};

/* Gathers the lines for conclude(). Call analysis_free() whatever the result. */
int analyse(struct analysis *a, struct reader *reader, const struct analysis_options *options);
void analysis_free(struct analysis *a);

/* The counts whose sum is a line's rank. */
uint32_t analysis_ranked_counts(const struct analysis *a);
const struct access *busiest_access(const struct line *line);
/* The name of the access that has this offset. */
const struct data_name *name_at_offset(const struct line *line, uint32_t offset);

#endif
