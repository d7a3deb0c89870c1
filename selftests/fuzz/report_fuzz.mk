# SPDX-License-Identifier: GPL-2.0-only
report_fuzz-srcs := $(patsubst $(ROOT)/%,%,$(filter-out %/main.c,$(wildcard \
	$(addprefix $(ROOT)/tools/pmutab/,report/*.c saved/*.c perfdata/*.c util/*.c common/*.c))))
report_fuzz-pkgs := libzstd
