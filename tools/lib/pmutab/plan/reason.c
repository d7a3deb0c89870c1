// SPDX-License-Identifier: LGPL-2.1-only
/*
 * A metric's reason quotes its operand's, which is known only at evaluation, and evaluation may
 * not allocate. So each distinct pair is written once into a pool that only grows. Pages of the
 * pool that are never needed are never touched.
 */
#include <string.h>

#include "base/text.h"
#include "plan/program.h"

#define NR_SLOTS 4096
#define MAX_PROBES 64
#define SEPARATOR ": "

static const char *slots[NR_SLOTS];
static char pool[NR_SLOTS * 128];
static size_t pool_used;

static const char *write_pair(const char *name, const char *reason)
{
	size_t size = strlen(name) + sizeof(SEPARATOR) + strlen(reason);
	size_t start = __atomic_load_n(&pool_used, __ATOMIC_RELAXED);

	do {
		if (size > sizeof(pool) - start)
			return NULL;
	} while (!__atomic_compare_exchange_n(&pool_used, &start, start + size, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	stpcpy(stpcpy(stpcpy(pool + start, name), SEPARATOR), reason);
	return pool + start;
}

static bool is_pair(const char *text, const char *name, const char *reason)
{
	size_t len = strlen(name);

	return !strncmp(text, name, len) && pt_starts_with(text + len, SEPARATOR) &&
	       !strcmp(text + len + strlen(SEPARATOR), reason);
}

/* Once the pool is full, the reason goes without the name. */
const char *pt_reason_about(const char *name, const char *reason)
{
	uint32_t hash = pt_hash_text(pt_hash_text(PT_HASH_START, name), reason);

	for (uint32_t i = 0; i < MAX_PROBES; i++) {
		const char **slot = &slots[(hash + i) % NR_SLOTS];
		const char *text = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (!text) {
			text = write_pair(name, reason);
			/* Of two threads that race here, one leaves a good copy unlisted. */
			__atomic_store_n(slot, text, __ATOMIC_RELEASE);
			return text ?: reason;
		}
		if (is_pair(text, name, reason))
			return text;
	}
	return reason;
}
