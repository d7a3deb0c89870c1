/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUTAB_COMPARE_FILES_H
#define PMUTAB_COMPARE_FILES_H

#include "results.h"

/* Takes each of the results' commands for the name of a file of saved rows. */
int read_files(struct results *results);

#endif
