# SPDX-License-Identifier: GPL-2.0-only
#
# python  the package in $(O)/python, for PYTHONPATH
# wheel   the package with its own copy of the library, in $(O)/wheel

python-files := $(patsubst lib/%,$(O)/%,$(wildcard lib/python/pmutab/*.py lib/python/pmutab/py.typed))

.PHONY: python wheel
all python: $(python-files) $(O)/python/pmutab/$(SONAME)

$(python-files): $(O)/%: lib/%
	$(Q)install -D -m 644 $< $@

$(O)/python/pmutab/$(SONAME): | $(O)/lib/$(SONAME)
	@mkdir -p $(@D)
	$(Q)ln -sf ../../lib/$(SONAME) $@

wheel-tree := $(O)/obj/wheel
wheel-info := $(wheel-tree)/pmutab-$(VERSION).dist-info
# Wheels spell the machine as uname does.
wheel-machine = $(subst powerpc,ppc,$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))

wheel: python
	$(Q)rm -rf $(wheel-tree) && mkdir -p $(wheel-info) $(wheel-tree)/pmutab $(O)/wheel
	$(Q)cp $(python-files) $(wheel-tree)/pmutab
	$(Q)$(OBJCOPY) --strip-debug $(O)/lib/$(SONAME) $(wheel-tree)/pmutab/$(SONAME)
	$(Q)cp $(srctree)/LICENSES/LGPL-2.1 $(wheel-info)/LICENSE
	$(Q)sed 's/@VERSION@/$(VERSION)/' lib/python/METADATA.in >$(wheel-info)/METADATA
	$(Q)printf '%s\n' 'Wheel-Version: 1.0' 'Generator: make' 'Root-Is-Purelib: false' \
		'Tag: py3-none-linux_$(wheel-machine)' >$(wheel-info)/WHEEL
	$(Q)$(PYTHON) -m wheel pack $(wheel-tree) --dest-dir $(O)/wheel
