# SPDX-License-Identifier: GPL-2.0-only
MAKEFLAGS += --no-print-directory

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all tools modules clean

all: tools

tools:
	@$(MAKE) -C tools O=$(abspath $(O))

modules:
	@[ -f $(KDIR)/Makefile ] || { echo "no kernel headers in $(KDIR);" \
		"install linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(RM) -r $(O)
	$(RM) pmutab.ko pmutab.o pmutab.mod* pmutab-lists.h Module.symvers modules.order .*.o .*.cmd \
		$(foreach folder,arch/* drivers/perf/pmutab,$(folder)/*.o $(folder)/.*.cmd)

-include selftests/targets.mk
-include tools/packaging/targets.mk
-include tools/packaging/languages.mk
