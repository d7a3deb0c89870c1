// SPDX-License-Identifier: GPL-2.0-only
/* Cleaning assembly, which must keep every line's number. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "predict/source.h"

static size_t count_line_ends(const char *text)
{
	size_t ends = 0;

	for (; *text; text++)
		ends += *text == '\n' || (*text == '\r' && text[1] != '\n');
	return ends;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	size_t before = count_line_ends(text);

	source_clean(text);
	if (count_line_ends(text) != before)
		abort();
	free(text);
	return 0;
}
