// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/tasks.h"
#include "common/cli.h"
#include "sampler/sampler.h"
#include "util/containers.h"

/* A ring is drained when half full, and this often in case its owning thread has ended. */
#define DRAIN_INTERVAL (50 * PT_NSEC_PER_MSEC)

int recorder_prepare(struct recorder *r, void (*setup)(void))
{
	return r->command ? workload_prepare(&r->workload, r->command, setup) : 0;
}

int recorder_open(struct recorder *r)
{
	int err = rings_open(&r->rings, &r->sampling, r->options, r->workload.pid);

	if (err) {
		rings_close(&r->rings);
		sampling_free(&r->sampling);
	}
	return err;
}

static void describe_all_processes(struct recorder *r)
{
	struct pt_arena arena = {};
	pid_t *pids;
	int count = pt_list_processes(&arena, &pids);

	for (int i = 0; i < count; i++)
		describe_process(&r->writer, pids[i]);
	pt_arena_free(&arena);
}

/* Events are enabled first, so that a mapping made meanwhile is seen one way or the other. */
static void begin_sampling(struct recorder *r)
{
	const struct record_options *o = r->options;

	if (!r->sampling.events->attr.exclude_kernel)
		describe_kernel(&r->writer);
	if (o->system_wide || o->nr_pids)
		rings_enable(&r->rings);
	if (o->system_wide)
		describe_all_processes(r);
	for (size_t i = 0; i < o->nr_pids; i++)
		describe_process(&r->writer, o->pids[i]);
}

/* A signal can still be sent to a zombie, but its pidfd is readable. */
static bool has_ended(pid_t pid)
{
	struct pollfd process = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool ended;

	if (process.fd < 0)
		return kill(pid, 0) && errno == ESRCH;
	ended = poll(&process, 1, 0) > 0;
	close(process.fd);
	return ended;
}

static bool targets_have_ended(const struct record_options *o)
{
	for (size_t i = 0; i < o->nr_pids; i++)
		if (!has_ended(o->pids[i]))
			return false;
	return o->nr_pids;
}

static int sample_until_done(struct recorder *r)
{
	struct rings *s = &r->rings;
	int event;

	do {
		event = workload_wait(&r->workload, pt_now() + DRAIN_INTERVAL, s->polled,
				      s->cpus.nr + 1);
		rings_drain(s, &r->writer);
		if (r->drained)
			r->drained(r, false);
	} while ((event == WORKLOAD_READABLE || event == WORKLOAD_DEADLINE) && !r->writer.err &&
		 (r->command || !targets_have_ended(r->options)));
	rings_stop(s, &r->writer);
	if (r->workload.pid)
		workload_stop(&r->workload, event == WORKLOAD_INTERRUPTED ? 0 : SIGTERM);
	if (r->drained)
		r->drained(r, true);
	return event < 0 ? event : 0;
}

int recorder_run(struct recorder *r, int fd)
{
	int err = 0;
	char *why;

	writer_start(&r->writer, fd, r->sampling.events, r->sampling.count);
	begin_sampling(r);
	if (r->command) {
		err = workload_start(&r->workload);
		r->cannot_run = err;
	}
	if (!err)
		err = sample_until_done(r);
	if (!err)
		return writer_finish(&r->writer);
	why = format("%s", pmutab_error());
	writer_finish(&r->writer);
	pt_set_error("%s", why);
	free(why);
	return err;
}

int recorder_finish(struct recorder *r, int err)
{
	if (err)
		cli_message("%s", pmutab_error());
	if (r->workload.pid)
		workload_stop(&r->workload, 0);
	rings_close(&r->rings);
	sampling_free(&r->sampling);
	return err && !r->cannot_run ? EXIT_OWN_FAILURE : r->workload.status;
}
