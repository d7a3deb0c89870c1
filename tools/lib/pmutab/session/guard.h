/* SPDX-License-Identifier: LGPL-2.1-only */
/* Keeps the library's descriptors apart from those of the program that it is linked into. */
#ifndef PT_GUARD_H
#define PT_GUARD_H

#include "session/counters.h"

#define PT_DESCRIPTORS_LOST "the program closed the descriptors of the counters"

/* Moves a group's new descriptors out of the program's way. Gives -EDQUOT if there is no room. */
int pt_guard_adopt(struct pt_counters *counters, struct pt_group *group);

/* Whether a member's descriptor is open, and is still the event that it was. */
bool pt_guard_is_ours(const struct pt_group *group, int member);

/* Gives up each group whose leader is no longer ours. @now is pt_now(), or 0 if unknown. */
void pt_guard_check(struct pt_counters *counters, uint64_t now);

#endif /* PT_GUARD_H */
