# SPDX-License-Identifier: GPL-2.0-only

PYTHON ?= python3

# The folders are prerequisites too, so that removing a file counts as a change.
preset-data := lib/pmutab/plan/preset_names.txt lib/pmutab/plan/generic.presets \
	$(wildcard $(addprefix $(srctree)/arch/*/,metrics metrics/*.presets events events/*.h))

$(O)/generated/preset_data.h: scripts/gen_presets.py scripts/event_list.py $(preset-data)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)$(PYTHON) -B $< $(srctree) >$@

$(O)/obj/lib/pmutab/plan/preset.o: $(O)/generated/preset_data.h
