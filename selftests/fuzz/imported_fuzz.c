// SPDX-License-Identifier: GPL-2.0-only
/* Whatever the imported file holds, every string that the reader gives lies within it. */
#include <stdlib.h>
#include <string.h>

#include "catalog/imported.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_strings(const char *const *strings, size_t nr, size_t file_size)
{
	for (size_t i = 0; i < nr; i++)
		if (strlen(strings[i]) >= file_size)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pt_imported_metric m;
	struct pt_imported_event e;
	struct pt_imported *file;

	if (pt_imported_view(data, size, "icelakex", &file))
		return 0;
	for (int i = 0; pt_imported_event(file, i, &e); i++) {
		const char *const all[] = { e.name,  e.pmu,	    e.terms,   e.scale_unit,
					    e.topic, e.description, e.details, e.compat };

		check_strings(all, ARRAY_SIZE(all), size);
		pt_imported_find(file, e.name);
	}
	for (int i = 0; pt_imported_metric(file, i, &m); i++) {
		const char *const all[] = { m.name,	m.formula,     m.threshold,  m.description,
					    m.groups,	m.scale_unit,  m.constraint, m.pmu,
					    m.no_group, m.aggregation, m.compat };

		check_strings(all, ARRAY_SIZE(all), size);
	}
	pt_imported_close(file);
	return 0;
}
