# SPDX-License-Identifier: GPL-2.0-only
#
# lib/NAME/build.mk may add rules of its own. If it sets NAME-soname, the folder's C files become
# another tool's library, built on libpmutab.so, and its include/ holds that tool's headers. They
# go where they hide nothing: in lib/pmutab/compat, with the pkg-config name pmutab-NAME.
# Such a build.mk also sets NAME-description, and may set NAME-libs, and NAME-generated-headers
# for those that it makes in $(O)/generated/NAME.

compat := $(O)/lib/pmutab/compat
layers := $(patsubst lib/%/build.mk,%,$(wildcard lib/*/build.mk))
include $(wildcard lib/*/build.mk)

# libNAME.so.1.2 is linked with -lNAME.
link-name = $(firstword $(subst ., ,$($(1)-soname)))

define layer
$(1)-objects += $$(call objects,lib/$(1))
all-objects += $$($(1)-objects)

.PHONY: $(1)
all $(1): $(compat)/$(call link-name,$(1)).so $(O)/lib/pkgconfig/pmutab-$(1).pc

$(compat)/$($(1)-soname): $$($(1)-objects) $(O)/lib/libpmutab.so
	$$(call say,LD)
	@mkdir -p $$(@D)
	$$(Q)$$(link) -shared -Wl,-soname,$$(@F),-rpath,'$$$$ORIGIN/../..',-z,defs,-Bsymbolic-functions \
		$$^ $$($(1)-libs) -o $$@

$(compat)/$(call link-name,$(1)).so: $(compat)/$($(1)-soname)
	$$(Q)ln -sf $$(<F) $$@

$(O)/generated/pmutab-$(1).pc.in: lib/compat.pc.in lib/$(1)/build.mk
	@mkdir -p $$(@D)
	$$(Q)sed -e "s|@NAME@|$(1)|; s|@DESCRIPTION@|$($(1)-description)|" \
		-e 's|@LIBRARY@|$(patsubst lib%,%,$(call link-name,$(1)))|' $$< >$$@

$(O)/lib/pkgconfig/pmutab-$(1).pc: $(O)/generated/pmutab-$(1).pc.in Makefile
	$$(call say,GEN)
	@mkdir -p $$(@D)
	$$(Q)sed -e 's|@LIBDIR@|$(O)/lib|; s|@VERSION@|$(VERSION)|' \
		$(if $($(1)-generated-headers),-e 's|^Cflags:.*|& -I$(O)/generated/$(1)|') \
		-e 's|@INCLUDEDIR@/pmutab/compat|$(srctree)/tools/lib/$(1)/include|' $$< >$$@
endef

$(foreach name,$(layers),$(if $($(name)-soname),$(eval $(call layer,$(name)))))
