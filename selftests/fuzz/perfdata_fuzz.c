// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a perf.data file, from the reader through to the printed report. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "c2c/report/report.h"
#include "c2c/spe/spe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_lines(const struct analysis *a)
{
	for (size_t i = 0; i < a->nr_lines; i++) {
		const struct line *line = &a->lines[i];

		if (line->verdict.nr_threads < 2 || line->first.addr % a->line_size ||
		    (line->nr_lines == 1 &&
		     line->rank != counts_sum(&line->counts, analysis_ranked_counts(a))))
			abort();
	}
	if (a->on_shared_lines.of[SAMPLES] > a->total.of[SAMPLES])
		abort();
}

static void print(struct report *report)
{
	FILE *out = must(fopen("/dev/null", "w"));

	namer_init(&report->namer, report->analysis.reader, &report->analysis.tasks);
	report_conclude(report);
	check_lines(&report->analysis);
	print_text(report, out);
	print_rows(report, PT_FORMAT_JSON, out);
	report_free(report);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct analysis_options options = {
		.coalesce = size / 8 % 16,
		.double_lines = size & 1,
		.show_all = size & 2,
	};
	struct report report = { .path = "input" };
	int fd = memfd_create("perf.data", 0);
	struct reader reader;

	if (fd < 0 || write_fully(fd, data, size))
		abort();
	if (!reader_open_fd(&reader, fd) && !analyse(&report.analysis, &reader, &options))
		print(&report);
	analysis_free(&report.analysis);
	if (reader.has_spe_trace)
		spe_reopen(&reader);
	reader_close(&reader);
	close(fd);
	return 0;
}
