# SPDX-License-Identifier: GPL-2.0-only
c2c-folders := util perfdata sampler symbols
c2c-packages := libdw libelf libzstd capstone ncursesw
# For the demangler alone. By file name, so that building needs no C++ compiler.
c2c-libs := -l:libstdc++.so.6
