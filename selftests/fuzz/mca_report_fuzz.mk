# SPDX-License-Identifier: GPL-2.0-only
mca_report_fuzz-srcs := $(addprefix tools/pmutab/predict/, \
	bottleneck.c loop_arm64.c loop_x86_64.c report.c scratch.c)
