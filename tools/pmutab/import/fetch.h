/* SPDX-License-Identifier: GPL-2.0-only */
/* Debian's linux-source package, through the machine's own apt. */
#ifndef IMPORT_FETCH_H
#define IMPORT_FETCH_H

#include <limits.h>

#define PACKAGE_PREFIX "linux-source-"

/* The name of the newest such package that apt knows. */
int fetch_choose(char package[NAME_MAX]);

/* Downloads @package, and gives a descriptor of it. No file is left behind. */
int fetch_package(const char *package);

#endif /* IMPORT_FETCH_H */
