// SPDX-License-Identifier: LGPL-2.1-only
#include <stdlib.h>
#include <string.h>

#include "base/sysroot.h"
#include "catalog/resolve.h"

#if defined(__x86_64__) || defined(__i386__)
#define THIS_ARCH "x86"
#elif defined(__aarch64__)
#define THIS_ARCH "arm64"
#elif defined(__powerpc__)
#define THIS_ARCH "powerpc"
#elif defined(__riscv)
#define THIS_ARCH "riscv"
#else
#define THIS_ARCH ""
#endif

#define HYBRID_AS_ONE \
	"this kernel shows a hybrid CPU as one PMU; the code is the big cores', and may mean something else on any small ones"
#define MIXED_CORES \
	"one PMU spans unlike cores; the code is the first one's, and may mean something else on the others"

static int choose_table(struct pmutab_catalog *catalog, const struct pmutab_catalog_opts *opts)
{
	int err;

	if (!!opts->cpuid + !!opts->model + !!opts->event_list > 1)
		return pt_fail(-EINVAL,
			       "give only one of a CPU identity, a model and an event list");
	if (opts->cpuid) {
		err = pt_cpuid_check(opts->cpuid);
		if (err)
			return err;
		catalog->forced_cpuid = pt_strdup(&catalog->arena, opts->cpuid);
		catalog->forced_model = pt_model_by_cpuid(opts->cpuid);
		return catalog->forced_cpuid ? 0 : -ENOMEM;
	}
	if (opts->model) {
		catalog->forced_model = pt_model_by_name(opts->model);
		if (!catalog->forced_model)
			return pt_fail_unknown_model(opts->model);
	}
	if (opts->event_list) {
		err = pt_model_load(opts->event_list, &catalog->user_list);
		if (err)
			return err;
		catalog->forced_model = catalog->user_list;
	}
	return 0;
}

static int set_root(struct pmutab_catalog *catalog, const char *root)
{
	if (!root)
		return 0;
	if (!pt_sys_exists(root, "/."))
		return pt_fail_errno("cannot use %s as the sysroot", root);
	catalog->root = pt_strdup(&catalog->arena, root);
	return catalog->root ? 0 : -ENOMEM;
}

int pmutab_catalog_open(const struct pmutab_catalog_opts *user_opts, struct pmutab_catalog **result)
{
	struct pmutab_catalog_opts opts;
	struct pmutab_catalog *catalog;
	int err = pt_copy_opts(&opts, sizeof(opts), user_opts);

	if (err)
		return err;
	catalog = calloc(1, sizeof(*catalog));
	if (!catalog)
		return pt_nomem();
	err = set_root(catalog, opts.sysroot) ?: choose_table(catalog, &opts);
	if (err) {
		pmutab_catalog_close(catalog);
		return err;
	}
	*result = catalog;
	return 0;
}

void pmutab_catalog_close(struct pmutab_catalog *catalog)
{
	if (!catalog)
		return;
	if (catalog->imported)
		pt_imported_close(catalog->imported);
	if (catalog->user_list)
		pt_model_free(catalog->user_list);
	pt_arena_free(&catalog->arena);
	free(catalog);
}

/* A server has hundreds of PMUs. Until one is loaded it has a name and no arena. */
static int list_pmus(struct pmutab_catalog *catalog)
{
	const char **names;
	int nr;

	if (catalog->pmus)
		return 0;
	nr = pt_sys_list(catalog->root, &catalog->arena, &names, PT_PMU_DIR);
	if (nr == -ENOENT || nr == -EACCES)
		nr = 0;
	if (nr < 0)
		return nr;
	catalog->pmus = pt_alloc(&catalog->arena, nr, sizeof(*catalog->pmus));
	if (!catalog->pmus)
		return -ENOMEM;
	for (int i = 0; i < nr; i++)
		catalog->pmus[i].name = names[i];
	catalog->nr_pmus = nr;
	return 0;
}

static int load_pmu(struct pmutab_catalog *catalog, struct pt_pmu *pmu)
{
	int err = pmu->arena ? 0 : pt_pmu_load(&catalog->arena, catalog->root, pmu->name, pmu);

	if (err)
		pmu->arena = NULL;
	return err;
}

int pt_catalog_pmus(struct pmutab_catalog *catalog, struct pt_pmu **pmus)
{
	int err = list_pmus(catalog);

	for (int i = 0; !err && i < catalog->nr_pmus; i++)
		err = load_pmu(catalog, &catalog->pmus[i]);
	*pmus = catalog->pmus;
	return err ?: catalog->nr_pmus;
}

struct pt_pmu *pt_catalog_pmu(struct pmutab_catalog *catalog, const char *name)
{
	if (list_pmus(catalog))
		return NULL;
	for (int i = 0; i < catalog->nr_pmus; i++)
		if (!strcmp(catalog->pmus[i].name, name))
			return load_pmu(catalog, &catalog->pmus[i]) || catalog->pmus[i].problem ?
				       NULL :
				       &catalog->pmus[i];
	return NULL;
}

/* The lowest and highest of a PMU's CPUs that are online; only those show what they are. */
static bool find_online_cpus(struct pmutab_catalog *catalog, const struct pt_cpulist *cpus,
			     int *first, int *last)
{
	struct pt_cpulist online;
	int nr = 0;

	if (pt_cpulist_online(&catalog->arena, catalog->root, &online))
		online = *cpus;
	for (int i = 0; i < cpus->nr; i++) {
		if (!pt_cpulist_has(&online, cpus->cpus[i]))
			continue;
		*last = cpus->cpus[i];
		if (!nr++)
			*first = *last;
	}
	return nr;
}

static int identify(struct pmutab_catalog *catalog, struct pt_core *core)
{
	const struct pt_cpulist *cpus = core->pmu ? core->pmu->cpus : NULL;
	int first = 0, last = 0;
	char id[PT_CPUID_MAX];

	core->cpuid = catalog->forced_cpuid;
	core->model = catalog->forced_model;
	if (core->cpuid || core->model)
		return 0;
	if (cpus && cpus->nr && !find_online_cpus(catalog, cpus, &first, &last))
		return 0;
	if (pt_cpuid_read(catalog->root, first, id))
		return 0;
	core->cpuid = pt_strdup(&catalog->arena, id);
	core->model = pt_model_by_cpuid(id);
	/* Firmware numbers the cores of one kind together, so the two ends tell. */
	if (core->model && last != first && !pt_cpuid_read(catalog->root, last, id) &&
	    pt_model_by_cpuid(id) != core->model)
		core->caveat = MIXED_CORES;
	return core->cpuid ? 0 : -ENOMEM;
}

/* Every PMUv3 has the common events, and the driver always names the first. Apple's PMU has none. */
static int fall_back_on_common_events(struct pmutab_catalog *catalog, struct pt_core *core)
{
	if (core->model || !core->cpuid || !pt_cpuid_is_arm64(core->cpuid) ||
	    (core->pmu && !pt_pmu_has_event(core->pmu, "cpu_cycles")))
		return 0;
	core->model = pt_model_by_name(PT_ARM_COMMON);
	core->caveat = pt_sprintf(&catalog->arena,
				  "the CPU %s is in no table, so it has only Arm's common events",
				  core->cpuid);
	return core->caveat ? 0 : -ENOMEM;
}

/* A hybrid model whose small cores are switched off has a plain "cpu" PMU. */
static const struct pt_table *table_for(const struct pt_model *model, const char *pmu)
{
	const struct pt_table *table;

	if (!strcmp(pmu, "cpu"))
		pmu = "cpu_core";
	for (int i = 0; model && (table = pt_model_table(model, i)); i++)
		if (!pt_table_pmu(table) || !strcmp(pt_table_pmu(table), pmu))
			return table;
	return NULL;
}

static int add_core(struct pmutab_catalog *catalog, struct pt_pmu *pmu)
{
	struct pt_core *core = &catalog->cores[catalog->nr_cores++];
	int err;

	*core = (struct pt_core){ .name = pmu->name, .pmu = pmu };
	err = identify(catalog, core) ?: fall_back_on_common_events(catalog, core);
	core->table = table_for(core->model, core->name);
	if (core->table && pt_table_pmu(core->table) && !strcmp(core->name, "cpu"))
		core->caveat = HYBRID_AS_ONE;
	return err;
}

static int add_core_pmus(struct pmutab_catalog *catalog)
{
	struct pt_pmu *pmus = pt_catalog_pmu(catalog, "cpu");
	int nr = pmus ? 1 : pt_catalog_pmus(catalog, &pmus);
	int err = 0;

	if (nr < 0)
		return nr;
	catalog->cores = pt_alloc(&catalog->arena, nr, sizeof(*catalog->cores));
	if (!catalog->cores)
		return -ENOMEM;
	/* Big cores come first, as perf prints them. */
	for (int big = 1; big >= 0; big--)
		for (int i = 0; !err && i < nr; i++)
			if (pmus[i].core && (strcmp(pmus[i].name, "cpu_core") == 0) == big)
				err = add_core(catalog, &pmus[i]);
	return err;
}

static int add_cores_without_pmu(struct pmutab_catalog *catalog)
{
	struct pt_core core = { .name = "cpu" };
	int err = identify(catalog, &core) ?: fall_back_on_common_events(catalog, &core);
	int nr = 1;

	while (core.model && pt_model_table(core.model, nr))
		nr++;
	catalog->cores = pt_alloc(&catalog->arena, nr, sizeof(*catalog->cores));
	if (!catalog->cores)
		return -ENOMEM;
	for (int i = 0; i < nr; i++) {
		core.table = core.model ? pt_model_table(core.model, i) : NULL;
		if (core.table && pt_table_pmu(core.table))
			core.name = pt_table_pmu(core.table);
		catalog->cores[i] = core;
	}
	catalog->nr_cores = nr;
	return err;
}

/* Another architecture's codes would count something arbitrary on this machine's PMU. */
static bool is_foreign(const struct pmutab_catalog *catalog)
{
	const char *arch = catalog->forced_model ? pt_model_arch(catalog->forced_model) : NULL;

	return arch && !catalog->root && strcmp(arch, THIS_ARCH) != 0;
}

int pt_catalog_cores(struct pmutab_catalog *catalog, const struct pt_core **cores)
{
	int err = 0;

	if (!catalog->nr_cores && !is_foreign(catalog))
		err = add_core_pmus(catalog);
	if (!err && !catalog->nr_cores)
		err = add_cores_without_pmu(catalog);
	if (err)
		catalog->nr_cores = 0;
	*cores = catalog->cores;
	return err ?: catalog->nr_cores;
}

bool pt_core_is_x86(const struct pt_core *core)
{
	return core && core->model && !strcmp(pt_model_arch(core->model) ?: "", "x86");
}

const char *pt_catalog_why_no_pmu(const struct pmutab_catalog *catalog)
{
	if (is_foreign(catalog))
		return "the chosen table is for another architecture";
	return "this machine has no hardware PMU; a hypervisor usually hides it";
}

int pt_catalog_imported(struct pmutab_catalog *catalog, const struct pt_imported **imported)
{
	const struct pt_core *cores;
	int ret = pt_catalog_cores(catalog, &cores);

	if (ret < 0)
		return ret;
	if (!cores->model || cores->model == catalog->user_list)
		return pt_fail(-ENOENT,
			       "this CPU has no built-in table, so nothing imported applies");
	ret = catalog->imported ? 0 :
				  pt_imported_open(pt_model_name(cores->model), &catalog->imported);
	*imported = catalog->imported;
	return ret;
}
