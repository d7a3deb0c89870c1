// SPDX-License-Identifier: GPL-2.0-only
/* The cgroups of --for-each-cgroup. */
#include <fts.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>

#include "base/cgroup.h"
#include "stat/select.h"

#define PATTERN_CHARACTERS "{}[]()|*+?^$"

struct matches {
	struct pt_arena *arena;
	const char **names; /* malloc()ed */
	int nr;
};

static int add_name(struct matches *matches, const char *name)
{
	const char **added;

	for (int i = 0; i < matches->nr; i++)
		if (!strcmp(matches->names[i], name))
			return 0;
	if (matches->nr == PT_MAX_EVENTS)
		return pt_fail(-E2BIG, "more than %d cgroups match", PT_MAX_EVENTS);
	name = pt_strdup(matches->arena, name);
	added = name ? pt_append(&matches->names, &matches->nr) : NULL;
	if (!added)
		return -ENOMEM;
	*added = name;
	return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int walk(struct matches *matches, char *mount, const regex_t *pattern)
{
	char *const roots[] = { mount, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, by_name);
	const FTSENT *entry;
	int err = 0;

	if (!tree)
		return pt_fail_errno("%s", mount);
	while (!err && (entry = fts_read(tree))) {
		const char *name = entry->fts_level ? entry->fts_path + strlen(mount) + 1 : "/";

		if (entry->fts_info == FTS_D && !regexec(pattern, name, 0, NULL, 0))
			err = add_name(matches, name);
	}
	fts_close(tree);
	return err;
}

/* Basic regular expressions, found anywhere in the path, as in perf. */
static int add_matching(struct matches *matches, const char *text)
{
	char mount[PATH_MAX], why[128];
	regex_t pattern;
	int err = pt_cgroup_mount(mount, sizeof(mount));

	if (err)
		return err;
	err = regcomp(&pattern, text, REG_NOSUB);
	if (err) {
		regerror(err, &pattern, why, sizeof(why));
		return pt_fail(-EINVAL, "--for-each-cgroup '%s': %s", text, why);
	}
	err = walk(matches, mount, &pattern);
	regfree(&pattern);
	return err;
}

int stat_match_cgroups(struct pt_arena *arena, const char *patterns, const char ***names)
{
	struct matches matches = { arena };
	char *rest = pt_strdup(arena, patterns);
	int err = rest ? 0 : -ENOMEM;

	while (!err && rest) {
		const char *name = strsep(&rest, ",");

		if (strpbrk(name, PATTERN_CHARACTERS))
			err = add_matching(&matches, name);
		else
			err = add_name(&matches, *name ? name : "/");
	}
	if (!matches.names)
		return err ?: pt_fail(-ENOENT, "no cgroup matches '%s'", patterns);
	*names = pt_alloc(arena, matches.nr, sizeof(**names));
	if (*names)
		memcpy(*names, matches.names, matches.nr * sizeof(**names));
	else
		err = -ENOMEM;
	free(matches.names);
	return err ?: matches.nr;
}
