/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Which list each powerpc CPU gets; include/pmutab/cpu_id.h describes the rows.
 * Add rows above the generated ones, where they take precedence and are kept.
 */
/* clang-format off */
POWERPC_CPU("power7", 0x003f0000, 0x003fffff)
POWERPC_CPU("power7", 0x004a0000, 0x004affff)

/* Generated from here on by tools/scripts/gen_linux_lists.py, from Linux 7.3's mapfile. */
POWERPC_CPU("power8", 0x004b0000, 0x004dffff)
POWERPC_CPU("power8", 0x00660000, 0x0066ffff)
POWERPC_CPU("power9", 0x004e0000, 0x004effff)
POWERPC_CPU("power10", 0x00800000, 0x0080ffff)
POWERPC_CPU("power10", 0x00820000, 0x0082ffff)
POWERPC_CPU("compat", 0x00ffffff, 0x00ffffff)
