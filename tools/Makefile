# SPDX-License-Identifier: GPL-2.0-only
#
# all       everything
# core      bin/pmutab and the libraries, which need libc alone
# internal  the library with its pt_ symbols visible, for tests
# NAME      one program of libexec/pmutab, or one library of lib/pmutab/compat
#
# O=, CROSS_COMPILE=, CC=, CFLAGS=, EXTRA_CFLAGS=, LDFLAGS= and PKG_CONFIG= work as usual.

VERSION := 0.1.0
SONAME := libpmutab.so.1

srctree := $(abspath ..)
O ?= $(srctree)/build
override O := $(abspath $(O))

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
OBJCOPY ?= $(CROSS_COMPILE)objcopy
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDEXPANSION:

ifeq ($(V),1)
say = @:
else
say = @printf '  %-7s %s\n' $(1) $(patsubst $(O)/%,%,$@)
Q := @
endif

warnings := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	    -Wno-format-nonliteral -Wno-format-truncation -Wno-missing-field-initializers \
	    -Wno-unused-parameter -Wvla -Wundef
# -iquote, so that names such as syscall.h do not hide the system's headers.
includes := -iquote $(srctree)/tools/lib/pmutab -iquote $(srctree)/tools/pmutab \
	    -iquote $(O)/generated -I$(srctree)/tools/lib/pmutab/include -I$(srctree)/include \
	    -I$(srctree)
defines := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUTAB_VERSION=\"$(VERSION)\"
# Without errno, sqrt() is an instruction, so --as-needed drops libm from an optimised core.
code := -std=gnu11 -fPIC -fvisibility=hidden -fno-math-errno -ffunction-sections -fdata-sections
cflags = $(code) $(warnings) $(defines) $(includes) $(CPPFLAGS) $(CFLAGS) $(EXTRA_CFLAGS)
link = $(CC) $(CFLAGS) $(EXTRA_CFLAGS) -Wl,--gc-sections,--as-needed $(LDFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*/*.c,$(1))))

.PHONY: all core internal cflags
all: core

# A lib/pmutab/*.mk may add to library-objects, and put its headers in $(O)/generated.
library-objects := $(call objects,lib/pmutab)
include $(wildcard lib/pmutab/*.mk)

internal-library := $(O)/lib/libpmutab-internal.a
common-library := $(O)/lib/libpmutab-common.a
common-objects := $(call objects,pmutab/common)
pmutab-objects := $(O)/obj/pmutab/main.o $(call objects,pmutab/list pmutab/stat pmutab/doctor)
all-objects := $(library-objects) $(common-objects) $(pmutab-objects)

core: $(O)/bin/pmutab $(O)/lib/libpmutab.so $(O)/lib/libpmutab.a
internal: $(internal-library) $(common-library)

cflags:
	@echo '$(cflags)'

# The tool is the public API's first user, so of the library's insides it may include only base/.
private-header := lib/pmutab/\(api\|catalog\|plan\|rows\|session\)/[a-z_]*\.h
check-headers = ! header=$$(grep -om1 '$(private-header)' $(@:.o=.d)) || \
	{ echo "$<: includes $$header, which is private to the library" >&2; exit 1; }

$(O)/obj/%.o: %.c
	$(call say,CC)
	@mkdir -p $(@D)
	$(Q)$(CC) $(cflags) $(program-cflags) -MMD -MP -MT $@ -c $< -o $@
	@$(if $(filter lib/pmutab/%,$<),:,$(check-headers))

$(internal-library): $(library-objects)
$(common-library): $(common-objects)
$(O)/lib/libpmutab.a: $(O)/obj/libpmutab.o
$(internal-library) $(common-library) $(O)/lib/libpmutab.a:
	$(call say,AR)
	@mkdir -p $(@D)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

# As one object with its internal symbols made local, the archive cannot clash with a program.
$(O)/obj/libpmutab.o: $(library-objects)
	$(call say,LD)
	$(Q)$(CC) -r -nostdlib -Wl,--force-group-allocation $^ -o $@
	$(Q)$(OBJCOPY) --localize-hidden $@

$(O)/lib/$(SONAME): $(library-objects) lib/pmutab/libpmutab.map
	$(call say,LD)
	@mkdir -p $(@D)
	$(Q)$(link) -shared -Wl,-soname,$(SONAME),--version-script,lib/pmutab/libpmutab.map \
		$(library-ldflags) $(library-objects) -o $@

$(O)/lib/libpmutab.so: $(O)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# Binding lazily would cost a forked child more page faults than binding now costs in all.
$(O)/bin/pmutab: $(pmutab-objects) $(common-library) $(internal-library)
	$(call say,LD)
	@mkdir -p $(@D)
	$(Q)$(link) -Wl,-z,now $^ -o $@ -lm

# pmutab/NAME/build.mk makes that folder a program. It may set NAME-packages (for pkg-config),
# NAME-libs, and NAME-folders (other folders of pmutab/ to link in).
programs := $(patsubst pmutab/%/build.mk,%,$(wildcard pmutab/*/build.mk))
include $(wildcard pmutab/*/build.mk)

package-flags = $(if $($(2)-packages),$(shell $(PKG_CONFIG) $(1) $($(2)-packages)))

define program
$(1)-objects += $$(call objects,$$(addprefix pmutab/,$(1) $$($(1)-folders)))
all-objects += $$($(1)-objects)

.PHONY: $(1)
all $(1): $(O)/libexec/pmutab/pmutab-$(1)

$$($(1)-objects): program-cflags = \
	$$(patsubst -I%,-isystem %,$$(filter-out -D%,$$(call package-flags,--cflags,$(1))))

$(O)/libexec/pmutab/pmutab-$(1): $$($(1)-objects) $(common-library) $(internal-library)
	$$(call say,LD)
	@mkdir -p $$(@D)
	$$(Q)$$(link) $$^ $$(call package-flags,--libs,$(1)) $$($(1)-libs) -o $$@
endef

$(foreach name,$(programs),$(eval $(call program,$(name))))

include lib/compat.mk

-include $(sort $(all-objects:.o=.d))
