// SPDX-License-Identifier: GPL-2.0-only
/* llvm-mca's report, and all that is done with its instructions short of running them. */
#include <stdlib.h>

#include "predict/bottleneck.h"
#include "predict/scratch.h"

static void use_instructions(const struct loop_arch *arch, const struct region *region)
{
	static uint8_t scratch[SCRATCH_BYTES];
	uint64_t registers[LOOP_REGISTERS];
	uint8_t code[INSTRUCTION_BYTES];

	scratch_registers(arch, region, scratch, 0, registers);
	for (int i = 0; i < region->nr_instructions; i++) {
		arch->flow(&region->instructions[i]);
		arch->place(&region->instructions[i], code, scratch);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct pt_strbuf sentences = { 0 };
	struct report report;
	int err = report_parse(text, &report);

	for (int i = 0; !err && i < report.nr_regions; i++) {
		bottleneck_describe(&report.regions[i], &sentences);
		use_instructions(&loop_x86_64, &report.regions[i]);
		use_instructions(&loop_arm64, &report.regions[i]);
	}
	pt_buf_free(&sentences);
	report_release(&report);
	free(text);
	return 0;
}
