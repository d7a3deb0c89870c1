// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "base/event_name.h"
#include "base/text.h"
#include "counts.h"

#define MAX_EVENTS 16384

static int check_size(const struct counts *counts)
{
	if (counts->nr_events > MAX_EVENTS)
		return pt_fail(-E2BIG, "more than %d events", MAX_EVENTS);
	if ((int64_t)counts->nr_events * counts->nr_scopes > MAX_CELLS)
		return pt_fail(-E2BIG,
			       "%d events in %d scopes are more than the limit of %d counts",
			       counts->nr_events, counts->nr_scopes, MAX_CELLS);
	return 0;
}

static bool keep_text(struct counts *counts, const char **text)
{
	if (!*text)
		return true;
	*text = pt_pool_text(&counts->texts, *text);
	return *text != NULL;
}

/* The key is both texts, with a NUL between them. */
static int number_pair(struct counts *counts, struct pt_pool *keys, const char *a, const char *b)
{
	counts->key.len = 0;
	pt_buf_add(&counts->key, a, strlen(a) + 1);
	pt_buf_puts(&counts->key, b);
	return counts->key.failed ? pt_nomem() :
				    pt_pool_add(keys, counts->key.data, counts->key.len);
}

/* Finds or adds the event like @model. Its copies are numbered from 1. */
static int find_event(struct counts *counts, struct saved_event model, int copy)
{
	struct saved_event *added;
	char tag[16];
	int number;

	snprintf(tag, sizeof(tag), "%d", 2 * copy + model.is_sum);
	number = number_pair(counts, &counts->event_keys, model.name, tag);
	if (number < counts->nr_events)
		return number;
	if (!keep_text(counts, &model.unit) || !keep_text(counts, &model.note))
		return -ENOMEM;
	added = pt_append(&counts->events, &counts->nr_events);
	if (!added)
		return -ENOMEM;
	*added = (struct saved_event){ pt_pool_at(&counts->event_keys, number),
				       model.unit,
				       model.note,
				       model.scale,
				       model.has_raw,
				       model.is_share,
				       .is_duration =
					       pt_starts_with_any_case(model.name, "duration_time"),
				       .is_peak = !pt_casecmp(model.name, "peak_memory"),
				       .is_sum = model.is_sum,
				       .is_copy = copy > 0,
				       .copy = -1,
				       .sum = -1,
				       .next_part = -1 };
	return check_size(counts) ?: number;
}

static int link_part(struct counts *counts, int part, int copy)
{
	struct saved_event model = counts->events[part];
	struct pt_event_name name;
	int sum, last;

	if (pt_split_event_name(&counts->arena, model.name, &name))
		return -ENOMEM;
	if (model.is_share || !pt_is_hybrid_pmu(name.pmu))
		return 0;
	model.name = name.without_pmu;
	model.is_sum = true;
	sum = find_event(counts, model, copy);
	if (sum < 0)
		return sum;
	for (last = sum; counts->events[last].next_part >= 0;)
		last = counts->events[last].next_part;
	counts->events[last].next_part = part;
	counts->events[sum].nr_parts++;
	counts->events[part].sum = sum;
	return 0;
}

static int add_event(struct counts *counts, struct saved_event model, int copy)
{
	int before = counts->nr_events;
	int number = find_event(counts, model, copy);

	return number < before ? number : link_part(counts, number, copy) ?: number;
}

/* A row mostly has the next event or scope, or the same again; hashing would cost more. */
static int event_of(struct counts *counts, const struct saved_row *row)
{
	for (int step = 1; step >= 0 && counts->nr_events; step--) {
		int guess = counts->last_event + step < counts->nr_events ?
				    counts->last_event + step :
				    0;
		const struct saved_event *event = &counts->events[guess];

		if (!event->is_sum && !event->is_copy && !strcmp(event->name, row->name))
			return guess;
	}
	return add_event(counts,
			 (struct saved_event){ row->name, row->unit, row->note, 0, row->has_raw,
					       row->is_metric },
			 0);
}

static int scope_of(struct counts *counts, const struct saved_row *row)
{
	int number, room = counts->nr_scopes;
	struct saved_scope *added;
	const char *label;

	for (number = counts->last_scope; number <= counts->last_scope + 1 && number < room;
	     number++) {
		const struct pmutab_scope *guess = &counts->scopes[number].scope;

		if (!row->cgroup && !guess->cgroup && !strcmp(guess->label, row->scope))
			return number;
	}
	number = number_pair(counts, &counts->scope_keys, row->scope, row->cgroup ?: "");
	if (number < room)
		return number;
	added = pt_append(&counts->present, &room) ?
			pt_append(&counts->scopes, &counts->nr_scopes) :
			NULL;
	if (!added)
		return -ENOMEM;
	label = pt_pool_at(&counts->scope_keys, number);
	added->scope = (struct pmutab_scope){ label, row->at, 1,
					      row->cgroup ? label + strlen(label) + 1 : NULL };
	return check_size(counts) ?: number;
}

/* The value of a row with a unit is its raw count, scaled up for multiplexing, times a scale. */
static double scale_of(const struct saved_row *row)
{
	if (!row->has_raw || !*row->unit || !row->count.sum.raw || !pt_has_value(row->count.state))
		return 0;
	return row->count.value * pt_coverage(&row->count.sum) / (double)row->count.sum.raw;
}

int counts_enter(struct counts *counts, const struct saved_row *row, struct saved_count *saved)
{
	struct pmutab_scope *scope;
	struct saved_event *event;

	*saved = (struct saved_count){
		event_of(counts, row),	0, row->count, row->ratio, row->spread,
		saved_utilized(row) > 0
	};
	saved->scope = saved->event < 0 ? saved->event : scope_of(counts, row);
	if (saved->scope < 0)
		return saved->scope;
	counts->last_event = saved->event;
	counts->last_scope = saved->scope;
	event = &counts->events[saved->event];
	scope = &counts->scopes[saved->scope].scope;
	if (event->scale == 0)
		event->scale = scale_of(row);
	if (row->nr_cpus > scope->nr_cpus)
		scope->nr_cpus = row->nr_cpus;
	saved->count.sources = row->nr_cpus ?: 1;
	if (row->ratio.label && (!event->label || strcmp(event->label, row->ratio.label) != 0))
		event->label = pt_pool_text(&counts->texts, row->ratio.label);
	saved->ratio.label = row->ratio.label ? event->label : NULL;
	return keep_text(counts, &saved->count.reason) ? 0 : -ENOMEM;
}

static int widen(const struct counts *counts, struct saved_scope *scope)
{
	while (scope->nr_cells < counts->nr_events)
		if (!pt_append(&scope->cells, &scope->nr_cells))
			return -ENOMEM;
	return 0;
}

/*
 * perf does not save groups. But their members come together and run equally long, and an event
 * that comes again starts another group if a further event follows it.
 */
static void place_event(struct counts *counts, struct saved_event *event, int earlier_group,
			const struct pmutab_reading *times)
{
	bool same_times = counts->nr_groups && times->running == counts->group_times.running &&
			  times->enabled == counts->group_times.enabled;

	if (!same_times || counts->repeated) {
		counts->nr_groups++;
		counts->group_size = 0;
	}
	if (same_times && counts->repeated)
		counts->events[counts->repeated].group = counts->nr_groups;
	counts->repeated = earlier_group == counts->nr_groups && counts->group_size > 1 ?
				   (int)(event - counts->events) :
				   0;
	counts->group_size++;
	counts->group_times = *times;
	event->group = counts->nr_groups;
	event->position = ++counts->nr_positions;
	if (event->sum >= 0 && !counts->events[event->sum].position) {
		counts->events[event->sum].group = event->group;
		counts->events[event->sum].position = ++counts->nr_positions;
	}
}

/* An event that was asked for twice has two rows in each scope. */
static int put(struct counts *counts, const struct saved_count *saved)
{
	struct saved_scope *scope = &counts->scopes[saved->scope];
	int index = saved->event, earlier_group = 0;

	for (int copy = 1; !widen(counts, scope); copy++) {
		struct saved_event *event = &counts->events[index];
		int next = event->copy;

		if (!scope->cells[index].now.count.sources) {
			scope->cells[index].now = *saved;
			if (!event->position)
				place_event(counts, event, earlier_group, &saved->count.sum);
			return 0;
		}
		earlier_group = event->group;
		next = next < 0 ? add_event(counts, *event, copy) : next;
		if (next < 0)
			return next;
		counts->events[index].copy = next;
		index = next;
	}
	return -ENOMEM;
}

static void find_present(struct counts *counts, const struct saved_count *saved, int nr_saved)
{
	int nr = 0;

	for (int i = 0; i < nr_saved; i++) {
		struct saved_scope *scope = &counts->scopes[saved[i].scope];

		if (scope->is_present)
			continue;
		scope->is_present = true;
		counts->turnover +=
			nr < counts->nr_present && counts->present[nr] != saved[i].scope;
		counts->present[nr++] = saved[i].scope;
	}
	counts->turnover += nr != counts->nr_present;
	counts->nr_present = nr;
}

int counts_fill(struct counts *counts, const struct saved_count *saved, int nr)
{
	int err = 0;

	for (int i = 0; i < counts->nr_present; i++) {
		struct saved_scope *scope = present_scope(counts, i);

		scope->is_present = false;
		for (int j = 0; j < scope->nr_cells; j++)
			scope->cells[j].now.count = (struct pmutab_count){ 0 };
	}
	find_present(counts, saved, nr);
	for (int i = 0; i < nr && !err; i++)
		err = put(counts, &saved[i]);
	for (int i = 0; i < counts->nr_present && !err; i++)
		err = widen(counts, present_scope(counts, i));
	return err;
}

void counts_add(const struct saved_event *event, struct pmutab_count *total,
		const struct pmutab_count *part)
{
	if (event->is_share && total->sources)
		*total = pt_count_missing(PMUTAB_UNDEFINED,
					  "shares cannot be added up without their counts");
	else if (!event->is_peak)
		pt_count_add(total, part);
	else if (!total->sources || part->value > total->value)
		*total = *part;
}

void counts_accumulate(struct counts *counts, bool new_run)
{
	counts->nr_runs += new_run;
	for (int i = 0; i < counts->nr_present; i++) {
		struct saved_scope *scope = present_scope(counts, i);

		for (int j = 0; j < scope->nr_cells; j++) {
			struct saved_event *event = &counts->events[j];
			struct cell *cell = &scope->cells[j];

			if (!cell->now.count.sources)
				continue;
			event->nr_runs += event->last_run != counts->nr_runs;
			event->last_run = counts->nr_runs;
			counts_add(event, &cell->total, &cell->now.count);
			/* They are the same counters, at another time. */
			cell->total.sources = cell->now.count.sources;
		}
	}
}

void counts_take_totals(struct counts *counts)
{
	for (int i = 0; i < counts->nr_scopes; i++) {
		struct saved_scope *scope = &counts->scopes[i];

		for (int j = 0; j < scope->nr_cells; j++) {
			struct pmutab_count total = scope->cells[j].total;

			/* A total of fewer runs than the rest would spoil every ratio that it is in. */
			if (total.sources && pt_has_value(total.state) &&
			    counts->events[j].nr_runs < counts->nr_runs) {
				total.state = PMUTAB_SUSPECT;
				total.reason =
					"some of the runs that were summed did not count the event";
			}
			scope->cells[j] = (struct cell){ { .count = total, .spread = NAN } };
		}
		scope->is_present = true;
		counts->present[i] = i;
	}
	counts->nr_present = counts->nr_scopes;
	counts->turnover++;
}

static void drop_scopes(struct counts *counts)
{
	for (int i = 0; i < counts->nr_scopes; i++)
		free(counts->scopes[i].cells);
	pt_pool_free(&counts->scope_keys);
	counts->nr_scopes = 0;
	counts->nr_present = 0;
}

void counts_prune(struct counts *counts)
{
	if (counts->nr_scopes > 2 * counts->nr_present)
		drop_scopes(counts);
}

void counts_free(struct counts *counts)
{
	drop_scopes(counts);
	free(counts->scopes);
	free(counts->present);
	free(counts->events);
	pt_pool_free(&counts->event_keys);
	pt_pool_free(&counts->texts);
	pt_arena_free(&counts->arena);
	pt_buf_free(&counts->key);
	*counts = (struct counts){ 0 };
}
