// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/escape.h"
#include "page.h"

/* An event or a metric as it is labelled. */
struct series {
	const char *labels; /* NULL if it is not exported */
	double scale; /* from the plan's unit to the label's */
};

enum quantity {
	ESTIMATE,
	RAW,
	ENABLED,
	RUNNING,
	METRIC,
	COVERAGE
};

static const struct family {
	enum quantity quantity;
	const char *name, *help;
} families[] = {
	{ ESTIMATE, "pmutab_events_total", "Events, scaled up for the time without a counter." },
	{ RAW, "pmutab_events_raw_total", "Events as the counter saw them, unscaled." },
	{ ENABLED, "pmutab_event_enabled_seconds_total", "Time that the event was to be counted." },
	{ RUNNING, "pmutab_event_running_seconds_total", "Time that the event had a counter." },
	{ METRIC, "pmutab_metric", "A metric over the time since the last reading." },
	{ COVERAGE, "pmutab_metric_coverage_ratio", "The part of that time that was counted." },
};

/* Control characters and bytes that are not UTF-8 are spelt \xNN, which keeps names apart. */
static void add_label(struct pt_strbuf *buf, const char *name, const char *value)
{
	struct pt_strbuf printable = {};

	pt_escape_terminal(&printable, value);
	pt_buf_puts(buf, buf->len ? "," : "");
	pt_buf_puts(buf, name);
	pt_buf_puts(buf, "=\"");
	for (const char *c = pt_buf_str(&printable); *c; c++) {
		if (*c == '\\' || *c == '"')
			pt_buf_putc(buf, '\\');
		pt_buf_putc(buf, *c);
	}
	pt_buf_putc(buf, '"');
	buf->failed |= printable.failed;
	pt_buf_free(&printable);
}

/* Labels the last of @nr series. Prometheus refuses a second series with the same labels. */
static int name_series(struct page *page, struct series *all, int nr, const char *kind,
		       const char *name, const char *unit)
{
	struct series *series = &all[nr - 1];
	struct pt_strbuf *labels = &page->text;

	series->scale = !strcmp(unit, "msec") ? 1e-3 : 1;
	labels->len = 0;
	add_label(labels, kind, name);
	if (*unit)
		add_label(labels, "unit", series->scale == 1 ? unit : "seconds");
	for (int i = 0; i < nr - 1; i++)
		if (all[i].labels && !strcmp(all[i].labels, pt_buf_str(labels)))
			return 0;
	series->labels = pt_strdup(&page->arena, pt_buf_str(labels));
	return series->labels && !labels->failed ? 0 : pt_nomem();
}

int page_init(struct page *page, const struct pmutab_plan_info *plan)
{
	int err = 0;

	page->events = pt_alloc(&page->arena, plan->nr_events, sizeof(*page->events));
	page->metrics = pt_alloc(&page->arena, plan->nr_metrics, sizeof(*page->metrics));
	if (!page->events || !page->metrics)
		return -ENOMEM;
	for (int i = 0; !err && i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];

		if (event->hidden)
			continue;
		page->nr_unsupported += !!event->unsupported;
		err = name_series(page, page->events, i + 1, "event", event->name, event->unit);
	}
	for (int i = 0; !err && i < plan->nr_metrics; i++)
		err = name_series(page, page->metrics, i + 1, "metric", plan->metrics[i]->name,
				  plan->metrics[i]->unit);
	return err;
}

static void start_sample(struct page *page, const struct family *family,
			 const struct series *series)
{
	struct pt_strbuf *text = &page->text;

	pt_buf_puts(text, family->name);
	pt_buf_putc(text, '{');
	pt_buf_puts(text, series->labels);
	pt_buf_putc(text, ',');
	pt_buf_add(text, page->place.data, page->place.len);
	pt_buf_puts(text, "} ");
}

static void add_total(struct pt_strbuf *text, enum quantity quantity,
		      const struct pmutab_count *total, double scale)
{
	if (quantity == ENABLED || quantity == RUNNING) {
		uint64_t time = quantity == ENABLED ? total->sum.enabled : total->sum.running;

		pt_buf_double(text, (double)time / PT_NSEC_PER_SEC);
	} else {
		uint64_t count = quantity == RAW ? total->sum.raw : total->whole;

		if (scale == 1)
			pt_buf_u64(text, count);
		else
			pt_buf_double(text, (double)count * scale);
	}
	pt_buf_putc(text, '\n');
}

static void add_events(struct page *page, const struct family *family,
		       const struct pmutab_plan_info *plan, const struct account *account)
{
	for (int i = 0; i < plan->nr_events; i++) {
		const struct series *series = &page->events[i];

		if (!series->labels || !account->totals[i].sources ||
		    !account_counts(account, plan->events[i]))
			continue;
		start_sample(page, family, series);
		add_total(&page->text, family->quantity, &account->totals[i],
			  plan->events[i]->scale * series->scale);
	}
}

static void add_metrics(struct page *page, const struct family *family,
			const struct pmutab_plan_info *plan, const struct account *account)
{
	if (!account->live && !account->uncore)
		return;
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct series *series = &page->metrics[i];
		const struct pmutab_metric_value *value = &account->metrics[i];

		/* A sample cannot say that it is suspect. */
		if (!series->labels || value->absent || value->state > PMUTAB_SCALED ||
		    !isfinite(value->value))
			continue;
		start_sample(page, family, series);
		pt_buf_double(&page->text, family->quantity == METRIC ?
						   value->value * series->scale :
						   value->coverage);
		pt_buf_putc(&page->text, '\n');
	}
}

static void add_subject(struct page *page, const struct family *family,
			const struct pmutab_plan_info *plan, const struct subject *subject)
{
	struct pt_strbuf *place = &page->place;
	const struct account *account;
	size_t cgroup_len;

	place->len = 0;
	if (subject->cgroup)
		add_label(place, "cgroup", subject->cgroup);
	cgroup_len = place->len;
	pt_for_each(account, subject->accounts, subject->nr_accounts) {
		if (account->cpu >= 0) {
			place->len = cgroup_len;
			pt_buf_puts(place, cgroup_len ? ",cpu=\"" : "cpu=\"");
			pt_buf_u64(place, account->cpu);
			pt_buf_putc(place, '"');
		}
		if (family->quantity < METRIC)
			add_events(page, family, plan, account);
		else
			add_metrics(page, family, plan, account);
	}
}

static void add_heading(struct pt_strbuf *text, const char *name, const char *type,
			const char *help)
{
	const char *const words[] = {
		"# HELP ", name, " ", help, "\n# TYPE ", name, " ", type, "\n"
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		pt_buf_puts(text, words[i]);
}

static void add_gauge(struct pt_strbuf *text, const char *name, const char *help, int value)
{
	add_heading(text, name, "gauge", help);
	pt_buf_printf(text, "%s %d\n", name, value);
}

int page_render(struct page *page, const struct collector *collector)
{
	struct pt_strbuf *text = &page->text;
	const struct family *family;

	text->len = 0;
	pt_for_each(family, families, ARRAY_SIZE(families)) {
		bool counter = family->quantity < METRIC;

		if (!counter && !collector->info->nr_metrics)
			continue;
		add_heading(text, family->name, counter ? "counter" : "gauge", family->help);
		for (int i = 0; i < collector->nr_subjects; i++)
			add_subject(page, family, collector->info, collector->subjects[i]);
	}
	add_gauge(text, "pmutab_unsupported_events", "Events that this machine cannot count.",
		  page->nr_unsupported);
	add_gauge(text, "pmutab_unopened_targets",
		  "CPUs, or pairs of a cgroup and a CPU, whose counters did not open.",
		  collector->nr_unopened);
	if (!text->failed && !page->place.failed)
		return 0;
	pt_buf_free(text);
	pt_buf_free(&page->place);
	return pt_nomem();
}

void page_free(struct page *page)
{
	pt_buf_free(&page->text);
	pt_buf_free(&page->place);
	pt_arena_free(&page->arena);
}
