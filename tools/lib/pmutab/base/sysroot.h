/* SPDX-License-Identifier: LGPL-2.1-only */
/* Every read of sysfs and procfs, so that a captured machine can stand in for this one. */
#ifndef PT_SYSROOT_H
#define PT_SYSROOT_H

#include "base/arena.h"

#define PT_PMU_DIR "/sys/bus/event_source/devices"

/* The longest sysfs attribute, with its terminator. */
#define PT_ATTR_MAX 4097

/* In all of these, @root is the captured machine's folder or NULL, and the path is absolute. */

/* Gives a descriptor, read-only and close-on-exec. */
__printf(2, 3) int pt_sys_open(const char *root, const char *fmt, ...);
__printf(2, 3) bool pt_sys_exists(const char *root, const char *fmt, ...);

/* Reads at most @size - 1 bytes and cuts trailing white space. Gives the length. */
__printf(4, 5) int pt_sys_read(const char *root, char *buf, size_t size, const char *fmt, ...);
/* Decimal, or hexadecimal after 0x. */
__printf(3, 4) int pt_sys_read_int(const char *root, int64_t *value, const char *fmt, ...);

/* The names in a folder, sorted without regard to case and kept in @arena. Gives their number. */
__printf(4, 5) int pt_sys_list(const char *root, struct pt_arena *arena, const char ***names,
			       const char *fmt, ...);

/* Where a file system of @type, with @option unless that is NULL, is mounted. */
int pt_sys_mount(const char *root, const char *type, const char *option, char *buf, size_t size);

#endif /* PT_SYSROOT_H */
