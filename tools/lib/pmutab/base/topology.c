// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "base/topology.h"

#define CPU_DIR "/sys/devices/system/cpu/cpu%d"

static int read_level(const char *root, int cpu, const char *name)
{
	int64_t id;

	if (pt_sys_read_int(root, &id, CPU_DIR "/topology/%s", cpu, name) || id < 0)
		return 0;
	return (int)id;
}

static int read_node(const char *root, int cpu)
{
	struct pt_arena arena = { 0 };
	const char **names;
	int nr = pt_sys_list(root, &arena, &names, CPU_DIR, cpu);
	uint64_t node = 0;

	for (int i = 0; i < nr; i++)
		if (!strncmp(names[i], "node", 4) && pt_parse_u64(names[i] + 4, &node))
			break;
	pt_arena_free(&arena);
	return (int)node;
}

void pt_locate_cpu(const char *root, int cpu, struct pmutab_location *at)
{
	*at = (struct pmutab_location){
		.cpu = cpu,
		.core = read_level(root, cpu, "core_id"),
		.die = read_level(root, cpu, "die_id"),
		.socket = read_level(root, cpu, "physical_package_id"),
		.node = read_node(root, cpu),
	};
}

/* The part of a location that its whole scope shares. */
static struct pmutab_location widen(struct pmutab_location at, enum pmutab_aggregation mode)
{
	switch (mode) {
	case PMUTAB_AGGR_CPU:
		return at;
	case PMUTAB_AGGR_CORE:
		return (struct pmutab_location){ -1, at.core, at.die, at.socket, -1 };
	case PMUTAB_AGGR_DIE:
		return (struct pmutab_location){ -1, -1, at.die, at.socket, -1 };
	case PMUTAB_AGGR_SOCKET:
		return (struct pmutab_location){ -1, -1, -1, at.socket, -1 };
	case PMUTAB_AGGR_NODE:
		return (struct pmutab_location){ -1, -1, -1, -1, at.node };
	default:
		return PT_NOWHERE;
	}
}

static const char *label(struct pt_arena *arena, const struct pmutab_location *at,
			 enum pmutab_aggregation mode)
{
	switch (mode) {
	case PMUTAB_AGGR_CPU:
		return pt_sprintf(arena, "cpu%d", at->cpu);
	case PMUTAB_AGGR_CORE:
		return pt_sprintf(arena, "S%d-D%d-C%d", at->socket, at->die, at->core);
	case PMUTAB_AGGR_DIE:
		return pt_sprintf(arena, "S%d-D%d", at->socket, at->die);
	case PMUTAB_AGGR_SOCKET:
		return pt_sprintf(arena, "S%d", at->socket);
	case PMUTAB_AGGR_NODE:
		return pt_sprintf(arena, "N%d", at->node);
	default:
		return "all";
	}
}

static int order(int a, int b)
{
	return (a > b) - (a < b);
}

static int compare_scopes(const void *first, const void *second)
{
	const struct pmutab_location *a = &((const struct pmutab_scope *)first)->at;
	const struct pmutab_location *b = &((const struct pmutab_scope *)second)->at;

	if (a->cpu != b->cpu)
		return order(a->cpu, b->cpu);
	if (a->socket != b->socket)
		return order(a->socket, b->socket);
	if (a->die != b->die)
		return order(a->die, b->die);
	return order(a->core, b->core) ?: order(a->node, b->node);
}

int pt_scopes_build(struct pt_arena *arena, enum pmutab_aggregation mode,
		    const struct pmutab_location *places, int nr, struct pmutab_scope **scopes,
		    int *scope_of)
{
	struct pmutab_scope *all = pt_alloc(arena, nr, sizeof(*all));
	int nr_scopes = 0;

	if (!all)
		return -ENOMEM;
	for (int i = 0; i < nr; i++)
		all[i].at = widen(places[i], mode);
	qsort(all, nr, sizeof(*all), compare_scopes);
	for (int i = 0; i < nr; i++) {
		if (nr_scopes && !compare_scopes(&all[nr_scopes - 1], &all[i]))
			continue;
		all[nr_scopes] = all[i];
		all[nr_scopes].label = label(arena, &all[i].at, mode);
		if (!all[nr_scopes++].label)
			return -ENOMEM;
	}
	for (int i = 0; i < nr; i++) {
		struct pmutab_scope key = { .at = widen(places[i], mode) };
		struct pmutab_scope *scope =
			bsearch(&key, all, nr_scopes, sizeof(key), compare_scopes);

		scope->nr_cpus++;
		scope_of[i] = (int)(scope - all);
	}
	*scopes = all;
	return nr_scopes;
}
