# SPDX-License-Identifier: GPL-2.0-only
compare-folders := saved
compare-packages := jansson
compare-libs := -lm
