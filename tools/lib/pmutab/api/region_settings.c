// SPDX-License-Identifier: LGPL-2.1-only
/* What the regions count and where their results go, as the environment says. */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/region_results.h"
#include "base/hash.h"
#include "base/region_rows.h"
#include "base/text.h"

#define REQUEST_FLAGS                                                                     \
	(PMUTAB_REQUEST_RATIOS | PMUTAB_REQUEST_KEEP_UNKNOWN | PMUTAB_REQUEST_ONE_GROUP | \
	 PMUTAB_REQUEST_USER_READS)

static const char *setting(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* Slurm's comes last, because mpirun inside a job leaves it the same for all ranks of a host. */
static int launcher_rank(void)
{
	static const char variables[][24] = {
		"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
		"PALS_RANKID",		"FLUX_TASK_RANK",      "SLURM_PROCID",
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *text = getenv(variables[i]);
		uint64_t rank;

		if (text && pt_parse_u64(text, &rank) && rank <= INT_MAX)
			return (int)rank;
	}
	return -1;
}

static int read_output(struct pt_region_settings *settings)
{
	const char *pattern = setting("PMUTAB_OUTPUT"), *format = setting("PMUTAB_FORMAT");
	char *folder;

	settings->rank = launcher_rank();
	gethostname(settings->host, sizeof(settings->host) - 1);
	settings->format = pattern ? PT_FORMAT_JSON : PT_FORMAT_TEXT;
	if (format && pt_format_parse("PMUTAB_FORMAT", format, &settings->format))
		pt_region_warn("%s; the default is used", pmutab_error());
	if (!pattern)
		return 0;
	/* The program may change its folder before it exits. */
	folder = *pattern == '/' ? NULL : realpath(".", NULL);
	settings->folder = folder ? pt_sprintf(&settings->arena, "%s/", folder) : "";
	settings->pattern = pt_strdup(&settings->arena, pattern);
	free(folder);
	return settings->folder && settings->pattern ? 0 : -ENOMEM;
}

static int choose_side(struct pmutab_request *request, const char *side)
{
	if (!pt_casecmp(side, "user"))
		return pmutab_request_set(request, PMUTAB_REQUEST_USER);
	if (!pt_casecmp(side, "kernel"))
		return pmutab_request_set(request, PMUTAB_REQUEST_KERNEL);
	return pt_fail(-EINVAL, "PMUTAB_SIDE is '%s', which is neither user nor kernel", side);
}

static int add(struct pmutab_request *request, enum pmutab_item item, const char *text)
{
	return text ? pmutab_request_add(request, item, text) : 0;
}

static int build_plan(struct pt_region_settings *settings, const char *file, const char *metrics)
{
	const char *side = setting("PMUTAB_SIDE");
	struct pmutab_request *request;
	int err = pmutab_request_new(&request);

	if (err)
		return err;
	err = pmutab_request_set(request, REQUEST_FLAGS);
	if (!err && side)
		err = choose_side(request, side);
	err = err ?: add(request, PMUTAB_CORE_TYPE, setting("PMUTAB_CPUTYPE"));
	err = err ?: add(request, PMUTAB_EVENTS, setting("PMUTAB_EVENTS"));
	err = err ?: add(request, PMUTAB_METRICS_FILE, file);
	err = err ?: add(request, PMUTAB_METRICS, metrics);
	err = err ?: add(request, PMUTAB_DEFAULT_EVENTS, PT_REGION_EVENTS);
	err = err ?: pmutab_plan_build(settings->catalog, request, &settings->plan);
	pmutab_request_free(request);
	return err;
}

/* One mistyped metric should not cost a long run its counts, or the other metrics. */
static int build_plan_from_what_works(struct pt_region_settings *settings, const char *file,
				      const char *metrics)
{
	char *rest = pt_strdup(&settings->arena, metrics ?: "");
	const char *kept = NULL, *name;
	int err = rest ? build_plan(settings, NULL, NULL) : -ENOMEM;

	if (err)
		return err;
	pmutab_plan_free(settings->plan);
	if (file && build_plan(settings, file, NULL)) {
		pt_region_warn("PMUTAB_METRICS_FILE is left out: %s", pmutab_error());
		file = NULL;
	} else if (file) {
		pmutab_plan_free(settings->plan);
	}
	while ((name = strsep(&rest, ","))) {
		if (!*name)
			continue;
		if (build_plan(settings, file, name)) {
			pt_region_warn("a name in PMUTAB_METRICS is left out: %s", pmutab_error());
			continue;
		}
		pmutab_plan_free(settings->plan);
		kept = kept ? pt_sprintf(&settings->arena, "%s,%s", kept, name) : name;
	}
	return build_plan(settings, file, kept);
}

static uint64_t identify(const struct pmutab_plan_info *plan)
{
	uint64_t id = 0;

	for (int i = 0; i < plan->nr_events; i++) {
		const struct pmutab_plan_event *event = plan->events[i];

		id = id * PT_GOLDEN_RATIO + pt_hash_bytes(event->name, strlen(event->name));
		id = id * PT_GOLDEN_RATIO + (event->unsupported ? -1 : event->group);
	}
	return id;
}

int pt_region_settings_read(struct pt_region_settings *settings)
{
	const char *file = setting("PMUTAB_METRICS_FILE"), *metrics = setting("PMUTAB_METRICS");
	const struct pmutab_catalog_opts machine = {
		.size = sizeof(machine),
		.sysroot = setting("PMUTAB_SYSROOT"),
		.cpuid = setting("PMUTAB_CPUID"),
		.model = setting("PMUTAB_MODEL"),
		.event_list = setting("PMUTAB_EVENT_LIST"),
	};
	int err = read_output(settings) ?: pmutab_catalog_open(&machine, &settings->catalog);

	if (err)
		return err;
	if (setting("PMUTAB_TEAM"))
		settings->team = pt_strdup(&settings->arena, setting("PMUTAB_TEAM"));
	err = build_plan(settings, file, metrics);
	if (err && (file || metrics))
		err = build_plan_from_what_works(settings, file, metrics);
	if (err)
		settings->plan = NULL;
	else
		settings->plan_id = identify(pmutab_plan_info(settings->plan));
	return err;
}

void pt_region_settings_free(struct pt_region_settings *settings)
{
	pmutab_plan_free(settings->plan);
	pmutab_catalog_close(settings->catalog);
	pt_arena_free(&settings->arena);
}

bool pt_region_is_team(const struct pt_region_settings *settings, const char *name)
{
	char pattern[PT_MAX_REGION_NAME + 1];

	for (const char *at = settings->team; at && *at;) {
		int len = (int)strcspn(at, ",");

		snprintf(pattern, sizeof(pattern), "%.*s", len, at);
		if (!strcmp(pattern, name) || !fnmatch(pt_trim(pattern), name, 0))
			return true;
		at += len + !!at[len];
	}
	return false;
}
