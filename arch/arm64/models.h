/* SPDX-License-Identifier: LGPL-2.1-only */
/*
 * Which list each arm64 CPU gets; include/pmutab/cpu_id.h describes the rows.
 * Add rows above the generated ones, where they take precedence and are kept.
 */
/* clang-format off */

/* Generated from here on by tools/scripts/gen_linux_lists.py, from Linux 7.3's mapfile. */
ARM64_CPU("cortex-a34", 0x410fd020)
ARM64_CPU("cortex-a53", 0x410fd030)
ARM64_CPU("cortex-a53", 0x420f1000)
ARM64_CPU("cortex-a35", 0x410fd040)
ARM64_CPU("cortex-a55", 0x410fd050)
ARM64_CPU("cortex-a65-e1", 0x410fd060)
ARM64_CPU("cortex-a65-e1", 0x410fd4a0)
ARM64_CPU("cortex-a57-a72", 0x410fd070)
ARM64_CPU("cortex-a57-a72", 0x410fd080)
ARM64_CPU("cortex-a73", 0x410fd090)
ARM64_CPU("cortex-a75", 0x410fd0a0)
ARM64_CPU("cortex-a76", 0x410fd0b0)
ARM64_CPU("neoverse-n1", 0x410fd0c0)
ARM64_CPU("cortex-a77", 0x410fd0d0)
ARM64_CPU("neoverse-v1", 0x410fd400)
ARM64_CPU("cortex-a78", 0x410fd410)
ARM64_CPU("cortex-a78", 0x410fd4b0)
ARM64_CPU("cortex-x1", 0x410fd440)
ARM64_CPU("cortex-x1", 0x410fd4c0)
ARM64_CPU("cortex-a510", 0x410fd460)
ARM64_CPU("cortex-a710", 0x410fd470)
ARM64_CPU("cortex-x2", 0x410fd480)
ARM64_CPU("neoverse-n2-v2", 0x410fd490)
ARM64_CPU("neoverse-n2-v2", 0x410fd4f0)
ARM64_CPU("neoverse-v3", 0x410fd830)
ARM64_CPU("neoverse-n3", 0x410fd8e0)
ARM64_CPU("thunderx2", 0x420f5160)
ARM64_CPU("thunderx2", 0x430f0af0)
ARM64_CPU("a64fx", 0x460f0010)
ARM64_CPU("monaka", 0x460f0030)
ARM64_CPU("hip08", 0x480fd010)
ARM64_CPU("emag", 0x500f0000)
ARM64_CPU("ampereone", 0xc00fac30)
ARM64_CPU("ampereonex", 0xc00fac40)
ARM64_CPU("t410", 0x4e0f0100)
