# SPDX-License-Identifier: GPL-2.0-only
pfm_fuzz-srcs := $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/tools/lib/pfm/*.c))
