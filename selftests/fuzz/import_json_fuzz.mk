# SPDX-License-Identifier: GPL-2.0-only
import_json_fuzz-srcs := $(addprefix tools/pmutab/import/,convert.c entry.c source.c store.c)
import_json_fuzz-pkgs := jansson libarchive
