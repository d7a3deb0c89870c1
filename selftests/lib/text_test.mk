# SPDX-License-Identifier: GPL-2.0-only
text_test-pkgs := jansson
