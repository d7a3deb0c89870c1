// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/cpulist.h"
#include "base/sysroot.h"

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	*text += strspn(*text, " ");
	if (**text < '0' || **text > '9')
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end + strspn(end, " ");
	return true;
}

static bool parse_range(const char **text, unsigned long *first, unsigned long *last)
{
	if (!parse_cpu(text, first))
		return false;
	*last = *first;
	if (**text == '-') {
		++*text;
		if (!parse_cpu(text, last) || *last < *first)
			return false;
	}
	if (**text != ',')
		return !**text;
	return *++*text;
}

int pt_cpulist_parse(struct pt_arena *arena, const char *text, struct pt_cpulist *list)
{
	uint8_t member[PT_MAX_CPUS / 8] = { 0 };
	unsigned long first, last;
	int nr = 0;

	for (const char *rest = text; *rest;) {
		if (!parse_range(&rest, &first, &last))
			return pt_fail(-EINVAL, "'%s' is not a CPU list such as 0-3,8", text);
		if (last >= PT_MAX_CPUS)
			return pt_fail(-ERANGE, "'%s': CPU numbers end at %d", text,
				       PT_MAX_CPUS - 1);
		for (; first <= last; first++) {
			nr += !(member[first / 8] >> first % 8 & 1);
			member[first / 8] |= 1 << first % 8;
		}
	}
	list->nr = 0;
	list->cpus = pt_alloc(arena, nr, sizeof(*list->cpus));
	if (!list->cpus)
		return -ENOMEM;
	for (int cpu = 0; list->nr < nr; cpu++)
		if (member[cpu / 8] >> cpu % 8 & 1)
			list->cpus[list->nr++] = cpu;
	return 0;
}

int pt_cpulist_read(struct pt_arena *arena, const char *root, const char *path,
		    struct pt_cpulist *list)
{
	char text[PT_ATTR_MAX];
	int ret = pt_sys_read(root, text, sizeof(text), "%s", path);

	if (ret < 0)
		return ret;
	ret = pt_cpulist_parse(arena, text, list);
	return ret ? pt_fail_within(ret, "%s", path) : 0;
}

int pt_cpulist_online(struct pt_arena *arena, const char *root, struct pt_cpulist *list)
{
	return pt_cpulist_read(arena, root, "/sys/devices/system/cpu/online", list);
}

static int compare_cpus(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

bool pt_cpulist_has(const struct pt_cpulist *list, int cpu)
{
	return list->nr && bsearch(&cpu, list->cpus, list->nr, sizeof(cpu), compare_cpus);
}

int pt_cpulist_choose(struct pt_arena *arena, const char *root, const char *text,
		      struct pt_cpulist *list)
{
	struct pt_cpulist online;
	int err = pt_cpulist_online(arena, root, &online);

	if (err)
		return err;
	*list = online;
	if (text && strcmp(text, "all") != 0)
		err = pt_cpulist_parse(arena, text, list);
	if (!err && !list->nr)
		return pt_fail(-EINVAL, "the list of CPUs is empty");
	for (int i = 0; !err && i < list->nr; i++)
		if (!pt_cpulist_has(&online, list->cpus[i]))
			return pt_fail(-ENODEV, "CPU %d is offline or does not exist",
				       list->cpus[i]);
	return err;
}
