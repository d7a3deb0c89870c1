# SPDX-License-Identifier: GPL-2.0-only
compare-folders := saved perfdata util
compare-packages := libzstd
compare-libs := -lm
