# SPDX-License-Identifier: GPL-2.0-only
likwid-soname := liblikwid.so.5.2
likwid-description := The marker calls of LIKWID, counted as regions of pmutab
