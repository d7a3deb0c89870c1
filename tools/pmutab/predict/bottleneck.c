// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "bottleneck.h"

/* A resource this busy is the limit, whatever else waits. */
#define SATURATED 0.9
/* One this busy is the limit if dependencies are not: filling the pipeline takes the rest. */
#define BUSY 0.7
/* A stall in fewer of the cycles is not worth a mention. */
#define NOTABLE 0.1
#define MAX_NAMES 4

const char *stall_cause(const char *name)
{
	static const char *const causes[][2] = {
		{ "RAT", "a register" },	  { "RCU", "the reorder buffer" },
		{ "SCHEDQ", "the scheduler" },	  { "LQ", "the load queue" },
		{ "SQ", "the store queue" },	  { "GROUP", "a new dispatch group" },
		{ "USH", "a structural hazard" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (!strcmp(name, causes[i][0]))
			return causes[i][1];
	return name;
}

static double share_of_cycles(const struct region *region, double per_iteration)
{
	return per_iteration * (double)region->iterations / (double)region->cycles;
}

static double busiest_resource(const struct region *region)
{
	double cycles = 0;

	for (int i = 0; i < region->nr_resources; i++)
		cycles = fmax(cycles, region->resources[i].cycles);
	return cycles;
}

static void describe_resources(const struct region *region, struct pt_strbuf *out)
{
	double most = busiest_resource(region);
	const char *last = "";
	size_t named = 0;

	pt_buf_puts(out, "Limited by the throughput of ");
	for (int i = 0; i < region->nr_resources && named < MAX_NAMES; i++) {
		const struct resource *resource = &region->resources[i];

		if (resource->cycles < 0.97 * most || !strcmp(resource->name, last))
			continue;
		pt_buf_printf(out, "%s%s", named++ ? ", " : "", resource->name);
		last = resource->name;
	}
	pt_buf_printf(out, " (busy in %.0f%% of cycles)",
		      fmin(100, 100 * share_of_cycles(region, most)));
}

static void describe_dependencies(const struct region *region, struct pt_strbuf *out)
{
	const struct instruction *slowest = NULL;

	for (int i = 0; i < region->nr_instructions; i++) {
		const struct instruction *instruction = &region->instructions[i];

		if (instruction->critical && (!slowest || instruction->latency > slowest->latency))
			slowest = instruction;
	}
	pt_buf_printf(out, "Limited by the latency of a chain of %s dependencies",
		      region->memory_wait > region->register_wait ? "memory" : "register");
	/* In a sum of products the slow multiply only feeds the chain, which is of the additions. */
	if (region->chain_end >= 0)
		pt_buf_printf(out, " that reaches '%s'",
			      region->instructions[region->chain_end].text);
	else if (slowest)
		pt_buf_printf(out, " through '%s'", slowest->text);
}

/* Returns false if nothing is near its limit. */
static bool describe_limit(const struct region *region, struct pt_strbuf *out)
{
	double slots = (double)region->cycles * (double)region->dispatch_width;
	double dispatch = (double)region->uops / slots;
	double resource = share_of_cycles(region, busiest_resource(region));
	double dependency = fmax(region->register_wait, region->memory_wait);
	bool chained = dependency > region->resource_wait;

	if (fmax(dispatch, resource) < (chained ? SATURATED : BUSY)) {
		if (dependency > 0)
			describe_dependencies(region, out);
		return dependency > 0;
	}
	if (resource >= dispatch)
		describe_resources(region, out);
	else
		pt_buf_printf(out, "Limited by the dispatch width of %u micro-operations a cycle",
			      (unsigned int)region->dispatch_width);
	return true;
}

void bottleneck_describe(const struct region *region, struct pt_strbuf *out)
{
	const struct stall *worst = &region->stalls[0];
	bool limited = describe_limit(region, out);
	double stalled;

	for (int i = 1; i < region->nr_stalls; i++)
		if (region->stalls[i].cycles > worst->cycles)
			worst = &region->stalls[i];
	stalled = (double)worst->cycles / (double)region->cycles;

	if (stalled >= NOTABLE)
		pt_buf_printf(out, "%s waits for %s in %.0f%% of cycles",
			      limited ? "; dispatch" : "Limited by stalls: dispatch",
			      stall_cause(worst->name), fmin(100, 100 * stalled));
	else if (!limited)
		pt_buf_puts(out, "Limited by latency: no unit is kept busy, and no queue fills");
	pt_buf_putc(out, '.');
}
