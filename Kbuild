# SPDX-License-Identifier: GPL-2.0-only

pmutab-core := drivers/perf/pmutab
pmutab-arch := arch/$(SRCARCH)
pmutab-lists := $(sort $(basename $(notdir $(wildcard $(src)/$(pmutab-arch)/events/*.h))))

ifeq ($(filter $(SRCARCH),arm64 powerpc riscv x86),)
$(error pmutab has no driver for $(SRCARCH))
endif

obj-m := pmutab.o
pmutab-y := $(addprefix $(pmutab-core)/,main.o events.o format.o identify.o lists.o node.o status.o)
pmutab-y += $(pmutab-arch)/pmu.o

ccflags-y := -I$(src)/include
CFLAGS_$(pmutab-core)/lists.o := -I$(src)/$(pmutab-arch) -I$(src)/$(pmutab-core) -I$(obj)

# The preprocessor cannot loop over a folder, so the lists are named to it here.
pmutab-rows = rows_$(subst .,_,$(subst -,_,$(1)))
define filechk_pmutab_lists
	printf '#define LIST_FILE "events/%s.h"\n#define LIST_ROWS %s\n#include "list_rows.h"\n' \
		$(foreach list,$(pmutab-lists),$(list) $(call pmutab-rows,$(list))); \
	printf '#define ALL_LISTS'; \
	printf ' LIST("%s", %s),' $(foreach list,$(pmutab-lists),$(list) $(call pmutab-rows,$(list))); \
	echo
endef

$(obj)/pmutab-lists.h: FORCE
	$(call filechk,pmutab_lists)

$(obj)/$(pmutab-core)/lists.o: $(obj)/pmutab-lists.h

clean-files := pmutab-lists.h
