// SPDX-License-Identifier: GPL-2.0-only
/* cc set.c $(pkg-config --cflags --libs pmutab) */
#include <stdio.h>

#include <pmutab/pmutab.h>

static volatile char memory[1 << 24];

int main(void)
{
	struct pmutab_set_opts opts = {
		.size = sizeof(opts),
		.events = "page-faults,PAPI_TOT_INS,PAPI_TOT_CYC",
		.flags = PMUTAB_RATIOS,
	};
	const struct pmutab_value *value;
	struct pmutab_set *set;

	if (pmutab_set_open(&opts, &set) || pmutab_set_start(set))
		goto fail;
	for (size_t i = 0; i < sizeof(memory); i += 64)
		memory[i] = 1;
	if (pmutab_set_read(set) < 0)
		goto fail;

	for (int i = 0; (value = pmutab_set_value(set, i)); i++)
		printf("%-16s %14.2f %s %s\n", value->name, value->value,
		       pmutab_state_name(value->state), value->reason ? value->reason : "");
	pmutab_set_close(set);
	return 0;
fail:
	fprintf(stderr, "%s\n", pmutab_error());
	pmutab_set_close(set);
	return 1;
}
