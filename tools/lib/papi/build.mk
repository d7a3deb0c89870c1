# SPDX-License-Identifier: GPL-2.0-only
papi-soname := libpapi.so.7.0
papi-description := The interface of PAPI 7, on pmutab
papi-generated-headers := fpapi.h f77papi.h f90papi.h
# Signal handlers and threads that end call into the library, so dlclose() must leave it mapped.
papi-libs := -Wl,-z,nodelete

all papi: $(addprefix $(O)/generated/papi/,$(papi-generated-headers))

$(O)/generated/papi/%.h: scripts/gen_papi_fortran.py $(wildcard lib/papi/include/*.h)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)$(PYTHON) -B $< $* lib/papi/include/papiStdEventDefs.h lib/papi/include/papi.h >$@
