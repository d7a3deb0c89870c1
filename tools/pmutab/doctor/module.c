// SPDX-License-Identifier: GPL-2.0-only
/* The checks of the module. Only other tools need it, so its absence is no failure. */
#include <inttypes.h>
#include <string.h>

#include "base/sysroot.h"
#include "doctor.h"

#define STATUS_DIR "/sys/module/pmutab/pmus"

static bool is_core(const struct doctor *doctor, const char *pmu)
{
	for (int i = 0; i < doctor->nr_cores; i++)
		if (!strcmp(doctor->cores[i].pmu, pmu))
			return true;
	return false;
}

static bool check_loaded(struct doctor *doctor)
{
	struct pt_strbuf text = { 0 };
	const char **pmus;
	int nr = pt_sys_list(doctor->root, &doctor->arena, &pmus, STATUS_DIR);
	int64_t uncore_events = 0;
	int nr_uncore = 0;

	for (int i = 0; i < nr; i++) {
		char model[64] = "";
		int64_t events = 0;

		pt_sys_read(doctor->root, model, sizeof(model), STATUS_DIR "/%s/model", pmus[i]);
		pt_sys_read_int(doctor->root, &events, STATUS_DIR "/%s/events", pmus[i]);
		if (is_core(doctor, pmus[i])) {
			pt_buf_printf(&text, ", %" PRId64 " %s events on %s", events, model,
				      pmus[i]);
		} else {
			uncore_events += events;
			nr_uncore++;
		}
	}
	if (nr_uncore)
		pt_buf_printf(&text, ", %" PRId64 " on %d uncore PMU%s", uncore_events, nr_uncore,
			      nr_uncore > 1 ? "s" : "");
	if (nr >= 0)
		report(doctor, "module", STATUS_OK, NULL, "loaded%s", pt_buf_str(&text));
	else if (!doctor->cores->has_pmu || !doctor->cores->nr_table_events)
		report(doctor, "module", STATUS_OK, NULL, "not loaded, and it needs a %s",
		       doctor->cores->has_pmu ? "table" : "core PMU");
	else
		report(doctor, "module", STATUS_NOTE, "sudo modprobe pmutab",
		       "not loaded; pmutab has the names, but perf and sysfs do not");
	pt_buf_free(&text);
	return nr >= 0;
}

static void check_headers(struct doctor *doctor, bool loaded)
{
	char release[128];

	if (doctor->root ||
	    pt_sys_read(NULL, release, sizeof(release), "/proc/sys/kernel/osrelease") <= 0)
		report(doctor, "headers", STATUS_SKIP, NULL,
		       "this check cannot be made on a captured machine");
	else if (pt_sys_exists(NULL, "/lib/modules/%s/build/Makefile", release))
		report(doctor, "headers", STATUS_OK, NULL, "in /lib/modules/%s/build", release);
	else if (loaded || !doctor->cores->has_pmu || !doctor->cores->nr_table_events)
		report(doctor, "headers", STATUS_OK, NULL, "not installed, and not needed");
	else
		report(doctor, "headers", STATUS_NOTE,
		       pt_sys_exists(NULL, "/etc/redhat-release") ?
			       "sudo dnf install kernel-devel-$(uname -r)" :
			       "sudo apt install linux-headers-$(uname -r)",
		       "not installed, so the module cannot be built");
}

static void check_lockdown(struct doctor *doctor, bool loaded)
{
	const char *fix = "sudo mokutil --import /var/lib/dkms/mok.pub, and reboot";
	const char *root = doctor->root, *obstacle = NULL;
	char modes[128] = "", enforced[8] = "";
	int64_t disabled = 0;

	pt_sys_read_int(root, &disabled, "/proc/sys/kernel/modules_disabled");
	pt_sys_read(root, modes, sizeof(modes), "/sys/kernel/security/lockdown");
	pt_sys_read(root, enforced, sizeof(enforced), "/sys/module/module/parameters/sig_enforce");
	if (disabled) {
		obstacle = "kernel.modules_disabled forbids loading any module";
		fix = "echo pmutab | sudo tee /etc/modules-load.d/pmutab.conf, and reboot";
	} else if (strstr(modes, "[integrity]") || strstr(modes, "[confidentiality]")) {
		obstacle = "the kernel is locked down, and loads only signed modules";
	} else if (*enforced == 'Y') {
		obstacle = "the kernel loads only signed modules";
	}
	if (obstacle && !loaded)
		report(doctor, "lockdown", STATUS_NOTE, fix, "%s", obstacle);
	else
		report(doctor, "lockdown", STATUS_OK, NULL, "%s", obstacle ?: "none found");
}

void check_module(struct doctor *doctor)
{
	bool loaded = check_loaded(doctor);

	check_headers(doctor, loaded);
	check_lockdown(doctor, loaded);
}
