# SPDX-License-Identifier: GPL-2.0-only
machine_code_fuzz-srcs := $(addprefix tools/pmutab/predict/, \
	disassemble.c innermost.c loop_arm64.c loop_x86_64.c)
machine_code_fuzz-pkgs := capstone
