/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving up what the exporter no longer needs. */
#ifndef PMUTAB_EXPORT_PRIVILEGES_H
#define PMUTAB_EXPORT_PRIVILEGES_H

#include <sys/types.h>

#include "base/base.h"

struct identity {
	uid_t uid;
	gid_t gid;
};

/* By name or number. */
int identity_of_user(const char *user, struct identity *identity);

/*
 * Becomes @identity and drops every capability. With @open_more, CAP_PERFMON stays if counters
 * cannot be opened without it. Gives 1 if they still can be opened, else 0.
 */
int privileges_drop(const struct identity *identity, bool open_more);

#endif /* PMUTAB_EXPORT_PRIVILEGES_H */
