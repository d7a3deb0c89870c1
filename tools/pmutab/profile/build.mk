# SPDX-License-Identifier: GPL-2.0-only
profile-folders := util perfdata sampler symbols hotspots
profile-packages := libdw libelf libzstd zlib
profile-libs := -liberty -lm
