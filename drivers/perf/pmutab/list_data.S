/* SPDX-License-Identifier: GPL-2.0-only */
/* This architecture's event lists, packed as lists.c describes. */

#include <linux/init.h>

/* On x86 they take over a megabyte, so lists.c keeps a copy of one model's alone. */
#ifdef CONFIG_X86
	__INITRODATA
#else
	.section .rodata
#endif

	.globl pmutab_lists_start, pmutab_lists_end
pmutab_lists_start:
#include "pmutab-lists.h"
pmutab_lists_end:
