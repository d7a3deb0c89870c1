// SPDX-License-Identifier: LGPL-2.1-only
/* The one component that pmutab has. PAPI's others are absent. */
#include <string.h>
#include <sys/utsname.h>

#include "counters.h"
#include "events.h"

#define MAX_COUNTERS 32
#define FILLER "instructions"

static PAPI_component_info_t info;

/* Counters are tried, not predicted, since the watchdog or a hypervisor may hold some. */
static int count_counters(void)
{
	char names[MAX_COUNTERS * sizeof(FILLER) + 1], *end = names;
	int nr;

	for (nr = 0; nr < MAX_COUNTERS; nr++) {
		end = stpcpy(end, nr ? "," FILLER : FILLER);
		if (can_count(names))
			break;
	}
	return nr;
}

static bool reads_in_user_space(void)
{
	struct pmutab_set_opts opts = { sizeof(opts), FILLER ":u", .catalog = shared_catalog() };
	struct pmutab_set *set;
	bool fast;

	if (!info.num_cntrs || pmutab_set_open(&opts, &set))
		return false;
	fast = !pmutab_set_start(set) && pmutab_set_read(set) > 0 &&
	       pmutab_set_was_read_in_user_space(set);
	pmutab_set_close(set);
	return fast;
}

static void name_pmus(void)
{
	static char names[8][PAPI_MIN_STR_LEN];
	struct pmutab_core core = { .size = sizeof(core) };
	char **next = info.pmu_names;

	*next++ = "perf";
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int nr = pmutab_core_lookup(shared_catalog(), (int)i, &core);

		if (nr > 0 && core.has_pmu) {
			copy_text(names[i], nr == 1 && core.model ? core.model : core.pmu);
			*next++ = names[i];
		}
	}
}

static void describe(void)
{
	struct utsname system;

	info = (PAPI_component_info_t){
		.name = COMPONENT_NAME,
		.short_name = "perf",
		.description = "Linux perf_event counters, through pmutab",
		.version = PMUTAB_VERSION,
		.support_version = PMUTAB_VERSION,
		.num_mpx_cntrs = MAX_EVENTS,
		.available_domains = PAPI_DOM_USER | PAPI_DOM_KERNEL,
		.available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS,
		.hardware_intr_sig = OVERFLOW_SIGNAL,
		.hardware_intr = 1,
		.posix1b_timers = 1,
		.kernel_multiplex = 1,
		.fast_real_timer = 1,
		.attach = 1,
		/* It need not, but programs written for PAPI stop their targets only if told so. */
		.attach_must_ptrace = 1,
		.cntr_umasks = 1,
		.cpu = 1,
		.inherit = 1,
	};
	if (!uname(&system))
		copy_text(info.kernel_version, system.release);
}

static void probe(void)
{
	info.initialized = 1;
	info.disabled = shared_catalog() ? can_count("page-faults") : PAPI_ENOMEM;
	if (info.disabled) {
		copy_text(info.disabled_reason, library.disabled ?
							"Disabled by PAPI_disable_component()" :
							last_reason());
		return;
	}
	info.num_cntrs = count_counters();
	info.fast_counter_read = reads_in_user_space();
	info.num_preset_events = count_presets();
	info.num_native_events = count_natives();
	name_pmus();
}

const PAPI_component_info_t *PAPI_get_component_info(int component)
{
	if (component)
		return NULL;
	lock();
	if (!*info.name)
		describe();
	if (library.level && !info.initialized)
		probe();
	info.default_domain = library.domain;
	info.default_granularity = library.granularity;
	unlock(0);
	return &info;
}

int PAPI_num_components(void)
{
	return 1;
}

int PAPI_get_component_index(const char *name)
{
	return name && !strcmp(name, COMPONENT_NAME) ? 0 : PAPI_ENOCMP;
}

int PAPI_disable_component(int component)
{
	if (library.level)
		return report(explain(PAPI_ENOINIT, "this call comes before PAPI_library_init()"));
	if (component)
		return report(PAPI_ENOCMP);
	library.disabled = true;
	info.initialized = 0;
	return PAPI_OK;
}

int PAPI_disable_component_by_name(const char *name)
{
	return PAPI_disable_component(PAPI_get_component_index(name));
}

int PAPI_num_cmp_hwctrs(int component)
{
	return PAPI_get_cmp_opt(PAPI_MAX_HWCTRS, NULL, component);
}

int PAPI_num_hwctrs(void)
{
	return PAPI_num_cmp_hwctrs(0);
}

int PAPI_enum_dev_type(int modifier, void **handle)
{
	return PAPI_ENOCMP;
}

int PAPI_get_dev_type_attr(void *handle, PAPI_dev_type_attr_e attr, void *value)
{
	return report(PAPI_ENOCMP);
}

int PAPI_get_dev_attr(void *handle, int id, PAPI_dev_attr_e attr, void *value)
{
	return report(PAPI_ENOCMP);
}
