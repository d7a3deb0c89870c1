/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of pmutab profile. */
#ifndef PMUTAB_PROFILE_H
#define PMUTAB_PROFILE_H

#include <pmutab/rows.h>

#include "common/cli.h"
#include "hotspots/rank.h"
#include "sampler/events.h"

struct options {
	struct cli_options cli;
	struct record_options record;
	struct pmutab_request *request; /* NULL if no event or metric was named */
	char **command;
	const char *input, *save;
	const char *debug_dir, *vmlinux;
	int top; /* rows of each kind; 0 for the default */
	bool folded, no_source, all_source, help;
};

/* A plan, and the name that each of its events has in a recording. */
struct named_plan {
	struct pmutab_plan *plan;
	const char **names;
	struct pt_arena arena;
};

int named_plan_build(struct named_plan *np, struct pmutab_catalog *catalog,
		     struct pmutab_request *request);
/* For the events that a recording has. */
int named_plan_of_recording(struct named_plan *np, struct pmutab_catalog *catalog,
			    const struct profile *p);
void named_plan_free(struct named_plan *np);

/* Gives a descriptor of the recording. @np may have no plan, which means the default event. */
int record_profile(struct recorder *r, struct options *o, struct pmutab_catalog *catalog,
		   const struct named_plan *np);
/* Rewrites a recording so that its samples have whole call chains, and no copy of the stack. */
int flatten_stacks(int from, int to, const struct sampling *s);

/* The plan's presets and metrics, with a scope for each of some functions. */
struct ratios {
	struct pmutab_rows *rows;
	struct pmutab_scope *scopes;
};

int ratios_compute(struct ratios *ratios, struct profile *p, const struct named_plan *np,
		   const struct ranked *functions, size_t count);
void ratios_free(struct ratios *ratios);

/* An event that only tracks threads and mappings is not shown. */
bool event_is_shown(const struct profiled_event *event);
int print_profile(struct profile *p, const struct named_plan *np, const struct options *o,
		  enum pt_format format, FILE *stream);

#endif
