# SPDX-License-Identifier: GPL-2.0-only

# In a kernel tree, $(src) is relative to the source on some versions and not on others.
pmutab-top := $(dir $(lastword $(MAKEFILE_LIST)))
pmutab-core := drivers/perf/pmutab
pmutab-arch := arch/$(SRCARCH)

ifneq ($(KBUILD_EXTMOD),)
ifeq ($(filter $(SRCARCH),arm64 powerpc riscv x86),)
$(error pmutab has no driver for $(SRCARCH))
endif
obj-m := pmutab.o
ccflags-$(CONFIG_PMUTAB_AUTOLOAD) += -DCONFIG_PMUTAB_AUTOLOAD
else
obj-$(CONFIG_PMUTAB) := pmutab.o
endif

pmutab-y := $(addprefix $(pmutab-core)/,main.o events.o format.o identify.o list_data.o lists.o \
					node.o status.o trial.o watch.o)
pmutab-y += $(pmutab-arch)/pmu.o

ccflags-y += -I$(pmutab-top)include
CFLAGS_$(pmutab-core)/lists.o := -I$(pmutab-top)$(pmutab-arch)
asflags-y := -I$(obj)

pmutab-packer := $(addprefix $(pmutab-top)tools/scripts/,read_lists.awk pack_module.awk)
pmutab-lists := $(sort $(wildcard $(pmutab-top)$(pmutab-arch)/events/*.h)) \
		$(sort $(wildcard $(pmutab-top)$(pmutab-arch)/events/uncore/*.h)) \
		$(pmutab-top)$(pmutab-arch)/models.h

quiet_cmd_pmutab_lists = GEN     $@
      cmd_pmutab_lists = LC_ALL=C $(AWK) $(addprefix -f ,$(pmutab-packer)) $(pmutab-lists) > $@

targets += pmutab-lists.h
$(obj)/pmutab-lists.h: $(pmutab-packer) $(pmutab-lists) FORCE
	$(call if_changed,pmutab_lists)

$(obj)/$(pmutab-core)/list_data.o: $(obj)/pmutab-lists.h
