// SPDX-License-Identifier: LGPL-2.1-only
/* PAPI's clocks. */
#include <time.h>

#include "library.h"

static long long nanoseconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* In two steps, since nanoseconds times megahertz overflows within weeks. */
static long long nominal_cycles(long long time)
{
	int mhz = machine()->cpu_max_mhz;

	return time / 1000 * mhz + time % 1000 * mhz / 1000;
}

long long PAPI_get_real_nsec(void)
{
	return nanoseconds(CLOCK_REALTIME);
}

long long PAPI_get_real_usec(void)
{
	return PAPI_get_real_nsec() / 1000;
}

long long PAPI_get_real_cyc(void)
{
#if defined(__x86_64__) || defined(__i386__)
	unsigned int low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return (long long)high << 32 | low;
#else
	return nominal_cycles(nanoseconds(CLOCK_MONOTONIC));
#endif
}

long long PAPI_get_virt_nsec(void)
{
	return nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

long long PAPI_get_virt_usec(void)
{
	return PAPI_get_virt_nsec() / 1000;
}

long long PAPI_get_virt_cyc(void)
{
	return nominal_cycles(PAPI_get_virt_nsec());
}
