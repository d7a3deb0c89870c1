# SPDX-License-Identifier: GPL-2.0-only
# The top Makefile's targets for installing and documenting. See Documentation/install.rst.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# DKMS looks here whatever the prefix.
DKMSDIR ?= /usr/src
RST2MAN ?= rst2man

version := $(shell sed -n 's/^VERSION := //p' tools/Makefile)
soname := $(shell sed -n 's/^SONAME := //p' tools/Makefile)
packaging := tools/packaging

# pmutab finds its programs from its own place, so these two move only with PREFIX.
bindir := $(PREFIX)/bin
libexecdir := $(PREFIX)/libexec/pmutab
datadir := $(PREFIX)/share
dkmsdir := $(DKMSDIR)/pmutab-$(version)

program-names := $(patsubst tools/pmutab/%/build.mk,%,$(wildcard tools/pmutab/*/build.mk))
manuals := $(patsubst Documentation/%.rst,$(O)/%,$(wildcard Documentation/man/*.rst))
manual-dir = $(datadir)/man/man$(subst .,,$(suffix $(1)))
# Other tools' interfaces; see tools/lib/compat.mk.
layer-setting = $(shell sed -n 's/^$(1)-$(2) := //p' tools/lib/$(1)/build.mk)
layer-soname = $(call layer-setting,$(1),soname)
layer-link = $(firstword $(subst ., ,$(call layer-soname,$(1)))).so
layer-headers = $(shell find tools/lib/$(1)/include -type f -printf '%P\n')
layers = $(foreach name,$(patsubst tools/lib/%/build.mk,%,$(wildcard tools/lib/*/build.mk)),\
	$(if $(call layer-soname,$(name)),$(name)))
compat := pmutab/compat
unit := pmutab-export.service

# `man FUNCTION` finds the page whose synopsis declares it.
declarations := '/^SYNOPSIS/,/^DESCRIPTION/s/^    [a-z].*[ *]\(pmutab_[a-z_]*\)(.*/\1.3/p'
aliases = $(filter-out $(notdir $(manuals)),$(shell sed -n $(declarations) Documentation/man/$(1).rst))

# Each line calls $(1) with a way to install, a source and a destination. One list serves both
# install and uninstall, so that they cannot drift apart.
define installed-files
$(call $(1),program,$(O)/bin/pmutab,$(bindir)/pmutab)
$(foreach name,$(program-names),
$(call $(1),program,$(O)/libexec/pmutab/pmutab-$(name),$(libexecdir)/pmutab-$(name)))
$(call $(1),data,$(O)/libexec/pmutab/pmutab-c2c-shim.so,$(libexecdir)/pmutab-c2c-shim.so)
$(call $(1),program,$(packaging)/completion/complete,$(libexecdir)/complete)
$(call $(1),data,$(O)/lib/$(soname),$(LIBDIR)/$(soname))
$(call $(1),link,$(soname),$(LIBDIR)/libpmutab.so)
$(call $(1),data,$(O)/lib/libpmutab.a,$(LIBDIR)/libpmutab.a)
$(call $(1),template,tools/lib/pmutab/pmutab.pc.in,$(LIBDIR)/pkgconfig/pmutab.pc)
$(foreach file,$(wildcard tools/lib/pmutab/include/pmutab/*),
$(call $(1),data,$(file),$(PREFIX)/include/pmutab/$(notdir $(file))))
$(foreach name,$(layers),
$(foreach file,$(compat)/$(call layer-soname,$(name)),
$(call $(1),data,$(O)/lib/$(file),$(LIBDIR)/$(file))
$(call $(1),link,$(notdir $(file)),$(LIBDIR)/$(compat)/$(call layer-link,$(name))))
$(call $(1),template,$(O)/generated/pmutab-$(name).pc.in,$(LIBDIR)/pkgconfig/pmutab-$(name).pc)
$(foreach file,$(call layer-headers,$(name)),
$(call $(1),data,tools/lib/$(name)/include/$(file),$(PREFIX)/include/$(compat)/$(file)))
$(foreach file,$(call layer-setting,$(name),generated-headers),
$(call $(1),data,$(O)/generated/$(name)/$(file),$(PREFIX)/include/$(compat)/$(file))))
$(foreach file,$(manuals),
$(call $(1),data,$(file),$(call manual-dir,$(file))/$(notdir $(file))))
$(foreach page,$(filter %.3,$(notdir $(manuals))),$(foreach alias,$(call aliases,$(page)),
$(call $(1),link,$(page),$(datadir)/man/man3/$(alias))))
$(call $(1),template,$(packaging)/prometheus/$(unit),$(PREFIX)/lib/systemd/system/$(unit))
$(call $(1),data,$(packaging)/prometheus/pmutab.rules.yml,$(datadir)/pmutab/pmutab.rules.yml)
$(call $(1),template,$(packaging)/completion/pmutab.bash,$(datadir)/bash-completion/completions/pmutab)
$(call $(1),template,$(packaging)/completion/pmutab.zsh,$(datadir)/zsh/site-functions/_pmutab)
$(call $(1),template,$(packaging)/completion/pmutab.fish,$(datadir)/fish/vendor_completions.d/pmutab.fish)
endef

install-program = install -D -m 755 $(1) $(2)
install-data = install -D -m 644 $(1) $(2)
install-link = ln -sf $(1) $(2)
install-template = sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(PREFIX)/include|; s|@RPATH@||' \
	-e 's|@BINDIR@|$(bindir)|; s|@LIBEXECDIR@|$(libexecdir)|; s|@VERSION@|$(version)|' $(1) | \
	install -D -m 644 /dev/stdin $(2)

put = @echo '  INSTALL $(DESTDIR)$(3)' && $(call install-$(1),$(2),'$(DESTDIR)$(3)')
remove = @rm -fv '$(DESTDIR)$(3)'
update-linker-cache = $(if $(DESTDIR),,@[ "$$(id -u)" != 0 ] || /sbin/ldconfig)

.PHONY: man install uninstall install-dkms uninstall-dkms modules_install docs deb

man: $(manuals)

$(O)/man/%: Documentation/man/%.rst
	@echo '  MAN     man/$*'
	@mkdir -p $(@D)
	@$(RST2MAN) --halt=warning $< $@

install: tools man
	$(call installed-files,put)
	$(update-linker-cache)

uninstall:
	$(call installed-files,remove)
	@for folder in $(libexecdir) $(LIBDIR)/pmutab $(PREFIX)/include/pmutab $(datadir)/pmutab; do \
		[ ! -d '$(DESTDIR)'"$$folder" ] || find '$(DESTDIR)'"$$folder" -type d -empty -delete; \
	done
	$(update-linker-cache)

module-sources = Kbuild $(filter-out %.mod.c,$(wildcard arch/*/*.[ch] arch/*/events/*.h \
	arch/*/events/uncore/*.h drivers/perf/pmutab/*.[chS] include/pmutab/*.h)) \
	tools/scripts/read_lists.awk tools/scripts/pack_module.awk

install-dkms:
	$(call put,template,$(packaging)/dkms.conf,$(dkmsdir)/dkms.conf)
	@umask 022 && cp --parents --no-preserve=mode $(module-sources) '$(DESTDIR)$(dkmsdir)'

uninstall-dkms:
	rm -rf '$(DESTDIR)$(dkmsdir)'

modules_install: modules
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH='$(DESTDIR)' modules_install

docs: man
	sphinx-build -q -E -W --keep-going -b html -d $(O)/doctrees Documentation $(O)/html

# debhelper wants debian/ at the top of a tree, so the packages are built from a copy.
deb-tree := $(O)/deb/pmutab-$(version)

deb:
	rm -rf $(O)/deb
	mkdir -p $(deb-tree)
	cp -a Kbuild Makefile $(wildcard README*) Documentation LICENSES arch drivers include tools \
		$(packaging)/debian $(deb-tree)
	sed -i "s/@VERSION@/$(version)/; s/@DATE@/$$(date -R $${SOURCE_DATE_EPOCH:+-d @$$SOURCE_DATE_EPOCH})/" \
		$(deb-tree)/debian/changelog
	cd $(deb-tree) && env -u MAKEFLAGS -u MAKELEVEL -u O dpkg-buildpackage --build=binary --no-sign
	@ls $(O)/deb/*.deb
