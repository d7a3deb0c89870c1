// SPDX-License-Identifier: GPL-2.0-only
/* The CPU writes its trace to a second buffer, which is mapped after the event's ring. */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "c2c/spe/spe.h"

#define LARGEST_BUFFER (4 << 20)
#define SMALLEST_BUFFER (128 << 10)
#define CLOCK_SHIFT 24

/* How much may be locked depends on the user's limits, so smaller ones are tried. */
void *spe_map_buffer(int fd, struct perf_event_mmap_page *page, size_t ring_size)
{
	page->aux_offset = ring_size + getpagesize();
	for (size_t size = LARGEST_BUFFER; size >= SMALLEST_BUFFER; size /= 2) {
		void *buffer;

		page->aux_size = size;
		buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			      (off_t)page->aux_offset);
		if (buffer != MAP_FAILED)
			return buffer;
	}
	pt_set_errno_error(
		"cannot map a buffer for Arm SPE (see kernel.perf_event_mlock_kb and 'ulimit -l')");
	return NULL;
}

bool spe_drain(struct perf_event_mmap_page *page, const void *buffer, int cpu, struct writer *w)
{
	static const char padding[sizeof(uint64_t)];
	uint64_t head = *(volatile __u64 *)&page->aux_head, tail = page->aux_tail;
	size_t start = tail & (page->aux_size - 1), size = MIN(head - tail, page->aux_size);
	size_t before_wrap = MIN(size, page->aux_size - start);
	struct {
		uint64_t size, offset, reference;
		uint32_t index, tid, cpu, unused;
	} body = { roundup(size, sizeof(padding)), tail, 0, cpu, NO_CONTEXT, cpu };

	if (!size)
		return false;
	/* Pairs with the kernel's barrier between writing the trace and moving the head. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	writer_add_record(w, RECORD_AUXTRACE, 0, &body, sizeof(body));
	writer_add(w, (const char *)buffer + start, before_wrap);
	writer_add(w, buffer, size - before_wrap);
	writer_add(w, padding, body.size - size);
	/* The trace must be read before the CPU may overwrite it. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	page->aux_tail = head;
	return true;
}

void spe_describe_clock(struct writer *w, clockid_t clock)
{
#ifdef __aarch64__
	uint64_t body[3] = { CLOCK_SHIFT }, frequency, ticks;
	struct timespec now;

	asm volatile("mrs %0, cntfrq_el0" : "=r"(frequency));
	clock_gettime(clock, &now);
	asm volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	body[1] = (PT_NSEC_PER_SEC << CLOCK_SHIFT) / frequency;
	body[2] = now.tv_sec * PT_NSEC_PER_SEC + now.tv_nsec - (ticks >> CLOCK_SHIFT) * body[1] -
		  ((ticks & ((1 << CLOCK_SHIFT) - 1)) * body[1] >> CLOCK_SHIFT);
	writer_add_record(w, RECORD_TIME_CONV, 0, body, sizeof(body));
#endif
}
