// SPDX-License-Identifier: LGPL-2.1-only
/* Builds a plan in three steps: select its events, schedule them, and describe the result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/sysroot.h"
#include "plan/definition.h"
#include "plan/probe.h"
#include "plan/request.h"

/* Only where the catalog was consulted anyway: software events need no table. */
static int note_unknown_cpu(struct pmutab_plan *plan)
{
	const struct pt_evsel *evsel;

	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		const struct pt_core *core =
			evsel->event.nr_encodings ? evsel->event.encodings->core : NULL;

		if (core && !core->table && core->cpuid)
			return pt_plan_note(plan, "no table matches this CPU, %s", core->cpuid);
	}
	return 0;
}

static bool is_all_uncore(const struct pmutab_plan *plan)
{
	const struct pt_evsel *evsel;
	bool any = false;

	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		if (pt_event_is(&evsel->event, PT_TYPE_TOOL, PT_TOOL_DURATION_TIME))
			continue;
		if (!pt_event_is_uncore(&evsel->event))
			return false;
		any = true;
	}
	return any;
}

/* On arm64 each event must ask, by a format term, and the administrator must have agreed. */
static bool must_ask_for_user_reads(struct pt_pmu *pmu)
{
#ifdef __aarch64__
	int64_t allowed;

	return !pt_sys_read_int(NULL, &allowed, "/proc/sys/kernel/perf_user_access") && allowed &&
	       pt_pmu_has_term(pmu, "rdpmc");
#else
	return false;
#endif
}

static void allow_user_reads(struct pmutab_plan *plan)
{
	struct pt_encoding *encoding;
	struct pt_evsel *evsel;

	plan->user_reads = true;
	pt_for_each(evsel, plan->evsels, plan->nr_evsels) {
		pt_for_each(encoding, evsel->event.encodings, evsel->event.nr_encodings) {
			struct pt_pmu *pmu = encoding->core ? encoding->core->pmu : NULL;

			/* A 64-bit counter may be two chained ones, which only the kernel reads. */
			if (pmu && !encoding->config[1] && must_ask_for_user_reads(pmu))
				pt_pmu_set_term(pmu, "rdpmc", 1, encoding->config);
		}
	}
}

/* Groups are tried on those of the plan's CPUs that are online now, or else on all. */
static int choose_trial_cpus(struct pmutab_plan *plan, struct pt_cpulist *cpus)
{
	struct pt_cpulist wanted;
	int nr = 0, err = pt_cpulist_online(&plan->arena, plan->catalog->root, cpus);

	if (err || !plan->cpu_list)
		return err;
	err = pt_cpulist_parse(&plan->arena, plan->cpu_list, &wanted);
	for (int i = 0; !err && i < cpus->nr; i++)
		if (pt_cpulist_has(&wanted, cpus->cpus[i]))
			cpus->cpus[nr++] = cpus->cpus[i];
	cpus->nr = nr ?: cpus->nr;
	return err;
}

static int schedule(struct pmutab_plan *plan, uint64_t flags)
{
	struct pt_target trial = { .nr_tids = 1 };
	struct pt_cpulist cpus;
	int ret = 0;

	if (flags & PMUTAB_REQUEST_WIDEN && !plan->info.cpus && is_all_uncore(plan))
		plan->info.cpus = "all";
	if (plan->info.cpus && !(flags & PMUTAB_REQUEST_BY_THREAD)) {
		trial = (struct pt_target){ .cpus = &cpus };
		ret = choose_trial_cpus(plan, &cpus);
	}
	for (int i = 0; trial.nr_tids && i < plan->nr_evsels; i++)
		if (plan->evsels[i].cgroup)
			return pt_fail(-EINVAL, "cgroups are counted on whole CPUs: add -a or -C");
	if (flags & PMUTAB_REQUEST_USER_READS)
		allow_user_reads(plan);
	ret = ret ?: pt_schedule(plan, &trial, flags);
	plan->info.nr_passes = ret;
	return ret < 0 ? ret : 0;
}

static const char *why_no_encoding(const struct pt_event *event)
{
	for (int i = 0; i < event->nr_encodings; i++)
		if (!event->encodings[i].unsupported)
			return NULL;
	return event->nr_encodings ? event->encodings->unsupported : NULL;
}

static struct pmutab_plan_event describe_event(const struct pmutab_plan *plan,
					       const struct pt_evsel *evsel)
{
	const struct pt_event *event = &evsel->event;
	const struct pt_metric *formula = evsel->formula;
	const char *unsupported = why_no_encoding(event);

	for (int i = 0; formula && !unsupported && i < formula->nr_operands; i++)
		unsupported = why_no_encoding(&plan->evsels[formula->operands[i]].event);
	return (struct pmutab_plan_event){
		.name = event->name,
		.unit = event->unit,
		.cgroup = evsel->cgroup,
		.note = event->note,
		.split = evsel->split,
		.unsupported = unsupported,
		.scale = event->scale,
		.nr_pmus = event->nr_encodings,
		.group = event->group,
		.pass = evsel->pass,
		.hidden = evsel->hidden,
		.preset = event->preset,
		.measured = event->nr_encodings && event->encodings->type == PT_TYPE_TOOL,
		.uncore = pt_event_is_uncore(event),
		.per_core = event->modifiers & PT_PER_CORE,
		.snapshot = event->snapshot,
	};
}

static struct pmutab_plan_metric describe_metric(const struct pt_metric *metric)
{
	return (struct pmutab_plan_metric){
		.name = metric->name,
		.unit = metric->unit,
		.title = metric->title,
		.beside = metric->beside,
		.level = metric->level,
		.asked_for = metric->asked_for,
		.minor = metric->minor,
		.more_is_better = metric->more_is_better,
		.sample = metric->sample,
		.missing = pt_metric_missing(metric),
	};
}

/* The list has the last first. */
static void write_definitions(struct pt_strbuf *text, const struct pt_user_metric *user)
{
	const struct pt_imported_metric *metric = &user->definition.metric;

	if (user->next)
		write_definitions(text, user->next);
	pt_buf_puts(text, metric->name);
	if (metric->scale_unit)
		pt_buf_printf(text, " [%s]", metric->scale_unit);
	pt_buf_puts(text, " = ");
	for (const char *c = metric->formula; *c; c++)
		pt_buf_putc(text, (char)(*c == '\n' || *c == '\r' ? ' ' : *c));
	pt_buf_putc(text, '\n');
}

static int describe_definitions(struct pmutab_plan *plan)
{
	struct pt_strbuf text = { 0 };

	if (!plan->formulas || !plan->formulas->user_metrics)
		return 0;
	write_definitions(&text, plan->formulas->user_metrics);
	plan->info.definitions = text.failed ? NULL : pt_strdup(&plan->arena, pt_buf_str(&text));
	pt_buf_free(&text);
	return plan->info.definitions ? 0 : pt_nomem();
}

int pt_plan_freeze(struct pmutab_plan *plan)
{
	struct pt_arena *arena = &plan->arena;
	struct pmutab_plan_event *events = pt_alloc(arena, plan->nr_evsels, sizeof(*events));
	struct pmutab_plan_metric *metrics = pt_alloc(arena, plan->nr_metrics, sizeof(*metrics));
	const struct pmutab_plan_event **event_list =
		pt_alloc(arena, plan->nr_evsels, sizeof(void *));
	const struct pmutab_plan_metric **metric_list =
		pt_alloc(arena, plan->nr_metrics, sizeof(void *));

	if (!events || !metrics || !event_list || !metric_list)
		return -ENOMEM;
	for (int i = 0; i < plan->nr_evsels; i++) {
		events[i] = describe_event(plan, &plan->evsels[i]);
		event_list[i] = &events[i];
	}
	for (int i = 0; i < plan->nr_metrics; i++) {
		metrics[i] = describe_metric(plan->metrics[i]);
		metric_list[i] = &metrics[i];
	}
	plan->info = (struct pmutab_plan_info){
		.events = event_list,
		.metrics = metric_list,
		.notes = plan->notes,
		.cpus = plan->info.cpus,
		.nr_events = plan->nr_evsels,
		.nr_metrics = plan->nr_metrics,
		.nr_notes = plan->nr_notes,
		.nr_passes = plan->info.nr_passes ?: 1,
	};
	return describe_definitions(plan);
}

int pmutab_plan_build(struct pmutab_catalog *catalog, const struct pmutab_request *request,
		      struct pmutab_plan **built)
{
	struct pmutab_plan *plan = calloc(1, sizeof(*plan));
	int err;

	*built = NULL;
	if (!plan)
		return pt_nomem();
	err = catalog ? 0 : pmutab_catalog_open(NULL, &plan->own_catalog);
	plan->catalog = catalog ?: plan->own_catalog;
	err = err ?: pt_plan_select(plan, request);
	if (!err && !request->nr_saved)
		err = note_unknown_cpu(plan) ?: schedule(plan, request->flags);
	err = err ?: pt_plan_freeze(plan);
	if (err)
		pmutab_plan_free(plan);
	else
		*built = plan;
	return err;
}

void pmutab_plan_free(struct pmutab_plan *plan)
{
	struct pmutab_catalog *catalog = plan ? plan->own_catalog : NULL;

	if (plan)
		pt_plan_free(plan);
	pmutab_catalog_close(catalog);
	free(plan);
}

const struct pmutab_plan_info *pmutab_plan_info(const struct pmutab_plan *plan)
{
	return &plan->info;
}

int pmutab_plan_encoding(const struct pmutab_plan *plan, int number, int index,
			 struct pmutab_event *out, const char **unsupported)
{
	const struct pt_event *event;

	if (number < 0 || number >= plan->nr_evsels || index < 0 ||
	    index >= plan->evsels[number].event.nr_encodings)
		return pt_fail(-ERANGE, "the plan has no PMU %d for event %d", index, number);
	event = &plan->evsels[number].event;
	*unsupported = event->encodings[index].unsupported;
	return pt_event_describe(event, &event->encodings[index], out);
}
