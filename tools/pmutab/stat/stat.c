// SPDX-License-Identifier: GPL-2.0-only
/* pmutab stat: setting up, and the exit status. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "commands.h"
#include "common/pin.h"
#include "stat/job.h"
#include "stat/select.h"

#define FREEZE_ON_SMI PT_PMU_DIR "/cpu/freeze_on_smi"
/* Each kind of core shows the one switch. */
#define HYBRID_FREEZE_ON_SMI PT_PMU_DIR "/cpu_core/freeze_on_smi"

/* --smi-cost needs the counters to stop during SMIs. Without the file, SMIs cannot be counted. */
static int freeze_on_smi(bool on)
{
	static bool changed;
	const char *path;
	int64_t frozen;
	int fd, err = 0;

	if (!on && !changed)
		return 0;
	path = pt_sys_exists(NULL, FREEZE_ON_SMI) ? FREEZE_ON_SMI : HYBRID_FREEZE_ON_SMI;
	if (on && (pt_sys_read_int(NULL, &frozen, "%s", path) || frozen))
		return 0;
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, on ? "1" : "0", 1) != 1)
		err = pt_fail_errno("--smi-cost cannot set %s", path);
	if (fd >= 0)
		close(fd);
	changed = on && !err;
	return err;
}

static void describe_events(const struct pmutab_plan *plan)
{
	const struct pmutab_plan_info *info = pmutab_plan_info(plan);
	struct pmutab_event code = { .size = sizeof(code) };
	const char *unsupported;

	for (int i = 0; i < info->nr_events; i++)
		for (int pmu = 0; !pmutab_plan_encoding(plan, i, pmu, &code, &unsupported); pmu++)
			cli_message("%s: %s type=%ju config=%#jx config1=%#jx group=%d pass=%d%s%s",
				    info->events[i]->name, code.pmu, (uintmax_t)code.type,
				    (uintmax_t)code.config, (uintmax_t)code.config1,
				    info->events[i]->group, info->events[i]->pass + 1,
				    unsupported ? ": " : "", unsupported ?: "");
}

static int set_up(struct stat_job *job, struct pmutab_catalog *catalog)
{
	const struct stat_options *options = &job->options;
	int err;

	err = stat_build_plan(options, catalog, &job->plan);
	err = err || !options->pin ? err : pin_choose_cpus(options->pin);
	err = err ?: stat_target_init(&job->target, options, job->plan);
	err = err ?: control_open(&job->control, options->control);
	if (!err && options->regions)
		err = regions_prepare(&job->regions, options, job->plan);
	if (err)
		return err;
	if (options->verbose && !options->quiet)
		describe_events(job->plan);
	err = stat_open_views(job) ?: workload_watch_signals();
	/* A copy of another machine is no reason to change this one. */
	return err || !options->smi_cost || options->shared.catalog.sysroot ? err :
									      freeze_on_smi(true);
}

static int exit_status(const struct stat_job *job, int err)
{
	if (job->workload.exec_failed)
		return job->workload.status;
	if (err)
		return EXIT_OWN_FAILURE;
	/* Only a command that was running has had the signal, and its own status to give. */
	if (workload_interrupted() &&
	    (!job->options.command || job->options.runs != 1 || job->interrupted_between))
		return EXIT_SIGNAL_BASE + workload_interrupted();
	return job->status;
}

static int run_job(struct stat_job *job)
{
	struct pmutab_catalog *catalog = NULL;
	int err = pmutab_catalog_open(&job->options.shared.catalog, &catalog);

	err = err ?: set_up(job, catalog);
	err = err ?: stat_run_series(job);
	if (!err && job->options.regions)
		err = stat_print_regions(job, catalog);
	regions_free(&job->regions);
	if (err)
		cli_fail(err);
	if (freeze_on_smi(false))
		err = cli_fail(-EIO);
	err = stat_close_views(job, err);
	stat_target_free(&job->target);
	pmutab_plan_free(job->plan);
	pmutab_catalog_close(catalog);
	return exit_status(job, err);
}

int cmd_stat(int argc, char **argv)
{
	struct stat_job job = { 0 };
	int status;

	if (stat_parse_options(argc, argv, &job.options)) {
		status = cli_fail(EXIT_OWN_FAILURE);
	} else if (job.options.report) {
		cli_exec_command("report", job.options.report);
		status = cli_fail(EXIT_FAILURE);
	} else {
		status = job.options.help ? stat_help() : run_job(&job);
	}
	free(job.options.selections);
	return status;
}
