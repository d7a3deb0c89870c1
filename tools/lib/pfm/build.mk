# SPDX-License-Identifier: GPL-2.0-only
pfm-soname := libpfm.so.4
pfm-description := The interface of libpfm4, on pmutab's event tables
