# SPDX-License-Identifier: GPL-2.0-only
report-packages := jansson
report-folders := saved
