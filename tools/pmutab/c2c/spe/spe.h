/* SPDX-License-Identifier: GPL-2.0-only */
/* Arm's Statistical Profiling Extension, which writes packets of its own in place of samples. */
#ifndef C2C_SPE_SPE_H
#define C2C_SPE_SPE_H

#include "base/base.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"

#define RECORD_TIME_CONV 79
#define NO_CONTEXT UINT32_MAX

/* One sampled operation. */
struct spe_operation {
	uint64_t ip, addr, phys_addr;
	uint64_t ticks; /* of the system counter, or 0 */
	uint64_t events, source;
	uint32_t latency;
	uint32_t context; /* the thread, if the kernel lets the CPU know it */
	bool is_access, is_store, is_atomic, has_source, in_kernel;
};

/* Takes the packets of the next operation. Returns false at the end of the bytes. */
bool spe_next_operation(const uint8_t *bytes, size_t size, size_t *at, struct spe_operation *op);
/* As the kernel's perf_mem_data_src. The CPU's MIDR says what its source numbers mean. */
uint64_t spe_data_source(const struct spe_operation *op, uint64_t midr);

/* Writes a recording with a sample for each load and store in the trace, and counts them. */
int spe_convert(struct reader *from, int to, uint64_t midr, const struct pt_strbuf *allocations,
		uint64_t *samples);
/* Makes a reader of a trace read such a recording instead. */
int spe_reopen(struct reader *reader);

/* Maps the trace buffer of an event whose ring of @ring_size bytes is mapped at @page. */
void *spe_map_buffer(int fd, struct perf_event_mmap_page *page, size_t ring_size);
/* Writes what a trace buffer holds, and returns whether there was any. */
bool spe_drain(struct perf_event_mmap_page *page, const void *buffer, int cpu, struct writer *w);
/* Writes how this machine's counter converts to the samples' clock. */
void spe_describe_clock(struct writer *w, clockid_t clock);

#endif
