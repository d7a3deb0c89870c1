# SPDX-License-Identifier: GPL-2.0-only
# A compiled module suits only the compiler that made it, so the source is installed as well.

ifeq ($(origin FC),default)
FC := $(CROSS_COMPILE)gfortran
endif

ifneq ($(shell command -v $(FC)),)
all: $(O)/lib/pmutab/fortran/pmutab.mod
endif
all: $(O)/lib/pkgconfig/pmutab-fortran.pc

# The compiler leaves a module's file alone if its contents would be the same.
$(O)/lib/pmutab/fortran/pmutab.mod: lib/fortran/pmutab.f90
	$(call say,FC)
	@mkdir -p $(@D)
	$(Q)cd $(@D) && $(FC) -fsyntax-only $(abspath $<) && touch $@

$(O)/lib/pkgconfig/pmutab-fortran.pc: lib/fortran/pmutab-fortran.pc.in Makefile
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)sed 's|@LIBDIR@|$(O)/lib|; s|@VERSION@|$(VERSION)|' $< >$@
