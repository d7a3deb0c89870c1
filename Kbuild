# SPDX-License-Identifier: GPL-2.0-only

pmutab-core := drivers/perf/pmutab
pmutab-arch := arch/$(SRCARCH)

ifeq ($(filter $(SRCARCH),arm64 powerpc riscv x86),)
$(error pmutab has no driver for $(SRCARCH))
endif

obj-m := pmutab.o
pmutab-y := $(addprefix $(pmutab-core)/,main.o events.o format.o identify.o lists.o node.o status.o)
pmutab-y += $(pmutab-arch)/pmu.o

ccflags-y := -I$(src)/include
CFLAGS_$(pmutab-core)/lists.o := -I$(src)/$(pmutab-arch) -I$(obj)

pmutab-packer := $(addprefix $(src)/tools/scripts/,read_lists.awk pack_module.awk)
pmutab-lists := $(sort $(wildcard $(src)/$(pmutab-arch)/events/*.h)) $(src)/$(pmutab-arch)/models.h

quiet_cmd_pmutab_lists = GEN     $@
      cmd_pmutab_lists = LC_ALL=C $(AWK) $(addprefix -f ,$(pmutab-packer)) $(pmutab-lists) > $@

targets += pmutab-lists.h
$(obj)/pmutab-lists.h: $(pmutab-packer) $(pmutab-lists) FORCE
	$(call if_changed,pmutab_lists)

$(obj)/$(pmutab-core)/lists.o: $(obj)/pmutab-lists.h
