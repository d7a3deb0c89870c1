# SPDX-License-Identifier: GPL-2.0-only
profile_fuzz-srcs := $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/tools/pmutab/, \
	util/*.c perfdata/*.c symbols/*.c hotspots/*.c explain/timeline.c)))
profile_fuzz-pkgs := libzstd libdw libelf zlib
profile_fuzz-flags := -liberty -lm -Wno-unused-command-line-argument
