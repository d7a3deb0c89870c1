// SPDX-License-Identifier: LGPL-2.1-only
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "base/text.h"

/* Leaves the whole path in @path, which has PATH_MAX bytes, for the caller's messages. */
static __printf(3, 0) int open_path(char *path, const char *root, const char *fmt, va_list args)
{
	int len = snprintf(path, PATH_MAX, "%s", root ?: "");
	int fd;

	if (len >= PATH_MAX || vsnprintf(path + len, PATH_MAX - len, fmt, args) >= PATH_MAX - len)
		return pt_fail(-ENAMETOOLONG, "%.64s...: the path is too long", path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? pt_fail_errno("%s", path) : fd;
}

int pt_sys_open(const char *root, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd;

	va_start(args, fmt);
	fd = open_path(path, root, fmt, args);
	va_end(args);
	return fd;
}

bool pt_sys_exists(const char *root, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd;

	va_start(args, fmt);
	fd = open_path(path, root, fmt, args);
	va_end(args);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int read_and_close(int fd, const char *path, char *buf, size_t size)
{
	size_t len = 0;
	ssize_t got;
	int err = 0;

	if (fd < 0)
		return fd;
	do {
		got = read(fd, buf + len, size - 1 - len);
		if (got < 0)
			err = pt_fail_errno("%s", path);
		else
			len += got;
	} while (got > 0 && len < size - 1);
	close(fd);
	while (len && strchr(" \t\r\n", buf[len - 1]))
		len--;
	buf[len] = '\0';
	return err ?: (int)len;
}

int pt_sys_read(const char *root, char *buf, size_t size, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd;

	va_start(args, fmt);
	fd = open_path(path, root, fmt, args);
	va_end(args);
	return read_and_close(fd, path, buf, size);
}

int pt_sys_read_int(const char *root, int64_t *value, const char *fmt, ...)
{
	char path[PATH_MAX], text[32];
	uint64_t size;
	va_list args;
	int ret;

	va_start(args, fmt);
	ret = open_path(path, root, fmt, args);
	va_end(args);
	ret = read_and_close(ret, path, text, sizeof(text));
	if (ret < 0)
		return ret;
	if (!pt_parse_u64(text + (*text == '-'), &size))
		return pt_fail(-EINVAL, "%s: '%s' is not a number", path, text);
	*value = (int64_t)(*text == '-' ? -size : size);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	const char *first = *(const char *const *)a, *second = *(const char *const *)b;

	return pt_casecmp(first, second) ?: strcmp(first, second);
}

static int collect_names(DIR *dir, struct pt_arena *arena, const char ***sorted)
{
	const char **names = NULL;
	struct dirent *entry;
	int nr = 0;

	while ((entry = readdir(dir))) {
		const char **name;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		name = pt_append(&names, &nr);
		if (name)
			*name = pt_strdup(arena, entry->d_name);
		if (!name || !*name) {
			free(names);
			return -ENOMEM;
		}
	}
	*sorted = pt_alloc(arena, nr, sizeof(*names));
	if (*sorted && names) {
		qsort(names, nr, sizeof(*names), compare_names);
		memcpy(*sorted, names, nr * sizeof(*names));
	}
	free(names);
	return *sorted ? nr : -ENOMEM;
}

int pt_sys_list(const char *root, struct pt_arena *arena, const char ***names, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd, ret;
	DIR *dir;

	va_start(args, fmt);
	fd = open_path(path, root, fmt, args);
	va_end(args);
	if (fd < 0)
		return fd;
	dir = fdopendir(fd);
	if (!dir) {
		ret = pt_fail_errno("%s", path);
		close(fd);
		return ret;
	}
	ret = collect_names(dir, arena, names);
	closedir(dir);
	return ret;
}

int pt_sys_mount(const char *root, const char *type, const char *option, char *buf, size_t size)
{
	int fd = pt_sys_open(root, "/proc/mounts");
	char line[2 * PATH_MAX];
	struct mntent mount;
	bool found = false;
	FILE *mounts;

	if (fd < 0)
		return fd;
	mounts = fdopen(fd, "r");
	if (!mounts) {
		close(fd);
		return pt_nomem();
	}
	while (!found && getmntent_r(mounts, &mount, line, sizeof(line)))
		found = !strcmp(mount.mnt_type, type) && (!option || hasmntopt(&mount, option));
	fclose(mounts);
	if (!found)
		return pt_fail(-ENOENT, "no %s file system is mounted", type);
	snprintf(buf, size, "%s", mount.mnt_dir);
	return 0;
}
