// SPDX-License-Identifier: LGPL-2.1-only
/* From each thread's totals to counts with their states, merged by region. */
#include <math.h>
#include <stdlib.h>
#include <sys/single_threaded.h>

#include "api/region_clock.h"
#include "api/region_thread.h"
#include "base/escape.h"
#include "base/region_rows.h"

/* Other threads are worth a note if they ran for more than this part of a region's time. */
#define OTHERS_PART 10

struct printer {
	const struct pt_region_report *report;
	struct pt_region_decoder decoder;
	struct pmutab_merger *merger;
	struct pt_region_layout layout;
	struct pt_rows rows;
	uint64_t epoch; /* from the regions' clock to the time of day */
};

/* Why a thread has no counts for a region, or NULL if it has. */
static const char *why_missing(const struct pt_region *region, bool is_final)
{
	unsigned int faults = pt_region_faults(region);

	if (faults & PT_REGION_UNREAD)
		return region->table->failure;
	if (region->calls)
		return NULL;
	if (faults & PT_REGION_OPEN)
		return is_final ? "the region was begun and never ended" :
				  "the region's first call has not ended yet";
	if (faults & PT_REGION_OF_PARENT)
		return "the region was begun before the fork, so the parent counts it";
	return "the region was ended and never begun";
}

static struct pmutab_count *count_region(struct pt_region_decoder *decoder,
					 struct pt_region *region, const char *doubt, bool is_final)
{
	struct pmutab_table *table = pt_region_decode(decoder, pt_region_totals(region));
	bool left_open = is_final && pt_region_faults(region) & PT_REGION_OPEN;
	const char *missing = why_missing(region, is_final);

	if (left_open)
		doubt = "the region was begun once more than it was ended, so that call is missing";
	for (int i = 0; i < table->plan->nr_events; i++) {
		struct pmutab_count *count = &table->counts[i];

		if (!count->sources || count->state == PMUTAB_UNSUPPORTED)
			continue;
		if (missing) {
			*count = pt_count_missing(PMUTAB_NOT_COUNTED, missing);
			/* Time without a count tells the merger that the total lacks something. */
			if (left_open)
				count->sum.enabled = pt_region_nanoseconds(pt_region_clock() -
									   region->first_begin);
		} else if (doubt && pt_has_value(count->state)) {
			count->state = PMUTAB_SUSPECT;
			count->reason = doubt;
		}
	}
	return table->counts;
}

static uint64_t elapsed_of(struct pt_region *region)
{
	if (region->faults & PT_REGION_UNREAD)
		return 0;
	return pt_region_nanoseconds(pt_region_totals(region)[PT_WORD_CLOCK]);
}

int pt_region_get_totals(const struct pmutab_plan *plan, struct pt_region *region,
			 struct pmutab_region_totals *totals)
{
	struct pt_region_decoder decoder;
	const struct pmutab_table *table;
	size_t nr = 0;
	int err;

	totals->calls = region->calls;
	totals->elapsed = elapsed_of(region);
	if (!totals->nr_values)
		return 0;
	err = pt_region_decoder_init(&decoder, plan);
	if (err)
		return err;
	count_region(&decoder, region, NULL, false);
	table = pmutab_rows_table(decoder.rows);
	pmutab_rows_evaluate(decoder.rows);
	for (int i = 0; i < table->plan->nr_events && nr < totals->nr_values; i++) {
		const struct pmutab_count *count = &table->counts[i];
		bool unused = count->state == PMUTAB_NOT_COUNTED && !region->calls;

		if (!table->plan->events[i]->hidden)
			totals->values[nr++] = count->sources && pt_has_value(count->state) ?
						       count->value :
					       unused ? 0 :
							NAN;
	}
	totals->nr_values = nr;
	pt_region_decoder_free(&decoder);
	return 0;
}

static int add_share(struct printer *printer, struct pt_region *region, const char *doubt)
{
	struct pmutab_share share = {
		.size = sizeof(share),
		.calls = region->calls,
		.elapsed = elapsed_of(region),
		.threads = region->is_team ? 0 : region->table->nr_threads,
		.rank = -1,
	};

	if (share.elapsed) {
		share.start = printer->epoch + pt_region_nanoseconds(region->first_begin);
		share.end = printer->epoch + pt_region_nanoseconds(region->last_end);
		/* Only the threads that share a table can have more time than that. */
		if (!region->table->tid && share.elapsed > share.end - share.start)
			share.elapsed = share.end - share.start;
	}
	return pmutab_merger_add(
		printer->merger, &share,
		count_region(&printer->decoder, region, doubt, printer->report->is_final));
}

static bool others_were_busy(const struct pt_region_report *report, struct pt_region *region)
{
	uint64_t own = region->table->cpu_time, elapsed = elapsed_of(region);

	return elapsed && report->cpu_time > own && !__libc_single_threaded &&
	       (report->cpu_time - own) * OTHERS_PART > (elapsed < own ? elapsed : own);
}

static const char *note_on(const struct pt_region_report *report, unsigned int faults,
			   struct pt_region *only)
{
	if (faults & PT_REGION_STRAY_END)
		return "an end of this region was refused, because it was not the innermost one";
	if (faults & PT_REGION_OPEN && !report->is_final)
		return "a call is still under way, and is not included";
	if (only && !only->is_team && only->table->tid && others_were_busy(report, only))
		return "only one thread was counted, and others ran too; PMUTAB_TEAM counts them all";
	return NULL;
}

/* Prints the sum of the namesakes from @first up to @end. */
static int print_sum(struct printer *printer, struct pt_region_label label, struct pt_region *first,
		     const struct pt_region *end)
{
	const char *doubt = NULL;
	unsigned int faults = 0;
	bool has_team = false;
	int nr = 0, err = 0;

	for (struct pt_region *region = first; region != end; region = region->namesake) {
		faults |= pt_region_faults(region);
		has_team |= region->is_team;
		nr += region->table->nr_threads;
	}
	if (has_team && nr > 1)
		doubt = "several threads began this team region, so work may be counted twice";
	for (struct pt_region *region = first; !err && region != end; region = region->namesake)
		err = add_share(printer, region, doubt);
	if (err)
		return err;
	label.note = note_on(printer->report, faults, nr == 1 && !label.thread_name ? first : NULL);
	pt_region_rows(&printer->rows, &printer->layout, &label,
		       pmutab_merger_finish(printer->merger, 1));
	return 0;
}

/* JSON would turn every byte that is not UTF-8 into the same mark, and so join different names. */
static const char *printable_name(struct pt_strbuf *buf, const char *name)
{
	pt_escape_json(buf, name);
	if (!strstr(pt_buf_str(buf), "\\ufffd"))
		return name;
	buf->len = 0;
	pt_escape_terminal(buf, name);
	return buf->failed ? name : pt_buf_str(buf);
}

static int print_region(struct printer *printer, struct pt_region *first)
{
	const struct pt_region_settings *settings = printer->report->settings;
	struct pt_strbuf name = {};
	struct pt_region_label label = {
		.region = printable_name(&name, first->name),
		.host = settings->host,
		.pid = printer->report->results->pid,
		.rank = settings->rank,
		.flush = printer->report->results->nr_writes,
	};
	bool by_thread = first->namesake && settings->format != PT_FORMAT_TEXT;
	int err = print_sum(printer, label, first, NULL);

	for (struct pt_region *one = first; by_thread && one && !err; one = one->namesake) {
		char thread_name[sizeof(one->table->comm) + 16];

		label.thread = one->table->tid;
		snprintf(thread_name, sizeof(thread_name), "%.15s-%d", one->table->comm,
			 label.thread);
		label.thread_name = label.thread ? thread_name : "other-threads";
		err = print_sum(printer, label, one, one->namesake);
	}
	pt_buf_free(&name);
	return err;
}

/* Gives @names a region for each name, which leads the chain of that name's regions. */
static int chain_namesakes(struct pt_region_table *names, const struct pt_region_table *tables)
{
	for (const struct pt_region_table *table = tables; table; table = table->next) {
		for (struct pt_region *region = table->first, *head; region;
		     region = region->next) {
			uint64_t begin = region->first_begin ?: UINT64_MAX;
			int err;

			if (!region->first_begin && !region->faults)
				continue;
			err = pt_region_find(names, region->name, &head);
			if (err)
				return err;
			if (!head->namesake || begin < head->first_begin)
				head->first_begin = begin;
			region->namesake = head->namesake;
			head->namesake = region;
		}
	}
	return 0;
}

static int by_first_begin(const void *a, const void *b)
{
	const struct pt_region *left = *(void *const *)a, *right = *(void *const *)b;

	if (left->first_begin != right->first_begin)
		return left->first_begin < right->first_begin ? -1 : 1;
	return strcmp(left->name, right->name);
}

static int print_regions(struct printer *printer, const struct pt_region_table *names)
{
	void **heads = calloc(names->index.count + 1, sizeof(*heads));
	size_t nr = 0;
	int err = 0;

	if (!heads)
		return pt_nomem();
	for (struct pt_region *head = names->first; head; head = head->next)
		heads[nr++] = head;
	qsort(heads, nr, sizeof(*heads), by_first_begin);
	for (size_t i = 0; !err && i < nr; i++)
		err = print_region(printer, ((struct pt_region *)heads[i])->namesake);
	free(heads);
	return err;
}

int pt_region_print(const struct pt_region_report *report, FILE *stream)
{
	const struct pt_region_settings *settings = report->settings;
	char title[sizeof("REGION OF PROCESS -2147483648")] = "REGION";
	struct printer printer = { .report = report, .layout.title = title };
	struct pt_region_table *names = pt_region_table_new(0, false);
	int err = names ? chain_namesakes(names, report->tables) : pt_nomem();
	struct timespec now;

	if (report->results->parent)
		snprintf(title, sizeof(title), "REGION OF PROCESS %d", report->results->pid);
	else if (settings->rank >= 0)
		snprintf(title, sizeof(title), "REGION OF RANK %d", settings->rank);
	clock_gettime(CLOCK_REALTIME, &now);
	printer.epoch = now.tv_sec * PT_NSEC_PER_SEC + now.tv_nsec -
			pt_region_nanoseconds(pt_region_clock());
	printer.layout.plan = pmutab_plan_info(settings->plan);
	pt_region_rows_init(&printer.rows, stream, settings->format, &printer.layout);
	err = err ?: pt_region_decoder_init(&printer.decoder, settings->plan);
	err = err ?: pmutab_merger_new(settings->plan, &printer.merger);
	err = err ?: print_regions(&printer, names);
	err = pt_region_rows_finish(&printer.rows, &printer.layout) ?: err;
	pmutab_merger_free(printer.merger);
	pt_region_decoder_free(&printer.decoder);
	pt_region_tables_free(names);
	return err;
}
