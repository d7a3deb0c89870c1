// SPDX-License-Identifier: GPL-2.0-only
/* Two threads that each keep a count of their own, and still slow each other down. */
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#define TURNS 50000000

#ifndef APART
#define APART 8
#endif

static struct {
	alignas(64) atomic_long sent;
	alignas(APART) atomic_long received;
} stats;

static void *count(void *counter)
{
	for (long i = 0; i < TURNS; i++)
		atomic_fetch_add((atomic_long *)counter, 1);
	return NULL;
}

int main(void)
{
	pthread_t other;

	if (pthread_create(&other, NULL, count, &stats.received))
		return 1;
	count(&stats.sent);
	pthread_join(other, NULL);
	return stats.sent != stats.received;
}
