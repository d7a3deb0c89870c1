/* SPDX-License-Identifier: GPL-2.0-only */
/* What llvm-mca said about each region. */
#ifndef PMUTAB_PREDICT_REPORT_H
#define PMUTAB_PREDICT_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* x86 has the longest instructions, at 15 bytes. */
#define INSTRUCTION_BYTES 16

struct instruction {
	const char *text;
	uint64_t latency;
	bool critical; /* in the chain of dependencies that costs most */
	size_t size;
	uint8_t bytes[INSTRUCTION_BYTES]; /* with zeros where a symbol's address belongs */
};

struct stall {
	const char *name;
	uint64_t cycles;
};

struct queue {
	const char *name;
	uint64_t average;
	uint64_t peak;
	uint64_t size;
};

struct resource {
	const char *name;
	int unit; /* which of several alike, or -1 */
	double cycles; /* busy, in each iteration */
};

/* One line of the timeline: a character for each cycle. */
struct trace {
	size_t iteration;
	size_t instruction;
	const char *cycles;
};

struct region {
	const char *name;
	uint64_t iterations;
	uint64_t executed;
	uint64_t cycles;
	uint64_t uops;
	uint64_t dispatch_width;
	double rthroughput;
	/* Percentages of the cycles, in which work piled up for each cause. */
	double resource_wait;
	double register_wait;
	double memory_wait;
	/* The chain's last instruction, or -1 if it leads back to its start or there is none. */
	int chain_end;

	struct instruction *instructions;
	int nr_instructions;
	struct stall *stalls;
	int nr_stalls;
	struct queue *queues;
	int nr_queues;
	struct resource *resources;
	int nr_resources;
	struct trace *traces;
	int nr_traces;
};

struct report {
	struct region *regions;
	int nr_regions;
};

/* Cuts @text into strings that @report points at. Release the report even after a failure. */
int report_parse(char *text, struct report *report);
void report_release(struct report *report);

#endif
