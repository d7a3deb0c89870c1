/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_SELFTESTS_LEAKS_H
#define PMUTAB_SELFTESTS_LEAKS_H

/* The linker's names for the two sides of --wrap=_exit. */
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);

#endif
