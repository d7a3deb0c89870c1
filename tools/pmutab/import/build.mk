# SPDX-License-Identifier: GPL-2.0-only
import-packages := jansson libarchive
