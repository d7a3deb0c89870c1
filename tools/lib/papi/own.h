/* SPDX-License-Identifier: LGPL-2.1-only */
/* The counters that the library starts by itself in a thread: for a rate call, or for regions. */
#ifndef PAPI_OWN_H
#define PAPI_OWN_H

#include "counters.h"

struct own_counters {
	struct counters counters;
	const void *user; /* tells the users apart; NULL while stopped */
};

extern per_thread struct own_counters own;

/* Starts the library if need be, and takes the counters from any other user. */
int start_own_counters(const void *user, const char *names, bool multiplex);
/* Gives PAPI_ENOEVNT unless they run for @user, or with NULL for anyone. */
int stop_own_counters(const void *user);

#endif /* PAPI_OWN_H */
