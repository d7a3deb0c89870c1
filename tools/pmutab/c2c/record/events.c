// SPDX-License-Identifier: GPL-2.0-only
/* The events and attrs follow what perf c2c record asks for on each kind of CPU. */
#include <stdlib.h>

#include "c2c/code/decode.h"
#include "c2c/record/record.h"
#include "catalog/event.h"
#include "symbols/unwind.h"
#include "util/containers.h"

#define DEFAULT_LOAD_LATENCY 30
/* Enough for a function's own variables, and for the way out of a lock or an atomic. */
#define SAMPLED_STACK 512
#define IBS_MIN_LATENCY 128
#define IBS_MAX_LATENCY 2048
/*
 * Level 2 gives the exact instruction. Level 3 also confines an event to counter 0 on Golden Cove
 * and Gracemont, so that loads and stores would take turns there.
 */
#define EXACT_INSTRUCTION 2

#define MEMORY_FIELDS \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

/* Data mappings tell shared memory from private. */
static void track_mappings(struct perf_event_attr *attr)
{
	sampling_track_code(attr);
	attr->mmap_data = 1;
}

int choose_timer(const struct record_options *o, struct sampling *s)
{
	const struct isa *isa = native_isa();
	struct perf_event_attr *attr;

	*s = (struct sampling){ .timer = true };
	if (!isa)
		return pt_fail(-ENOTSUP, "timer samples can be decoded only on x86-64 and arm64");
	if (o->kernel_only)
		return pt_fail(-ENOTSUP, "timer samples can be decoded only in user code");
	attr = sampling_add(s, o, "cpu-clock:u", PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->sample_regs_user = isa->sampled_registers | unwind_registers();
	attr->sample_stack_user = SAMPLED_STACK;
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
	attr->exclude_hv = 1;
	track_mappings(attr);
	return 0;
}

static int add_on_pmu(struct pmutab_catalog *catalog, const struct record_options *o,
		      struct sampling *s, struct pt_pmu *pmu, const char *name, uint64_t *config)
{
	struct perf_event_attr *attr;

	if (s->count >= MAX_SAMPLERS - 1)
		return pt_fail(-E2BIG, "this machine has too many kinds of core");
	s->samplers[s->count].cpus = pmu->cpus;
	attr = sampling_add(s, o, must(pt_sprintf(&catalog->arena, "%s/%s/", pmu->name, name)),
			    MEMORY_FIELDS);
	attr->type = pmu->type;
	attr->config = config[0];
	attr->config1 = config[1];
	attr->config2 = config[2];
	return 0;
}

/* Only the kernel's own files count: it publishes them where it can decode the samples. */
static bool publishes(struct pt_pmu *pmu, const char *name)
{
	struct pt_alias alias;

	return !pt_pmu_alias(pmu, name, &alias);
}

static int add_named(struct pmutab_catalog *catalog, const struct record_options *o,
		     struct sampling *s, struct pt_pmu *pmu, const char *name)
{
	/* Intel has the latency filter, and needs PEBS. POWER marks instructions instead. */
	bool pebs = pt_pmu_has_term(pmu, "ldlat");
	int latency = o->load_latency ?: DEFAULT_LOAD_LATENCY;
	struct pt_encoding encoding = {};
	struct pt_event event = {};
	int err = pt_event_lookup(catalog, &catalog->arena, NULL, pmu, name, &encoding, &event);

	if (!err && encoding.unsupported)
		err = pt_fail(-ENOTSUP, "%s: %s", name, encoding.unsupported);
	if (!err && pebs && !strcmp(name, "mem-loads")) {
		err = pt_pmu_set_term(pmu, "ldlat", latency, encoding.config);
		name = must(pt_sprintf(&catalog->arena, "%s,ldlat=%d", name, latency));
	}
	if (!err)
		err = add_on_pmu(catalog, o, s, pmu, name, encoding.config);
	if (!err && pebs)
		s->events[s->count - 1].attr.precise_ip = EXACT_INSTRUCTION;
	return err;
}

static int add_core(struct pmutab_catalog *catalog, const struct record_options *o,
		    struct sampling *s, struct pt_pmu *pmu)
{
	int err;

	/* From Sapphire Rapids on, loads have no data source unless this event leads them. */
	if (publishes(pmu, "mem-loads-aux")) {
		err = add_named(catalog, o, s, pmu, "mem-loads-aux");
		if (err)
			return err;
		s->samplers[s->count].follows_leader = true;
	}
	err = add_named(catalog, o, s, pmu, "mem-loads");
	if (!err && publishes(pmu, "mem-stores"))
		err = add_named(catalog, o, s, pmu, "mem-stores");
	return err;
}

static int add_ibs(struct pmutab_catalog *catalog, const struct record_options *o,
		   struct sampling *s, struct pt_pmu *pmu)
{
	uint64_t config[PT_NR_CONFIGS] = {};
	int err = 0;

	if (o->load_latency && !pt_pmu_has_term(pmu, "ldlat"))
		return pt_fail(-ERANGE, "-l needs an ldlat filter, which this CPU's IBS lacks");
	if (o->load_latency &&
	    (o->load_latency < IBS_MIN_LATENCY || o->load_latency > IBS_MAX_LATENCY))
		return pt_fail(-ERANGE, "-l %d is out of range: AMD's IBS takes %d to %d cycles",
			       o->load_latency, IBS_MIN_LATENCY, IBS_MAX_LATENCY);
	if (o->load_latency)
		err = pt_pmu_set_term(pmu, "ldlat", o->load_latency, config);
	/* IBS cannot tell user from kernel, but newer drivers filter for it. */
	if (!err && (o->user_only || o->kernel_only) && pt_pmu_has_term(pmu, "swfilt"))
		err = pt_pmu_set_term(pmu, "swfilt", 1, config);
	return err ?: add_on_pmu(catalog, o, s, pmu, "", config);
}

int choose_precise(struct pmutab_catalog *catalog, const struct record_options *o,
		   struct sampling *s)
{
	struct perf_event_attr *tracker;
	struct pt_pmu *pmus;
	int count = pt_catalog_pmus(catalog, &pmus), err = 0;

	*s = (struct sampling){};
	for (int i = 0; i < count && !err; i++) {
		if (!strcmp(pmus[i].name, "ibs_op"))
			err = add_ibs(catalog, o, s, &pmus[i]);
		else if (pmus[i].core && publishes(&pmus[i], "mem-loads"))
			err = add_core(catalog, o, s, &pmus[i]);
	}
	if (err)
		return err;
	if (!s->count)
		return pt_fail(-ENOENT, "this machine has no precise memory sampling");

	/* A core PMU's events may not cover every CPU, so another tracks the mappings. */
	tracker = sampling_add(s, o, "dummy", MEMORY_FIELDS);
	tracker->config = PERF_COUNT_SW_DUMMY;
	track_mappings(tracker);
	/* Physical addresses need the same privilege as the kernel's samples. */
	for (size_t i = 0; i < s->count && o->user_only; i++)
		s->events[i].attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PHYS_ADDR;
	return 0;
}
