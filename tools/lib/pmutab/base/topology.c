// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/sysroot.h"
#include "base/text.h"
#include "base/topology.h"

#define CPU_DIR "/sys/devices/system/cpu/cpu%d"
#define CACHE_DIR CPU_DIR "/cache/index%d"
#define MAX_CACHE_LEVEL 9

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
		.cluster = -1,
		.cache_level = -1,
		.cache = -1,
	};
}

static bool is_cache(enum pmutab_aggregation mode)
{
	return mode >= PMUTAB_AGGR_L1 && mode <= PMUTAB_AGGR_LAST_CACHE;
}

static int locate_cache(const char *root, enum pmutab_aggregation mode, struct pmutab_location *at)
{
	char list[PT_ATTR_MAX];
	int64_t level;

	for (int i = 0; !pt_sys_read_int(root, &level, CACHE_DIR "/level", at->cpu, i); i++) {
		if (level <= at->cache_level || level > MAX_CACHE_LEVEL ||
		    (mode != PMUTAB_AGGR_LAST_CACHE && level != 1 + mode - PMUTAB_AGGR_L1) ||
		    pt_sys_read(root, list, sizeof(list), CACHE_DIR "/shared_cpu_list", at->cpu,
				i) < 0)
			continue;
		at->cache_level = (int)level;
		at->cache = (int)(strtoul(list, NULL, 10) % PT_MAX_CPUS);
	}
	return at->cache >= 0 ? 0 :
				pt_fail(-ENOENT, "sysfs shows no such cache for CPU %d", at->cpu);
}

int pt_locate_cpu_for(const char *root, int cpu, enum pmutab_aggregation mode,
		      struct pmutab_location *at)
{
	pt_locate_cpu(root, cpu, at);
	if (mode == PMUTAB_AGGR_CLUSTER)
		at->cluster = read_level(root, cpu, "cluster_id");
	return is_cache(mode) ? locate_cache(root, mode, at) : 0;
}

bool pt_is_located(const struct pmutab_location *at, enum pmutab_aggregation mode)
{
	switch (mode) {
	case PMUTAB_AGGR_CPU:
		return at->cpu >= 0;
	case PMUTAB_AGGR_CORE:
		return at->core >= 0;
	case PMUTAB_AGGR_CLUSTER:
		return at->cluster >= 0;
	case PMUTAB_AGGR_L1 ... PMUTAB_AGGR_L4:
		return at->cache_level == 1 + (int)mode - PMUTAB_AGGR_L1;
	case PMUTAB_AGGR_LAST_CACHE:
		return at->cache >= 0;
	case PMUTAB_AGGR_DIE:
		return at->die >= 0;
	case PMUTAB_AGGR_SOCKET:
		return at->socket >= 0;
	case PMUTAB_AGGR_NODE:
		return at->node >= 0;
	default:
		return mode == PMUTAB_AGGR_GLOBAL;
	}
}

/* The part of a location that its whole scope shares. */
static struct pmutab_location widen(struct pmutab_location at, enum pmutab_aggregation mode)
{
	bool in_die = mode >= PMUTAB_AGGR_CORE && mode <= PMUTAB_AGGR_DIE;

	if (mode == PMUTAB_AGGR_CPU)
		return at;
	return (struct pmutab_location){
		.cpu = -1,
		.core = mode == PMUTAB_AGGR_CORE ? at.core : -1,
		.die = in_die ? at.die : -1,
		.socket = in_die || mode == PMUTAB_AGGR_SOCKET ? at.socket : -1,
		.node = mode == PMUTAB_AGGR_NODE ? at.node : -1,
		.cluster = mode == PMUTAB_AGGR_CLUSTER ? at.cluster : -1,
		.cache_level = is_cache(mode) ? at.cache_level : -1,
		.cache = is_cache(mode) ? at.cache : -1,
	};
}

static const char *label(struct pt_arena *arena, const struct pmutab_location *at,
			 enum pmutab_aggregation mode)
{
	switch (mode) {
	case PMUTAB_AGGR_CPU:
		return pt_sprintf(arena, "cpu%d", at->cpu);
	case PMUTAB_AGGR_CORE:
		return pt_sprintf(arena, "S%d-D%d-C%d", at->socket, at->die, at->core);
	case PMUTAB_AGGR_CLUSTER:
		return pt_sprintf(arena, "S%d-D%d-CLS%d", at->socket, at->die, at->cluster);
	case PMUTAB_AGGR_L1 ... PMUTAB_AGGR_LAST_CACHE:
		return pt_sprintf(arena, "S%d-D%d-L%d-ID%d", at->socket, at->die, at->cache_level,
				  at->cache);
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
	if (a->cache_level != b->cache_level)
		return order(a->cache_level, b->cache_level);
	if (a->cache != b->cache)
		return order(a->cache, b->cache);
	return order(a->cluster, b->cluster) ?: order(a->core, b->core) ?: order(a->node, b->node);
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
