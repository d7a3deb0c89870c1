# SPDX-License-Identifier: GPL-2.0-only
assembly_fuzz-srcs := tools/pmutab/predict/source.c
