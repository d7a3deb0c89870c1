// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/event.h"
#include "names.h"
#include "sheet.h"

#define MAX_REASONS 4096

enum pmutab_aggregation scope_kind(const struct pmutab_scope *scope)
{
	const struct pmutab_location *at = &scope->at;

	if (at->cpu >= 0)
		return PMUTAB_AGGR_CPU;
	if (at->core >= 0)
		return PMUTAB_AGGR_CORE;
	if (at->die >= 0)
		return PMUTAB_AGGR_DIE;
	if (at->socket >= 0)
		return PMUTAB_AGGR_SOCKET;
	if (at->node >= 0)
		return PMUTAB_AGGR_NODE;
	return strcmp(scope->label, "all") ? PMUTAB_AGGR_THREAD : PMUTAB_AGGR_GLOBAL;
}

static int check_size(const struct sheet *sheet)
{
	if (sheet->nr_series > PT_MAX_EVENTS)
		return pt_fail(-E2BIG, "more than %d events", PT_MAX_EVENTS);
	if ((int64_t)sheet->nr_series * sheet->nr_places > MAX_CELLS)
		return pt_fail(-E2BIG,
			       "%d events in %d scopes are more than the limit of %d counts",
			       sheet->nr_series, sheet->nr_places, MAX_CELLS);
	return 0;
}

static bool keep_text(struct sheet *sheet, const char **text)
{
	if (!*text)
		return true;
	*text = pt_strdup(&sheet->arena, *text);
	return *text != NULL;
}

/* Finds or adds the series like @model. @tag tells apart those that are otherwise alike. */
static int find_series(struct sheet *sheet, struct series model, int tag)
{
	struct series *added;
	int number;

	sheet->key.len = 0;
	pt_buf_u64(&sheet->key, 2 * (uint64_t)tag + model.is_sum);
	pt_buf_putc(&sheet->key, '\n');
	pt_buf_puts(&sheet->key, model.name);
	pt_buf_putc(&sheet->key, '\n');
	pt_buf_puts(&sheet->key, model.cgroup ?: "");
	number = index_add(&sheet->series_keys, pt_buf_str(&sheet->key));
	if (sheet->key.failed)
		return pt_nomem();
	if (number < sheet->nr_series)
		return number;
	if (!keep_text(sheet, &model.name) || !keep_text(sheet, &model.unit) ||
	    !keep_text(sheet, &model.cgroup) || !keep_text(sheet, &model.note))
		return -ENOMEM;
	added = pt_append(&sheet->series, &sheet->nr_series);
	if (!added)
		return -ENOMEM;
	*added = model;
	added->is_peak = !pt_casecmp(model.name, "peak_memory");
	added->twin = -1;
	added->sum = -1;
	added->next_share = -1;
	added->nr_shares = 0;
	added->nr_runs = 0;
	added->last_run = 0;
	return check_size(sheet) ?: number;
}

static int link_share(struct sheet *sheet, int share, int tag)
{
	struct series model = sheet->series[share];
	struct event_name parts;
	int sum, last;

	if (split_name(&sheet->arena, model.name, &parts))
		return -ENOMEM;
	if (!is_hybrid_pmu(parts.pmu))
		return 0;
	model.name = parts.without_pmu;
	model.is_sum = true;
	sum = find_series(sheet, model, tag);
	if (sum < 0)
		return sum;
	for (last = sum; sheet->series[last].next_share >= 0;)
		last = sheet->series[last].next_share;
	sheet->series[last].next_share = share;
	sheet->series[sum].nr_shares++;
	sheet->series[share].sum = sum;
	return 0;
}

static int add_series(struct sheet *sheet, struct series model, int occurrence)
{
	int before = sheet->nr_series;
	int number = find_series(sheet, model, occurrence);

	return number < before ? number : link_share(sheet, number, occurrence) ?: number;
}

static int find_place(struct sheet *sheet, const struct saved_row *row)
{
	int number = index_add(&sheet->place_labels, row->scope);
	struct place *place;

	if (number < 0)
		return number;
	if (number == sheet->nr_places) {
		int room = sheet->nr_places;

		if (!pt_append(&sheet->present, &room))
			return -ENOMEM;
		place = pt_append(&sheet->places, &sheet->nr_places);
		if (!place)
			return -ENOMEM;
		place->scope =
			(struct pmutab_scope){ sheet->place_labels.keys[number], row->at, 1 };
	}
	place = &sheet->places[number];
	if (row->nr_cpus > place->scope.nr_cpus)
		place->scope.nr_cpus = row->nr_cpus;
	return check_size(sheet) ?: number;
}

static int keep_reason(struct sheet *sheet, struct pmutab_count *count)
{
	int number;

	if (!count->reason)
		return 0;
	number = index_add(&sheet->reasons, count->reason);
	if (number >= MAX_REASONS)
		return pt_fail(-E2BIG, "more than %d different reasons", MAX_REASONS);
	if (number >= 0)
		count->reason = sheet->reasons.keys[number];
	return number < 0 ? number : 0;
}

/* The value of a row with a unit is its raw count, scaled up for multiplexing, times a scale. */
static double scale_of(const struct saved_row *row)
{
	double coverage = pt_coverage(&row->count.sum);

	if (!row->has_raw || !*row->unit || !row->count.sum.raw || !pt_has_value(row->count.state))
		return 0;
	return row->count.value * coverage / (double)row->count.sum.raw;
}

int sheet_enter(struct sheet *sheet, const struct saved_row *row, struct entry *entry)
{
	struct series model = { row->name, row->unit, row->cgroup, row->note,
				.has_raw = row->has_raw };
	struct series *series;

	*entry = (struct entry){ .series = add_series(sheet, model, 0),
				 .count = row->count,
				 .spread = row->spread,
				 .utilized = saved_utilized(row),
				 .elapsed = row->elapsed };
	if (entry->series < 0)
		return entry->series;
	series = &sheet->series[entry->series];
	series->scale = series->scale != 0 ? series->scale : scale_of(row);
	entry->count.sources = row->nr_cpus ?: 1;
	entry->place = find_place(sheet, row);
	return entry->place < 0 ? entry->place : keep_reason(sheet, &entry->count);
}

static int widen(const struct sheet *sheet, struct place *place)
{
	while (place->nr_cells < sheet->nr_series)
		if (!pt_append(&place->cells, &place->nr_cells))
			return -ENOMEM;
	return 0;
}

/* An event that was asked for twice has two rows in each place. */
static int put(struct sheet *sheet, const struct entry *entry)
{
	struct place *place = &sheet->places[entry->place];
	int series = entry->series;

	for (int occurrence = 1; !widen(sheet, place); occurrence++) {
		int twin = sheet->series[series].twin;

		if (!place->cells[series].count.sources) {
			place->cells[series].count = entry->count;
			place->cells[series].spread = entry->spread;
			return 0;
		}
		if (twin < 0)
			twin = add_series(sheet, sheet->series[series], occurrence);
		if (twin < 0)
			return twin;
		sheet->series[series].twin = twin;
		series = twin;
	}
	return -ENOMEM;
}

static void find_present(struct sheet *sheet, const struct entry *entries, int nr_entries)
{
	int nr = 0;

	for (int i = 0; i < nr_entries; i++) {
		struct place *place = &sheet->places[entries[i].place];

		if (place->is_present)
			continue;
		place->is_present = true;
		sheet->turnover += nr < sheet->nr_present && sheet->present[nr] != entries[i].place;
		sheet->present[nr++] = entries[i].place;
	}
	sheet->turnover += nr != sheet->nr_present;
	sheet->nr_present = nr;
}

int sheet_fill(struct sheet *sheet, const struct entry *entries, int nr)
{
	int err = 0;

	for (int i = 0; i < sheet->nr_present; i++) {
		struct place *place = present_place(sheet, i);

		place->is_present = false;
		for (int j = 0; j < place->nr_cells; j++)
			place->cells[j].count = (struct pmutab_count){ 0 };
	}
	find_present(sheet, entries, nr);
	for (int i = 0; i < nr && !err; i++)
		err = put(sheet, &entries[i]);
	for (int i = 0; i < sheet->nr_present && !err; i++)
		err = widen(sheet, present_place(sheet, i));
	return err;
}

static void accumulate(struct series *series, struct cell *cell, int run)
{
	series->nr_runs += series->last_run != run;
	series->last_run = run;
	if (series->is_peak && cell->total.value > 0 && cell->count.value <= cell->total.value)
		return;
	if (series->is_peak)
		cell->total = (struct pmutab_count){ 0 };
	/* They are the same counters, at another time. */
	pt_count_add(&cell->total, &cell->count);
	cell->total.sources = cell->count.sources;
}

void sheet_accumulate(struct sheet *sheet, bool new_run)
{
	sheet->nr_runs += new_run;
	for (int i = 0; i < sheet->nr_present; i++) {
		struct place *place = present_place(sheet, i);

		for (int j = 0; j < place->nr_cells; j++)
			if (place->cells[j].count.sources)
				accumulate(&sheet->series[j], &place->cells[j], sheet->nr_runs);
	}
}

/* A total of fewer runs than the rest would spoil every ratio that it is in. */
static struct pmutab_count total_of(const struct sheet *sheet, const struct place *place,
				    int series)
{
	struct pmutab_count total = place->cells[series].total;

	if (total.sources && pt_has_value(total.state) &&
	    sheet->series[series].nr_runs < sheet->nr_runs) {
		total.state = PMUTAB_SUSPECT;
		total.reason = "some of the runs that were summed have no count of it";
	}
	return total;
}

void sheet_take_totals(struct sheet *sheet)
{
	for (int i = 0; i < sheet->nr_places; i++) {
		struct place *place = &sheet->places[i];

		for (int j = 0; j < place->nr_cells; j++)
			place->cells[j] =
				(struct cell){ .count = total_of(sheet, place, j), .spread = NAN };
		place->is_present = true;
		sheet->present[i] = i;
	}
	sheet->nr_present = sheet->nr_places;
	sheet->turnover++;
}

static void drop_places(struct sheet *sheet)
{
	for (int i = 0; i < sheet->nr_places; i++)
		free(sheet->places[i].cells);
	free(sheet->places);
	free(sheet->present);
	index_free(&sheet->place_labels);
	sheet->places = NULL;
	sheet->present = NULL;
	sheet->nr_places = 0;
	sheet->nr_present = 0;
}

void sheet_prune(struct sheet *sheet)
{
	if (sheet->nr_places > 2 * sheet->nr_present)
		drop_places(sheet);
}

void sheet_free(struct sheet *sheet)
{
	drop_places(sheet);
	free(sheet->series);
	index_free(&sheet->series_keys);
	index_free(&sheet->reasons);
	pt_arena_free(&sheet->arena);
	pt_buf_free(&sheet->key);
	*sheet = (struct sheet){ 0 };
}
