// SPDX-License-Identifier: GPL-2.0-only
/* Hands the regions' rows to the merger. */
#include "report.h"

static const char *field(void *file, const char *column)
{
	return saved_field(file, column);
}

static bool by_thread(const struct report *report)
{
	return report->options.regroup && report->options.aggregation == PMUTAB_AGGR_THREAD;
}

int ranks_take(struct report *report, struct saved_file *file, const struct saved_row *row)
{
	const struct region_row taken = {
		.name = row->name,
		.unit = row->unit,
		.scope = row->scope,
		.count = row->count,
		.elapsed = row->elapsed,
		.calls = row->calls,
		.region = row->region,
		.note = row->note,
		.run = row->run,
		.output = report->nr_outputs + row->block,
		.field = field,
		.reader = file,
	};

	report->has_region_rows |= !row->is_metric;
	/* A thread's counts are in its process's too. */
	if (row->is_metric || (strcmp(row->scope, "all") != 0 && !by_thread(report)))
		return 1;
	return region_set_add(&report->regions, &taken) ?: 1;
}

int ranks_print(struct report *report)
{
	unsigned int flags = by_thread(report) ? REGIONS_APART | REGIONS_THREADS : 0;
	struct pmutab_request *request = NULL;
	int err;

	if (!report->has_region_rows)
		return 0;
	if (!report->regions.nr_shares)
		return pt_fail(-EINVAL, "the regions have rows only for threads; add --per-thread");
	err = report_request(report, &request);
	if (!err)
		err = region_set_print(&report->regions, report->catalog, request, &report->results,
				       flags | REGIONS_RANGES);
	pmutab_request_free(request);
	return err;
}
