# SPDX-License-Identifier: GPL-2.0-only

PYTHON ?= python3

# The folders are prerequisites too, so that removing a file counts as a change.
formula-data := $(addprefix lib/pmutab/plan/,preset_names.txt metric_names.txt generic.metrics) \
	$(wildcard $(addprefix $(srctree)/arch/*/,metrics metrics/*.metrics metrics/families.txt \
						  events events/*.h))

$(O)/generated/formula_data.h: scripts/gen_formulas.py scripts/event_list.py $(formula-data)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)$(PYTHON) -B $< $(srctree) >$@

$(O)/obj/lib/pmutab/plan/builtin.o: $(O)/generated/formula_data.h
