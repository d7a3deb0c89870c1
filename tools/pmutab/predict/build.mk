# SPDX-License-Identifier: GPL-2.0-only
predict-folders := util perfdata symbols hotspots
predict-packages := capstone libdw libelf libzstd zlib
predict-libs := -liberty -lm
