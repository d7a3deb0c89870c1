/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_PREDICT_RELOCATE_H
#define PMUTAB_PREDICT_RELOCATE_H

#include <gelf.h>

#include "function.h"

/* Fills in the addresses that an x86-64 object leaves to the linker. @section holds the code. */
void relocate_x86_64(struct function *function, struct Elf *elf, size_t section);

#endif
