// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "base/sysroot.h"
#include "sampler/events.h"
#include "util/containers.h"

#define PMU_DIR "/sys/bus/event_source/devices"
#define EXACT_INSTRUCTION 2

struct perf_event_attr *sampling_add_software(struct sampling *s, const struct record_options *o,
					      const char *name, uint64_t config)
{
	struct perf_event_attr *attr = sampling_add(s, o, name, 0);

	attr->config = config;
	return attr;
}

/* Intel's PEBS. On AMD, precision would hand the event to IBS, which counts something else. */
static bool has_precise_samples(const char *pmu)
{
	int64_t level = 0;

	pt_sys_read_int(NULL, &level, PMU_DIR "/%s/caps/max_precise", pmu);
	return level > 0 && pt_sys_exists(NULL, PMU_DIR "/%s/caps/pmu_name", pmu);
}

static const struct pt_cpulist *cpus_of(struct sampling *s, const char *pmu)
{
	struct pt_cpulist *cpus = must(pt_alloc(&s->arena, 1, sizeof(*cpus)));
	const char *path = must(pt_sprintf(&s->arena, PMU_DIR "/%s/cpus", pmu));

	return pt_cpulist_read(&s->arena, NULL, path, cpus) ? NULL : cpus;
}

static void take_encoding(struct perf_event_attr *attr, const struct perf_event_attr *from)
{
	attr->type = from->type;
	attr->config = from->config;
	attr->config1 = from->config1;
	attr->config2 = from->config2;
	attr->bp_type = from->bp_type;
	attr->pinned = from->pinned;
	attr->exclude_user |= from->exclude_user;
	attr->exclude_kernel |= from->exclude_kernel;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->exclude_hv = from->exclude_hv;
	attr->exclude_idle = from->exclude_idle;
	attr->exclude_host = from->exclude_host;
	attr->exclude_guest = from->exclude_guest;
}

/* Counting has no use for perf's terms "period=N" and "freq=N", so a plan leaves them alone. */
static void take_rate(struct perf_event_attr *attr, const char *name)
{
	const char *period = strstr(name, "period="), *frequency = strstr(name, "freq=");
	uint64_t rate =
		period || frequency ? strtoull(strchr(period ?: frequency, '=') + 1, NULL, 0) : 0;

	if (rate) {
		attr->sample_period = rate;
		attr->freq = !period;
	}
}

static int add_event(struct sampling *s, const struct record_options *o,
		     const struct pmutab_plan *plan, int index, const char *name)
{
	const struct pmutab_plan_event *event = pmutab_plan_info(plan)->events[index];
	struct pmutab_event encoding = { .size = sizeof(encoding) };
	struct sampler *sampler = &s->samplers[s->count];
	const char *unsupported = event->unsupported;
	struct perf_event_attr wanted, *attr;
	int err;

	if (event->measured || event->uncore)
		unsupported = "it belongs to no instruction; count it with 'pmutab stat'";
	if (unsupported)
		return pt_fail(-EOPNOTSUPP, "cannot sample by %s: %s", name, unsupported);
	if (s->count >= MAX_SAMPLERS - 1)
		return pt_fail(-E2BIG, "at most %d events can be sampled together",
			       MAX_SAMPLERS - 1);
	err = pmutab_plan_encoding(plan, index, 0, &encoding, &unsupported);
	if (err >= 0)
		err = pmutab_plan_attr(plan, index, 0, &wanted, sizeof(wanted));
	if (err < 0)
		return err;
	attr = sampling_add(s, o, must(pt_strdup(&s->arena, name)), 0);
	take_encoding(attr, &wanted);
	take_rate(attr, event->name);
	if (!*encoding.pmu || attr->type == PERF_TYPE_SOFTWARE)
		return 0;
	sampler->cpus = cpus_of(s, encoding.pmu);
	sampler->may_be_imprecise = has_precise_samples(encoding.pmu);
	if (sampler->may_be_imprecise)
		attr->precise_ip = EXACT_INSTRUCTION;
	return 0;
}

int sampling_add_plan(struct sampling *s, const struct record_options *o,
		      const struct pmutab_plan *plan, const char *const *names)
{
	const struct pmutab_plan_info *info = pmutab_plan_info(plan);

	for (int i = 0; i < info->nr_events; i++) {
		const struct pmutab_plan_event *event = info->events[i];
		int err;

		/* A formula may use the elapsed time, which no function has a share of. */
		if ((event->preset && !event->unsupported) || (event->hidden && event->measured))
			continue;
		err = add_event(s, o, plan, i, names ? names[i] : event->name);
		if (err)
			return err;
	}
	return 0;
}

struct perf_event_attr *sampling_finish(struct sampling *s, const struct record_options *o)
{
	struct perf_event_attr *tracker = NULL;

	for (size_t i = s->count; i--;) {
		struct perf_event_attr *attr = &s->events[i].attr;

		if (attr->type == PERF_TYPE_SOFTWARE)
			tracker = attr;
		/* With this field, the kernel samples every software event, whatever the period. */
		if (!attr->freq)
			attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	}
	/* A core PMU's events may take turns, or not cover every CPU. */
	if (!tracker) {
		tracker = sampling_add_software(s, o, "dummy", PERF_COUNT_SW_DUMMY);
		tracker->exclude_kernel = 1;
		tracker->exclude_callchain_kernel = 1;
	}
	sampling_track_code(tracker);
	return tracker;
}

int recorder_open_allowed(struct recorder *r, struct record_options *o,
			  int (*choose)(struct sampling *s, const struct record_options *o,
					void *data),
			  void *data)
{
	for (;;) {
		int err = choose(&r->sampling, o, data) ?: recorder_open(r);

		if (!err)
			return 0;
		sampling_free(&r->sampling);
		if (err != -EACCES || o->user_only || o->kernel_only || o->system_wide)
			return err;
		o->user_only = true;
	}
}
