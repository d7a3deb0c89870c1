/* SPDX-License-Identifier: GPL-2.0-only */
/* The memory that c2c record shares with the allocator shim in each recorded process. */
#ifndef C2C_RECORD_PRELOAD_LOG_H
#define C2C_RECORD_PRELOAD_LOG_H

#include <stdint.h>
#include <time.h>

/* Holds the log's path. */
#define LOG_VARIABLE "PMUTAB_C2C_ALLOCATIONS"
/* The samples' clock too. */
#define LOG_CLOCK CLOCK_MONOTONIC_RAW
#define MAX_LOGGED 131072
/* Unoptimised Rust and C++ reach the allocator through a dozen library functions. */
#define LOGGED_FRAMES 24

struct logged_allocation {
	uint64_t address, size;
	uint64_t born, freed; /* the second is 0 while it lives */
	uint32_t pid, nr_frames;
	uint64_t frames[LOGGED_FRAMES]; /* return addresses, innermost first */
};

struct allocation_log {
	/* How many allocations of one size each call site may log. It grows with time. */
	uint32_t allowance;
	/* Far from the allowance, which every allocation reads. */
	_Alignas(256) uint32_t count;
	struct logged_allocation entries[MAX_LOGGED];
};

#endif
