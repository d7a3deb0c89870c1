# SPDX-License-Identifier: GPL-2.0-only
explain-folders := util perfdata sampler symbols hotspots
explain-packages := jansson libdw libelf libzstd zlib
explain-libs := -liberty -lm
