# SPDX-License-Identifier: GPL-2.0-only
report-packages := libzstd
report-folders := saved perfdata util
