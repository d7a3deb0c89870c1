# SPDX-License-Identifier: GPL-2.0-only
interval_test-srcs := tools/pmutab/compare/interval.c tools/pmutab/compare/sequential.c
