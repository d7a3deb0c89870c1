# SPDX-License-Identifier: GPL-2.0-only
MAKEFLAGS += --no-print-directory

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all tools modules clean

all: tools

tools:
	@$(MAKE) -C tools O=$(abspath $(O))

modules:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(RM) -r $(O)

-include selftests/targets.mk
-include tools/packaging/targets.mk
