// SPDX-License-Identifier: LGPL-2.1-only
/* The calls that give a rate since the thread's last call. */
#include <string.h>

#include "events.h"
#include "own.h"

enum rate {
	PER_SECOND,
	PER_CYCLE,
	PER_BOTH_CYCLES
};

struct interval {
	long long real, cpu; /* nanoseconds */
	long long counts[3]; /* the event, cycles and reference cycles */
};

static __thread struct {
	enum rate rate;
	int code;
	long long real, cpu;
} last;

static int start(enum rate rate, int code)
{
	char names[PAPI_HUGE_STR_LEN + 32];
	const char *name;
	int err;

	lock();
	err = find_name(code, &name);
	if (err)
		return unlock(err);
	snprintf(names, sizeof(names), "%s%s%s", name, rate == PER_SECOND ? "" : ",PAPI_TOT_CYC",
		 rate == PER_BOTH_CYCLES && !can_count("PAPI_REF_CYC") ? ",PAPI_REF_CYC" : "");
	unlock(0);
	last.rate = rate;
	last.code = code;
	return start_own_counters(&last, names, false);
}

/* The call that starts the counters gives zeros. */
static int measure(enum rate rate, int code, struct interval *interval)
{
	bool first = own.user != &last || last.rate != rate || last.code != code;
	long long real, cpu;
	int err;

	*interval = (struct interval){ 0 };
	if (first)
		err = start(rate, code);
	else
		err = counters_read(&own.counters, interval->counts, PMUTAB_COUNTS_MARK);
	real = PAPI_get_real_nsec();
	cpu = PAPI_get_virt_nsec();
	if (!first) {
		interval->real = real - last.real;
		interval->cpu = cpu - last.cpu;
	}
	last.real = real;
	last.cpu = cpu;
	return err;
}

static float divide(long long count, double by)
{
	return by > 0 ? (float)((double)count / by) : 0;
}

static int give_rate(enum rate rate, int code, float *real, float *cpu, long long counts[3],
		     float *result)
{
	struct interval interval;
	int err = real && cpu && result ? measure(rate, code, &interval) : PAPI_EINVAL;

	if (err)
		return err;
	*real = divide(interval.real, 1e9);
	*cpu = divide(interval.cpu, 1e9);
	*result = divide(interval.counts[0], rate == PER_SECOND ? (double)interval.cpu / 1e3 :
								  (double)interval.counts[1]);
	memcpy(counts, interval.counts, sizeof(interval.counts));
	return PAPI_OK;
}

static int give_one(enum rate rate, int code, float *real, float *cpu, long long *count,
		    float *result)
{
	long long counts[3];
	int err = count ? give_rate(rate, code, real, cpu, counts, result) : PAPI_EINVAL;

	if (!err)
		*count = counts[0];
	return report(err);
}

int PAPI_ipc(float *real, float *cpu, long long *instructions, float *ipc)
{
	return give_one(PER_CYCLE, PAPI_TOT_INS, real, cpu, instructions, ipc);
}

int PAPI_flips_rate(int code, float *real, float *cpu, long long *instructions, float *millions)
{
	if (code != PAPI_FP_INS && code != PAPI_VEC_SP && code != PAPI_VEC_DP)
		return report(PAPI_ENOEVNT);
	return give_one(PER_SECOND, code, real, cpu, instructions, millions);
}

int PAPI_flops_rate(int code, float *real, float *cpu, long long *operations, float *millions)
{
	if (code != PAPI_FP_OPS && code != PAPI_SP_OPS && code != PAPI_DP_OPS)
		return report(PAPI_ENOEVNT);
	return give_one(PER_SECOND, code, real, cpu, operations, millions);
}

int PAPI_epc(int code, float *real, float *cpu, long long *reference, long long *cycles,
	     long long *events, float *epc)
{
	long long counts[3];
	int err = PAPI_EINVAL;

	if (reference && cycles && events)
		err = give_rate(PER_BOTH_CYCLES, code ?: PAPI_TOT_INS, real, cpu, counts, epc);
	if (err)
		return report(err);
	*events = counts[0];
	*cycles = counts[1];
	*reference = counts[2];
	return PAPI_OK;
}

int PAPI_rate_stop(void)
{
	return report(stop_own_counters(&last));
}
