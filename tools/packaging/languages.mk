# SPDX-License-Identifier: GPL-2.0-only
# What `make install` adds for Python and Fortran, and the wheel.

PYTHON ?= python3
# A folder that this Python searches, if it has one under the prefix.
PYTHONDIR ?= $(shell $(PYTHON) -c 'import site, sys; lib = sys.argv[1] + "/lib/"; \
	print(next((path for path in site.getsitepackages() if path.startswith(lib)), \
		   lib + "python%d.%d/site-packages" % sys.version_info[:2]))' '$(PREFIX)')

python-package = $(eval python-package := $$(PYTHONDIR)/pmutab)$(python-package)
fortran-dir = $(LIBDIR)/pmutab/fortran
fortran-module = $(O)/lib/pmutab/fortran/pmutab.mod

# As installed-files. The link lets Python find a library that is outside the linker's path.
define language-files
$(foreach file,$(wildcard tools/lib/python/pmutab/*.py) tools/lib/python/pmutab/py.typed,
$(call $(1),data,$(file),$(python-package)/$(notdir $(file))))
$(call $(1),link,$(LIBDIR)/$(soname),$(python-package)/$(soname))
$(call $(1),data,tools/lib/fortran/pmutab.f90,$(PREFIX)/include/pmutab/pmutab.f90)
$(call $(1),template,tools/lib/fortran/pmutab-fortran.pc.in,$(LIBDIR)/pkgconfig/pmutab-fortran.pc)
endef

.PHONY: install-languages uninstall-languages wheel

install: install-languages
uninstall: uninstall-languages

# The compiled module exists only if there was a Fortran compiler.
install-languages: tools
	$(call language-files,put)
	@install -d '$(DESTDIR)$(fortran-dir)'
	@[ ! -f $(fortran-module) ] || install -m 644 $(fortran-module) '$(DESTDIR)$(fortran-dir)'

uninstall-languages:
	$(call language-files,remove)
	@rm -rfv '$(DESTDIR)$(python-package)' '$(DESTDIR)$(fortran-dir)'

wheel:
	@$(MAKE) -C tools O=$(abspath $(O)) wheel
