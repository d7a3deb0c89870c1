// SPDX-License-Identifier: GPL-2.0-only
/* A saved file, all the way to its report. The input's length chooses the options. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pmutab_catalog_opts opts = { sizeof(opts), FIXTURES, .model = "neoverse-v1" };
	struct report_item item = { PMUTAB_METRICS, "Default" };
	struct report report = {
		.options = { .items = &item,
			     .nr_items = size % 7 == 0,
			     .topdown = size % 11 == 0 ? "0" : NULL,
			     .presets = size % 13 == 0,
			     .regroup = size % 3 == 0,
			     .summary = size % 5 == 0 },
		.results = { .stream = fopen("/dev/null", "we"),
			     .style = size % 4,
			     .format = PT_FORMAT_JSON,
			     .separator = "," },
	};
	int fd = memfd_create("counts", MFD_CLOEXEC);
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size || !report.results.stream ||
	    pmutab_catalog_open(&opts, &report.catalog))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	results_start(&report.results);
	report_finish(&report, report_file(&report, path));
	results_finish(&report.results);
	pmutab_catalog_close(report.catalog);
	fclose(report.results.stream);
	close(fd);
	return 0;
}
