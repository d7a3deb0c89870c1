// SPDX-License-Identifier: GPL-2.0-only
/* Any name for libpfm4 is refused, or has an encoding and an index that can be described. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/pfm/include/perfmon/pfmlib_perf_event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *full_name = NULL;
	struct perf_event_attr attr = { 0 };
	pfm_event_info_t info = { 0 };
	int index;

	setenv("LIBPFM_FORCE_PMU", "icx", 1);
	if (!text || pfm_initialize())
		abort();
	if (!pfm_get_perf_event_encoding(text, PFM_PLM3, &attr, &full_name, &index) &&
	    (pfm_find_event(text) != index || pfm_get_event_info(index, PFM_OS_NONE, &info)))
		abort();
	pfm_terminate();
	free(full_name);
	free(text);
	return 0;
}
