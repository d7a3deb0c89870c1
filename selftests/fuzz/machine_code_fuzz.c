// SPDX-License-Identifier: GPL-2.0-only
/* Finding loops in any bytes, taken as each architecture's code. */
#include <stdlib.h>

#include "predict/innermost.h"

static void find_loops(const struct loop_arch *arch, const uint8_t *data, size_t size)
{
	struct function function = { "f", arch, 0x1000, size, (uint8_t *)data };
	struct pt_strbuf source = { 0 };

	/* No loop closes without a branch, and each branch names its target. */
	if (!innermost_loops(&function, &source) && !strstr(pt_buf_str(&source), " .L"))
		abort();
	pt_buf_free(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size) {
		find_loops(&loop_x86_64, data, size);
		find_loops(&loop_arm64, data, size);
	}
	return 0;
}
