# SPDX-License-Identifier: GPL-2.0-only
c2c-folders := util perfdata sampler symbols
c2c-packages := libdw libelf libzstd zlib capstone ncursesw
c2c-libs := -liberty -pthread

# Preloaded into recorded programs. With an unwinder of its own, it loads no other library.
c2c-shim := $(O)/libexec/pmutab/pmutab-c2c-shim.so
all c2c: $(c2c-shim)
$(c2c-shim): pmutab/c2c/record/preload/shim.c pmutab/c2c/record/preload/log.h
	$(call say,LD)
	@mkdir -p $(@D)
	$(Q)$(link) $(cflags) -O2 -fasynchronous-unwind-tables -fno-sanitize=all -shared \
		-static-libgcc -Wl,-z,now $< -o $@
