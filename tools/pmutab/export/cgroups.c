// SPDX-License-Identifier: GPL-2.0-only
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "cgroups.h"

int cgroup_finder_add(struct cgroup_finder *finder, char *patterns)
{
	while (patterns) {
		const char *pattern = pt_trim(strsep(&patterns, ",")), **slot;

		if (!*pattern)
			return pt_fail(-EINVAL, "-G has an empty name; the root cgroup is /");
		slot = pt_append(&finder->patterns, &finder->nr_patterns);
		if (!slot)
			return -ENOMEM;
		*slot = pattern;
	}
	return 0;
}

/* With single slashes and none at the end, so that a cgroup has one label however it was named. */
static void add_path(struct pt_strbuf *buf, const char *path)
{
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		size_t len = strcspn(path, "/");

		pt_buf_putc(buf, '/');
		pt_buf_add(buf, path, len);
		path += len;
	}
}

static bool is_dots(const char *name)
{
	const char *last = strrchr(name, '/');

	return strstr(name, "/./") || strstr(name, "/../") ||
	       (last && (!strcmp(last, "/.") || !strcmp(last, "/..")));
}

static int add_match(const char *path, size_t mount_len, struct pt_arena *arena,
		     struct cgroup **cgroups, int *nr)
{
	struct cgroup *cgroup;
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || is_dots(path + mount_len))
		return 0;
	cgroup = pt_append(cgroups, nr);
	if (!cgroup)
		return -ENOMEM;
	cgroup->name = pt_strdup(arena, path[mount_len] ? path + mount_len : "/");
	cgroup->inode = status.st_ino;
	return cgroup->name ? 0 : -ENOMEM;
}

static int add_matches(const char *mount, const char *pattern, struct pt_arena *arena,
		       struct cgroup **cgroups, int *nr)
{
	size_t mount_len = strlen(mount);
	struct pt_strbuf path = {};
	glob_t found = {};
	int err = 0;

	if (!strncmp(pattern, mount, mount_len) && strchr("/", pattern[mount_len]))
		pattern += mount_len;
	pt_buf_puts(&path, mount);
	add_path(&path, pattern);
	/* A backslash is no escape, since systemd puts them in names. */
	if (path.failed || glob(pt_buf_str(&path), GLOB_ONLYDIR | GLOB_NOSORT | GLOB_NOESCAPE, NULL,
				&found) == GLOB_NOSPACE)
		err = pt_nomem();
	for (size_t i = 0; !err && i < found.gl_pathc; i++)
		err = add_match(found.gl_pathv[i], mount_len, arena, cgroups, nr);
	globfree(&found);
	pt_buf_free(&path);
	return err;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct cgroup *)a)->name, ((const struct cgroup *)b)->name);
}

int cgroup_finder_scan(const struct cgroup_finder *finder, struct pt_arena *arena,
		       struct cgroup **cgroups)
{
	int nr = 0, kept = 0;

	*cgroups = NULL;
	for (int i = 0; i < finder->nr_patterns; i++) {
		int err = add_matches(finder->mount, finder->patterns[i], arena, cgroups, &nr);

		if (err)
			return err;
	}
	if (nr)
		qsort(*cgroups, nr, sizeof(**cgroups), by_name);
	for (int i = 0; i < nr; i++)
		if (!kept || by_name(&(*cgroups)[kept - 1], &(*cgroups)[i]))
			(*cgroups)[kept++] = (*cgroups)[i];
	return kept;
}
