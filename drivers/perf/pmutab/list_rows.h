/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Defines LIST_ROWS from the list LIST_FILE, as one struct pmutab_row after
 * another. The strings are inside the rows: pointed-to literals would land in
 * .rodata, which is not freed after init.
 */

/* clang-format off */
#define EVENT(name, config) EVENT_CONFIG1(name, config, "", 0)

struct __PASTE(LIST_ROWS, _layout) {
#define EVENT_CONFIG1(name, config, term, config1) \
	u64 __PASTE(codes, __LINE__)[2]; char __PASTE(text, __LINE__)[sizeof(name "\0" term)];
#include LIST_FILE
#undef EVENT_CONFIG1
} __packed;

static const struct __PASTE(LIST_ROWS, _layout) LIST_ROWS __initconst = {
#define EVENT_CONFIG1(name, config, term, config1) { config##ULL, config1##ULL }, name "\0" term,
#include LIST_FILE
#undef EVENT_CONFIG1
};

#undef EVENT
#undef LIST_ROWS
#undef LIST_FILE
