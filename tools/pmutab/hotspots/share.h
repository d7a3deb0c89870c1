/* SPDX-License-Identifier: GPL-2.0-only */
/* A part of an event's samples, with how far it can be trusted. */
#ifndef PMUTAB_HOTSPOTS_SHARE_H
#define PMUTAB_HOTSPOTS_SHARE_H

#include "hotspots/profile.h"

struct share {
	double value, low, high; /* in percent; the bounds are those of a 95% interval */
	enum pmutab_state state;
	const char *reason; /* NULL if exact; it lives as long as the profile */
};

/* Only a state and a reason, which say whether records were lost or held back. */
struct share recording_state(struct profile *p, uint32_t index);
struct share share_of(struct profile *p, uint32_t index, const struct weight *part);
/* Whether a sample may land some instructions after the one that caused its event. */
bool event_has_skid(const struct profiled_event *event);
/* How many events there were in all, sampled or not. */
double event_count(const struct profile *p, const struct profiled_event *event);

#endif
