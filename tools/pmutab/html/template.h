/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of a page that lie before and after its data. build.mk puts them together. */
#ifndef PMUTAB_HTML_TEMPLATE_H
#define PMUTAB_HTML_TEMPLATE_H

#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection")

EMBED(page_head, "html/head");
EMBED(page_tail, "html/tail");
extern const char page_head[] __attribute__((visibility("hidden")));
extern const char page_tail[] __attribute__((visibility("hidden")));

#endif
