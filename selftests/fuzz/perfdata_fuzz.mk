# SPDX-License-Identifier: GPL-2.0-only
perfdata_fuzz-srcs := $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/tools/pmutab/c2c/, \
	containers.c perfdata/*.c analysis/*.c symbols/*.c \
	report/describe.c report/line.c report/rows.c report/text.c)))
perfdata_fuzz-pkgs := libzstd libdw libelf
perfdata_fuzz-flags := -l:libstdc++.so.6 -Wno-unused-command-line-argument
