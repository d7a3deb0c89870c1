// SPDX-License-Identifier: GPL-2.0-only
/* One pass: start the counters and the command, serve intervals and --control, and stop. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/syscall.h"
#include "stat/job.h"

#define NEVER WORKLOAD_NO_DEADLINE
/* A thread has no pidfd, so its end is polled for. */
#define POLL_PERIOD (100 * PT_NSEC_PER_MSEC)

enum {
	FD_SIGNALS,
	FD_CONTROL,
	FD_TARGET,
	NR_FDS,
};

struct pass {
	struct stat_job *job;
	struct pmutab_session *session;
	struct pollfd fds[NR_FDS];
	uint64_t start, next_tick, enable_at, stop_at, poll_at;
	int nr_ticks;
	bool target_ended;
};

static uint64_t after(uint64_t time, int milliseconds)
{
	return milliseconds > 0 ? time + milliseconds * PT_NSEC_PER_MSEC : NEVER;
}

static int switch_counters(struct pass *pass, bool on)
{
	return on ? pmutab_session_start(pass->session) : pmutab_session_stop(pass->session);
}

static int take_snapshot(struct pass *pass)
{
	int err = pmutab_session_read(pass->session);

	pass->job->wall_time = pmutab_session_clock(pass->session) - pass->start;
	return err;
}

void stat_fill_view(const struct stat_job *job, struct view *view, unsigned int flags)
{
	flags |= view->results.per_core_by_thread ? PMUTAB_FILL_REPEAT_PER_CORE : 0;
	pmutab_session_fill(job->target.session, view->rows, flags);
	if (job->statuses_differ)
		view->table->warning =
			"warning: the passes differed: the command's exit status changed";
}

static int print_interval(struct pass *pass)
{
	struct stat_job *job = pass->job;
	struct view *view;
	int err = 0;

	pt_for_each(view, job->views, job->nr_views) {
		stat_fill_view(job, view, PMUTAB_FILL_INTERVAL);
		view->table->time = (double)job->wall_time / PT_NSEC_PER_SEC;
		err = err ?: stat_print(job, view);
	}
	pmutab_session_mark(pass->session);
	return err;
}

/* Deadlines count from the start, so they do not drift. One that was slept through is dropped. */
static int tick(struct pass *pass, uint64_t now)
{
	uint64_t period = pass->job->options.interval * PT_NSEC_PER_MSEC;

	pass->next_tick += ((now - pass->next_tick) / period + 1) * period;
	pass->nr_ticks++;
	return take_snapshot(pass) ?: print_interval(pass);
}

static int obey_control(struct pass *pass)
{
	struct stat_job *job = pass->job;
	enum control_command command;
	int err = 0;

	control_receive(&job->control);
	while (!err && (command = control_next(&job->control)) != CONTROL_NONE) {
		if (command != CONTROL_OTHER)
			err = switch_counters(pass, command == CONTROL_ENABLE);
		control_acknowledge(&job->control);
		if (command == CONTROL_OTHER)
			continue;
		stat_tell(job, "Events %s\n", command == CONTROL_ENABLE ? "enabled" : "disabled");
		if (!err && job->options.interval)
			err = take_snapshot(pass) ?: print_interval(pass);
	}
	pass->fds[FD_CONTROL].fd = job->control.fd;
	return err;
}

/* Without a command, the pass lasts until the processes of -p and the threads of -t have ended. */
static void watch_target(struct pass *pass, uint64_t now)
{
	pid_t survivor = stat_target_survivor(&pass->job->target);
	struct pollfd *fd = &pass->fds[FD_TARGET];

	if (fd->fd >= 0)
		close(fd->fd);
	fd->fd = survivor ? (int)syscall(SYS_pidfd_open, survivor, 0) : -1;
	fd->revents = 0;
	pass->poll_at = fd->fd < 0 ? now + POLL_PERIOD : NEVER;
	pass->target_ended = !survivor;
}

/* It starts again after a delay. */
static void start_clock(struct pass *pass)
{
	const struct stat_options *options = &pass->job->options;

	pass->start = pmutab_session_clock(pass->session);
	pass->enable_at = NEVER;
	pass->next_tick = after(pass->start, options->interval);
	pass->stop_at = after(pass->start, options->timeout);
}

static int begin(struct pass *pass)
{
	struct stat_job *job = pass->job;
	int delay = job->options.delay, err = switch_counters(pass, !delay);

	start_clock(pass);
	if (delay)
		stat_tell(job, "Events disabled\n");
	if (delay > 0) {
		pass->enable_at = after(pass->start, delay);
		pass->next_tick = NEVER;
		pass->stop_at = NEVER;
	}
	if (!job->options.command && job->target.nr_awaited)
		watch_target(pass, pass->start);
	if (!err && job->options.command)
		err = workload_start(&job->workload);
	/* Our own work is not counted now, so it can overlap the command's. */
	if (!err && job->target.is_workload && job->nr_views)
		results_read_locale(&job->views->results);
	return err;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static bool has_all_ticks(const struct pass *pass)
{
	int wanted = pass->job->options.interval_count;

	return wanted && pass->nr_ticks >= wanted;
}

static int serve(struct pass *pass)
{
	uint64_t now = pt_now();
	int err = 0;

	if (pass->fds[FD_CONTROL].revents)
		err = obey_control(pass);
	if (pass->fds[FD_TARGET].revents || now >= pass->poll_at)
		watch_target(pass, now);
	if (!err && now >= pass->enable_at) {
		err = switch_counters(pass, true);
		start_clock(pass);
		stat_tell(pass->job, "Events enabled\n");
	}
	if (!err && now >= pass->next_tick)
		err = tick(pass, now);
	pass->job->timed_out = now >= pass->stop_at;
	return err;
}

static int wait_for_end(struct pass *pass)
{
	while (!pass->target_ended && !pass->job->timed_out && !has_all_ticks(pass)) {
		uint64_t deadline = earlier(earlier(pass->next_tick, pass->enable_at),
					    earlier(pass->stop_at, pass->poll_at));
		int ret = workload_wait(&pass->job->workload, deadline, pass->fds, NR_FDS);

		if (ret == WORKLOAD_ENDED || ret == WORKLOAD_INTERRUPTED)
			return 0;
		if (ret >= 0)
			ret = serve(pass);
		if (ret)
			return ret;
	}
	return 0;
}

/* As in perf, the command outlives the last interval. A full disk does not cut it short either. */
static void end_workload(struct stat_job *job, int err)
{
	bool cut_short = job->timed_out || (err && err != -ENOSPC && err != -EDQUOT);
	struct workload *workload = &job->workload;
	/* Ending the workload reads /proc, which would replace the message. */
	char *message = err ? strdup(pmutab_error()) : NULL;

	if (workload->pid && !cut_short && !workload_interrupted())
		workload_wait(workload, NEVER, NULL, 0);
	if (cut_short || workload_interrupted())
		workload_stop(workload, workload_interrupted() ? 0 : SIGTERM);
	if (message)
		pt_set_error("%s", message);
	free(message);
}

static void give_usage(struct pass *pass)
{
	if (pass->job->options.command && !pass->job->workload.pid)
		pmutab_session_set_usage(pass->session, &pass->job->workload.usage);
}

static int count(struct pass *pass)
{
	int err = begin(pass) ?: wait_for_end(pass);

	if (err || has_all_ticks(pass))
		return err;
	give_usage(pass);
	err = take_snapshot(pass);
	return err || !pass->job->options.interval ? err : print_interval(pass);
}

/* Each run has a workload of its own, which has yet to take the command's name. */
static int prepare_workload(struct stat_job *job)
{
	char **command = job->options.command;
	int err = workload_prepare(&job->workload, command,
				   job->options.regions ? regions_set_environment : NULL);
	struct view *view;

	pt_for_each(view, job->views, job->nr_views)
		if (job->target.is_workload && view->results.aggregation == PMUTAB_AGGR_THREAD)
			view->table->scopes->label =
				pt_sprintf(&job->target.arena, "%.15s-%d", basename(*command),
					   job->workload.pid) ?: *command;
	return err;
}

int stat_count_pass(struct stat_job *job, int number)
{
	struct pass pass = {
		.job = job,
		.session = job->target.session,
		.fds = { [FD_CONTROL] = { job->control.fd, POLLIN }, [FD_TARGET] = { -1, POLLIN } },
		.poll_at = NEVER,
	};
	char **command = job->options.command;
	int err = 0;

	job->timed_out = false;
	if (command)
		err = prepare_workload(job);
	if (!err)
		err = pmutab_session_open(pass.session, number,
					  job->target.is_workload ? job->workload.pid : 0);
	err = err ?: count(&pass);
	if (pass.fds[FD_TARGET].fd >= 0)
		close(pass.fds[FD_TARGET].fd);
	if (command)
		end_workload(job, err);
	give_usage(&pass);
	pmutab_session_close(pass.session);
	job->note = job->note ?: pmutab_session_note(pass.session);
	return err;
}
