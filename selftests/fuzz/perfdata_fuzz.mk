# SPDX-License-Identifier: GPL-2.0-only
perfdata_fuzz-srcs := $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/tools/pmutab/, \
	util/*.c perfdata/*.c symbols/*.c c2c/analysis/*.c c2c/symbols/*.c c2c/code/*.c \
	c2c/spe/packets.c c2c/spe/convert.c \
	c2c/report/fix.c c2c/report/layout.c \
	c2c/report/describe.c c2c/report/line.c c2c/report/rows.c c2c/report/text.c)))
perfdata_fuzz-pkgs := capstone libzstd libdw libelf zlib
perfdata_fuzz-flags := -liberty -Wno-unused-command-line-argument
