// SPDX-License-Identifier: LGPL-2.1-only
/* Settles what each of a plan's events can count on this machine, with the caller's rights. */
#include <string.h>

#include "plan/scheduler.h"

static bool happens_only_in_kernel(const struct pt_event *event)
{
	return pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       pt_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* The name gains its "u" as it does in perf. */
static int restrict_to_user(struct pmutab_plan *plan, struct pt_event *event)
{
	size_t len = strlen(event->name);
	bool has_room = (len && event->name[len - 1] == '/') ||
			(*event->suffix && strpbrk(event->name, ":/"));

	event->modifiers |= PT_USER_ONLY;
	event->name = pt_sprintf(&plan->arena, "%s%su", event->name, has_room ? "" : ":");
	if (happens_only_in_kernel(event))
		event->note =
			"it happens in the kernel, so counting only user space always gives 0";
	else if (!event->note)
		event->note =
			"only user space is counted; the kernel needs root, CAP_PERFMON or kernel.perf_event_paranoid at 1 or less";
	return event->name ? 0 : -ENOMEM;
}

static bool can_be_restricted(const struct pt_event *event)
{
	if (event->modifiers & PT_LEVELS_GIVEN)
		return false;
	return event->preset ||
	       (event->encodings->type != PT_TYPE_TOOL && !pt_is_system_wide(event->encodings));
}

static bool opens_anything(const struct pmutab_plan *plan)
{
	const struct pt_evsel *evsel;

	pt_for_each(evsel, plan->evsels, plan->nr_evsels)
		if (evsel->event.nr_encodings && evsel->event.encodings->type != PT_TYPE_TOOL)
			return true;
	return false;
}

/* Whether the kernel's "mem-stores" is this event. */
static bool is_store_sampler(struct pmutab_plan *plan, const struct pt_encoding *encoding)
{
	struct pt_event event = { 0 };
	struct pt_encoding stores;

	return !pt_event_lookup(plan->catalog, &plan->arena, encoding->core, NULL, "mem-stores",
				&stores, &event) &&
	       stores.config[0] == encoding->config[0];
}

/*
 * Intel's events that time loads or sample stores rely on PEBS, which the kernel turns on only for
 * sampling. Other cores use the same codes for events that do count.
 */
static bool needs_sampling(struct pmutab_plan *plan, const struct pt_encoding *encoding)
{
	if (!encoding->core || !encoding->pmu || encoding->type != encoding->pmu->type)
		return false;
	switch (encoding->config[0] & 0xffff) {
	case 0x01cd:
	case 0x05d0:
	case 0x100b:
		return encoding->config[1] && pt_pmu_has_term(encoding->pmu, "ldlat");
	case 0x02cd:
	case 0x06d0:
		return is_store_sampler(plan, encoding);
	default:
		return false;
	}
}

static int settle_encoding(struct pmutab_plan *plan, struct pt_prober *prober,
			   struct pt_event *event, struct pt_encoding *encoding)
{
	int err;

	if (!pt_can_open(encoding))
		return 0;
	err = pt_prober_open(prober, event, encoding);
	if (err == -EMFILE || err == -ENFILE || err == -ENOMEM)
		return pt_fail(err, "cannot open %s: %s", event->name, strerrordesc_np(-err));
	if (err)
		encoding->unsupported = pt_prober_explain(prober, encoding, err);
	else if (needs_sampling(plan, encoding))
		event->doubt =
			"this event is made to be sampled with PEBS, and may stay at 0 when it is only counted";
	return 0;
}

int pt_settle_events(struct pmutab_plan *plan, struct pt_prober *prober)
{
	struct pt_evsel *evsel;
	int err = 0;

	if (!opens_anything(plan))
		return 0;
	pt_prober_learn_rights(prober);
	if (prober->denial)
		return pt_fail(prober->denial, "cannot count: %s",
			       pt_prober_explain(prober, &pt_dummy_encoding, prober->denial));
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		struct pt_event *event = &evsel->event;

		if (prober->kernel_denial && can_be_restricted(event))
			err = restrict_to_user(plan, event);
		for (int i = 0; !err && i < event->nr_encodings; i++)
			err = settle_encoding(plan, prober, event, &event->encodings[i]);
		if (err)
			return err;
	}
	return 0;
}
