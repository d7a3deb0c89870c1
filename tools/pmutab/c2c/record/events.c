// SPDX-License-Identifier: GPL-2.0-only
/* The events and attrs follow what perf c2c record asks for on each kind of CPU. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "c2c/code/decode.h"
#include "c2c/record/record.h"
#include "symbols/unwind.h"
#include "util/containers.h"

#define PMUS "/sys/bus/event_source/devices"
#define RELEASE "/proc/sys/kernel/osrelease"
#define DEFAULT_LOAD_LATENCY 30
/* Enough for a function's own variables, and for the way out of a lock or an atomic. */
#define SAMPLED_STACK 512
#define IBS_MIN_LATENCY 128
#define IBS_MAX_LATENCY 2048
/* SPE picks one operation in so many, of any kind. A core runs about this many a second. */
#define SPE_OPERATIONS 1000000000
#define SPE_MIN_PERIOD 4096
#define SPE_MAX_PERIOD (1 << 23)
#define SPE_MAX_LATENCY 4095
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

static bool pmu_has(const struct pmus *pmus, const char *pmu, const char *file)
{
	return pt_sys_exists(pmus->root, PMUS "/%s/%s", pmu, file);
}

/* NULL if the PMU is on every CPU. */
static const struct pt_cpulist *cpus_of(struct pmus *pmus, const char *pmu)
{
	struct pt_cpulist *cpus = must(pt_alloc(&pmus->arena, 1, sizeof(*cpus)));
	const char *file = pt_starts_with(pmu, "arm_spe") ? "cpumask" : "cpus";
	const char *path = must(pt_sprintf(&pmus->arena, PMUS "/%s/%s", pmu, file));

	return pt_cpulist_read(&pmus->arena, pmus->root, path, cpus) ? NULL : cpus;
}

static int add_on_pmu(struct pmus *pmus, const struct record_options *o, struct sampling *s,
		      const char *pmu, const char *terms, uint64_t fields)
{
	const char *name = must(pt_sprintf(&pmus->arena, "%s/%s/", pmu, terms));
	struct pmutab_event event = { .size = sizeof(event) };
	int err = pmutab_lookup(pmus->catalog, name, 0, &event);
	struct perf_event_attr *attr;

	if (err < 0)
		return err;
	if (s->count >= MAX_SAMPLERS - 1)
		return pt_fail(-E2BIG, "this machine has too many kinds of core");
	s->samplers[s->count].cpus = cpus_of(pmus, pmu);
	attr = sampling_add(s, o, name, fields);
	attr->type = event.type;
	attr->config = event.config;
	attr->config1 = event.config1;
	attr->config2 = event.config2;
	return 0;
}

/* Only the kernel's own files count: it publishes them where it can decode the samples. */
static int add_if_published(struct pmus *pmus, const struct record_options *o, struct sampling *s,
			    const char *pmu, const char *name)
{
	/* Intel has the latency filter, and needs PEBS. POWER marks instructions instead. */
	bool pebs = pmu_has(pmus, pmu, "format/ldlat");
	int err;

	if (!pt_sys_exists(pmus->root, PMUS "/%s/events/%s", pmu, name))
		return 0;
	if (pebs && !strcmp(name, "mem-loads"))
		name = must(pt_sprintf(&pmus->arena, "%s,ldlat=%d", name,
				       o->load_latency ?: DEFAULT_LOAD_LATENCY));
	err = add_on_pmu(pmus, o, s, pmu, name, MEMORY_FIELDS);
	if (!err && pebs)
		s->events[s->count - 1].attr.precise_ip = EXACT_INSTRUCTION;
	return err;
}

static int add_core(struct pmus *pmus, const struct record_options *o, struct sampling *s,
		    const char *pmu)
{
	size_t before = s->count;
	/* From Sapphire Rapids on, loads have no data source unless this event leads them. */
	int err = add_if_published(pmus, o, s, pmu, "mem-loads-aux");

	s->samplers[s->count].follows_leader = s->count > before;
	if (!err)
		err = add_if_published(pmus, o, s, pmu, "mem-loads");
	return err ?: add_if_published(pmus, o, s, pmu, "mem-stores");
}

static int add_ibs(struct pmus *pmus, const struct record_options *o, struct sampling *s,
		   const char *pmu)
{
	const char *terms = "";

	if (o->load_latency && !pmu_has(pmus, pmu, "format/ldlat"))
		return pt_fail(-ERANGE, "-l needs an ldlat filter, which this CPU's IBS lacks");
	if (o->load_latency &&
	    (o->load_latency < IBS_MIN_LATENCY || o->load_latency > IBS_MAX_LATENCY))
		return pt_fail(-ERANGE, "-l %d is out of range: AMD's IBS takes %d to %d cycles",
			       o->load_latency, IBS_MIN_LATENCY, IBS_MAX_LATENCY);
	/* IBS cannot tell user from kernel, but newer drivers filter for it. */
	if (o->user_only || o->kernel_only) {
		if (!pmu_has(pmus, pmu, "format/swfilt"))
			return pt_fail(
				-ENOTSUP,
				"this kernel's AMD IBS driver cannot tell user code from kernel code; to use it, run as root and without -u or -k");
		terms = "swfilt=1";
	}
	if (o->load_latency)
		terms = must(pt_sprintf(&pmus->arena, "%s%sldlat=%d", terms, *terms ? "," : "",
					o->load_latency));
	return add_on_pmu(pmus, o, s, pmu, terms, MEMORY_FIELDS);
}

static int add_spe(struct pmus *pmus, const struct record_options *o, struct sampling *s,
		   const char *pmu)
{
	struct perf_event_attr *attr;
	const char *terms;
	int err;

	if (o->load_latency > SPE_MAX_LATENCY)
		return pt_fail(-ERANGE, "-l %d is out of range: Arm SPE takes up to %d cycles",
			       o->load_latency, SPE_MAX_LATENCY);
	if (o->call_chains)
		return pt_fail(-ENOTSUP, "Arm SPE records no call chains; to use it, leave out -g");
	/* Stores are quick, so a latency filter would hide them, and there is none unless asked. */
	terms = must(pt_sprintf(
		&pmus->arena,
		"ts_enable=1,pa_enable=%d,load_filter=1,store_filter=1,jitter=1,min_latency=%d",
		!o->user_only, o->load_latency));
	err = add_on_pmu(pmus, o, s, pmu, terms, 0);
	if (err)
		return err;
	attr = &s->events[s->count - 1].attr;
	attr->freq = 0;
	attr->sample_period =
		MIN(MAX(SPE_OPERATIONS / o->frequency, SPE_MIN_PERIOD), SPE_MAX_PERIOD);
	return 0;
}

bool is_spe(const struct written_event *event)
{
	return pt_starts_with(event->name, "arm_spe");
}

void explain_refusal(const struct pmus *pmus, const struct record_options *o, int err)
{
	char release[64] = "";

	if (err != -EINVAL || o->system_wide || !pmu_has(pmus, "ibs_op", "type") ||
	    !pt_sys_exists(pmus->root, RELEASE))
		return;
	if (pt_sys_read(pmus->root, release, sizeof(release), RELEASE) > 0 &&
	    strverscmp(release, "6.2") < 0)
		pt_set_error(
			"before Linux 6.2, AMD's IBS samples only whole CPUs; to use it, run as root and add -a");
}

int choose_precise(struct pmus *pmus, const struct record_options *o, struct sampling *s)
{
	struct perf_event_attr *tracker;
	const char **names;
	int count = pt_sys_list(pmus->root, &pmus->arena, &names, PMUS), err = 0;

	*s = (struct sampling){};
	for (int i = 0; i < count && !err; i++) {
		if (!strcmp(names[i], "ibs_op"))
			err = add_ibs(pmus, o, s, names[i]);
		else if (pt_starts_with(names[i], "arm_spe"))
			err = add_spe(pmus, o, s, names[i]);
		else if (pmu_has(pmus, names[i], "events/mem-loads"))
			err = add_core(pmus, o, s, names[i]);
	}
	if (err)
		return err;
	if (!s->count)
		return pt_fail(-ENOENT, "this machine has no precise memory sampling");

	/* A core PMU's events may not cover every CPU, so another tracks the mappings. */
	tracker = sampling_add(s, o, "dummy", MEMORY_FIELDS);
	tracker->config = PERF_COUNT_SW_DUMMY;
	track_mappings(tracker);
	/* A trace does not say which thread it is of. */
	tracker->context_switch = is_spe(s->events);
	/* Physical addresses need the same privilege as the kernel's samples. */
	for (size_t i = 0; i < s->count && o->user_only; i++)
		s->events[i].attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PHYS_ADDR;
	return 0;
}
