// SPDX-License-Identifier: LGPL-2.1-only
/* Histograms of the addresses at which an event overflows, in the manner of profil(3). */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "eventset.h"

#define ONE_BYTE_SCALE_BITS 17
/* A range from address 0 at this scale is one bucket, for all that the others miss. */
#define CATCH_ALL_SCALE 2

static size_t bucket_size(int flags)
{
	if (flags & PAPI_PROFIL_BUCKET_64)
		return sizeof(uint64_t);
	return flags & PAPI_PROFIL_BUCKET_32 ? sizeof(uint32_t) : sizeof(uint16_t);
}

/* A full bucket stays full, since one that wrapped would hide the hottest code. */
static void add_to_bucket(void *bucket, size_t size, uint64_t weight)
{
	if (size == sizeof(uint64_t))
		*(uint64_t *)bucket += weight;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)bucket = MIN(*(uint32_t *)bucket + weight, UINT32_MAX);
	else
		*(uint16_t *)bucket = MIN(*(uint16_t *)bucket + weight, UINT16_MAX);
}

void record_address(const struct overflow *overflow, void *address, long long weight)
{
	size_t size = bucket_size(overflow->flags);
	void *bucket = NULL;

	for (int i = 0; i < overflow->nr_ranges; i++) {
		const PAPI_sprofil_t *range = &overflow->ranges[i];
		uint64_t offset = (uintptr_t)address - (uintptr_t)range->pr_off, index;

		if (!range->pr_off && range->pr_scale == CATCH_ALL_SCALE) {
			if (!bucket && range->pr_size >= size)
				bucket = range->pr_base;
		} else if (address >= range->pr_off &&
			   !__builtin_mul_overflow(offset, range->pr_scale, &index) &&
			   index >> ONE_BYTE_SCALE_BITS < range->pr_size / size) {
			bucket = (char *)range->pr_base + (index >> ONE_BYTE_SCALE_BITS) * size;
			break;
		}
	}
	if (bucket)
		add_to_bucket(bucket, size, overflow->flags & PAPI_PROFIL_WEIGHTED ? weight : 1);
}

int PAPI_sprofil(PAPI_sprofil_t *ranges, int nr, int handle, int code, int threshold, int flags)
{
	struct overflow overflow = { threshold, flags & PAPI_PROFIL_FORCE_SW, .flags = flags };
	int err;

	if (flags & (PAPI_PROFIL_DATA_EAR | PAPI_PROFIL_INST_EAR))
		return report(PAPI_ENOSUPP);
	if (threshold &&
	    (!ranges || nr <= 0 || __builtin_popcount(flags & PAPI_PROFIL_BUCKETS) > 1))
		return report(PAPI_EINVAL);
	for (int i = 0; threshold && i < nr; i++)
		if (!ranges[i].pr_base || ranges[i].pr_scale < CATCH_ALL_SCALE)
			return report(PAPI_EINVAL);
	if (threshold) {
		overflow.ranges = calloc(nr, sizeof(*ranges));
		if (!overflow.ranges)
			return report(PAPI_ENOMEM);
		memcpy(overflow.ranges, ranges, nr * sizeof(*ranges));
		overflow.nr_ranges = nr;
	}
	err = set_overflow(handle, code, overflow);
	if (err)
		free(overflow.ranges);
	return report(err);
}

int PAPI_profil(void *buckets, unsigned int size, vptr_t start, unsigned int scale, int handle,
		int code, int threshold, int flags)
{
	PAPI_sprofil_t range = { buckets, size, start, scale };

	return PAPI_sprofil(&range, 1, handle, code, threshold, flags);
}
