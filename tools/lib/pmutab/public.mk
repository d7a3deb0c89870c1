# SPDX-License-Identifier: GPL-2.0-only

# Threads call back into the library when they end, so dlclose() must leave it mapped.
library-ldflags += -Wl,-z,nodelete

core: $(O)/lib/pkgconfig/pmutab.pc

# For programs built against the build tree. Installation fills the template in afresh.
build-rpath := -Wl,-rpath,$${libdir}

$(O)/lib/pkgconfig/pmutab.pc: lib/pmutab/pmutab.pc.in Makefile
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)sed -e 's|@LIBDIR@|$(O)/lib|' -e 's|@INCLUDEDIR@|$(srctree)/tools/lib/pmutab/include|' \
		-e 's|@VERSION@|$(VERSION)|' -e 's|@RPATH@|$(build-rpath) |' $< > $@

# A region's loops take two or three turns, so padding them only adds to its cost. So would a call
# of a helper for each atomic operation on arm64.
$(O)/obj/lib/pmutab/api/region.o: code += -falign-loops=1 \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mno-outline-atomics)
