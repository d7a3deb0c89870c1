// SPDX-License-Identifier: GPL-2.0-only
/*
 * Publishes the CPU's events in the events/ directory of each PMU.
 *
 * The kernel's own drivers still do all the counting. No counter refers to
 * this module, so it may be unloaded at any time.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/init.h>
#include <linux/module.h>
#include <linux/parser.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "pmutab.h"

static char *model = "";
module_param(model, charp, 0444);
MODULE_PARM_DESC(model, "Use this model's event lists, whatever the CPU says it is");

static char *events = "";
module_param(events, charp, 0444);
MODULE_PARM_DESC(events, "Publish only the events that match one of these comma-separated globs");

/*
 * The memory controllers, and AMD's L3 and data fabric. perf reads every file
 * as it starts, and all the events of Intel's channels would treble that time.
 */
static char *uncore = "amd_df,amd_l3,amd_umc*,"
		      "uncore_imc*/*cas_count*,uncore_imc*/*clockticks,uncore_imc*/llc_misses.*,"
		      "uncore_imc*/unc_m_?pq_inserts*,uncore_imc*/unc_m_?pq_occupancy*,"
		      "uncore_imc_free_running*,uncore_mchbm*/*cas_count*,uncore_edc_eclk*,"
		      "hisi_sccl*_ddrc*,imx?_ddr*,ali_drw*/hif_*";
module_param(uncore, charp, 0444);
MODULE_PARM_DESC(uncore,
		 "Publish the uncore events that match one of these PMU[/EVENT] globs, or none");

struct pmutab_options pmutab_options;

bool pmutab_wants_event(const char *name)
{
	for (char **glob = pmutab_options.events; *glob; glob++) {
		if (match_wildcard(*glob, name))
			return true;
	}
	return !*pmutab_options.events;
}

/* @event is NULL to ask whether any of the PMU's may be wanted. */
bool pmutab_wants_uncore(const char *pmu, const char *event)
{
	for (char **glob = pmutab_options.uncore; *glob; glob++) {
		char copy[2 * PT_EVENT_NAME_SIZE], *event_glob = copy;

		strscpy(copy, *glob, sizeof(copy));
		if (match_wildcard(strsep(&event_glob, "/"), pmu) &&
		    (!event || !event_glob || match_wildcard(event_glob, event)))
			return true;
	}
	return false;
}

static int __init split_globs(const char *parameter, const char *text, char ***globs)
{
	char *words;

	if (strpbrk(text, "[]{}\\")) {
		pr_err("%s=%s: the only wildcards are * and ?\n", parameter, text);
		return -EINVAL;
	}

	words = kstrdup(text, GFP_KERNEL);
	if (!words)
		return -ENOMEM;
	string_lower(words, words);
	strreplace(words, ',', ' ');
	*globs = argv_split(GFP_KERNEL, words, NULL);
	kfree(words);
	return *globs ? 0 : -ENOMEM;
}

static int __init pmutab_init(void)
{
	int err;

	pmutab_options.model = *model ? model : NULL;
	err = split_globs("events", events, &pmutab_options.events);
	if (err)
		return err;

	err = split_globs("uncore", uncore, &pmutab_options.uncore);
	if (err)
		goto free_events;

	err = pmutab_lists_init();
	if (err)
		goto free_uncore;

	err = pmutab_status_init();
	if (err)
		goto exit_lists;

	err = pmutab_watch_start();
	if (err)
		goto exit_status;
	return 0;

exit_status:
	pmutab_status_exit();
exit_lists:
	pmutab_lists_exit();
free_uncore:
	argv_free(pmutab_options.uncore);
free_events:
	argv_free(pmutab_options.events);
	return err;
}

/* Built in, it needs perf's bus and its own directory in /sys/module, which come late. */
late_initcall(pmutab_init);

static void __exit pmutab_exit(void)
{
	pmutab_watch_stop();
	pmutab_status_exit();
	pmutab_lists_exit();
	argv_free(pmutab_options.uncore);
	argv_free(pmutab_options.events);
}
module_exit(pmutab_exit);

MODULE_DESCRIPTION("Names of the CPU's PMU events in sysfs");
MODULE_LICENSE("GPL");
