# SPDX-License-Identifier: GPL-2.0-only
c2c_decode_test-srcs := $(addprefix tools/pmutab/, \
	util/containers.c c2c/record/recover.c c2c/code/values.c c2c/code/decode.c \
	 c2c/code/decode_x86.c c2c/code/decode_arm64.c)
c2c_decode_test-pkgs := capstone
