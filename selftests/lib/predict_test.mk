# SPDX-License-Identifier: GPL-2.0-only
predict_test-srcs := $(addprefix tools/pmutab/predict/, \
	bottleneck.c confirm.c loop_arm64.c loop_x86_64.c report.c scratch.c source.c)
