// SPDX-License-Identifier: GPL-2.0-only
/* The input is an architecture's standard events, its mapfile and a model's file, all at once. */
#include <stdlib.h>

#include "import/convert.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct source_file files[] = { { "x86/common.json" },
				       { "x86/mapfile.csv" },
				       { "x86/icelakex/a.json" } };
	struct source source = { .files = files, .nr_files = ARRAY_SIZE(files) };
	char *text = strndup((const char *)data, size);
	struct totals totals = { 0 };
	struct store store = { 0 };

	if (!text)
		return 0;
	for (int i = 0; i < source.nr_files; i++) {
		files[i].name = basename(files[i].path);
		files[i].text = text;
		files[i].size = strlen(text);
	}
	convert_arch(&source, "x86", &store, &totals);
	store_free(&store);
	free(text);
	return 0;
}
