# SPDX-License-Identifier: GPL-2.0-only
c2c-folders := util perfdata sampler symbols
c2c-packages := libdw libelf libzstd zlib capstone ncursesw
c2c-libs := -liberty
