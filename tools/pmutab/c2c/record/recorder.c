// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/tasks.h"
#include "c2c/perfdata/reader.h"
#include "c2c/record/output.h"
#include "c2c/record/recorder.h"
#include "common/cli.h"
#include "common/workload.h"

/* A ring is drained when half full, and this often in case its owning thread has ended. */
#define DRAIN_INTERVAL (50 * PT_NSEC_PER_MSEC)

struct recorder {
	const struct request *request;
	struct sampling sampling;
	struct session session;
	struct workload workload;
	struct writer writer;
	bool cannot_run;
};

static int try_precise(struct recorder *r, struct pmutab_catalog *catalog,
		       const struct record_options *options)
{
	int err = choose_precise(catalog, options, &r->sampling);

	if (!err)
		err = session_open(&r->session, &r->sampling, options, r->workload.pid);
	if (err) {
		session_close(&r->session);
		sampling_free(&r->sampling);
	}
	return err;
}

static int open_precise(struct recorder *r, struct pmutab_catalog *catalog)
{
	struct record_options options = r->request->options;
	int err = try_precise(r, catalog, &options);

	if (err != -EACCES || options.user_only || options.kernel_only)
		return err;
	options.user_only = true;
	err = try_precise(r, catalog, &options);
	if (!err)
		cli_message("sampling user code only, for lack of privilege");
	return err;
}

static int open_events(struct recorder *r, struct pmutab_catalog *catalog)
{
	const struct request *request = r->request;
	char *why = NULL;
	int err;

	if (request->method != METHOD_TIMER) {
		err = open_precise(r, catalog);
		/* The timer would fail in the same way. */
		if (!err || request->method == METHOD_PRECISE || err == -ERANGE || err == -ESRCH)
			return err;
		why = format("%s", pmutab_error());
	}
	err = choose_timer(&request->options, &r->sampling);
	if (err && why)
		pt_prefix_error("%s", why);
	if (!err)
		err = session_open(&r->session, &r->sampling, &request->options, r->workload.pid);
	if (!err && why)
		cli_message("%s; sampling on a timer, which is weaker evidence", why);
	free(why);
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
	const struct record_options *o = &r->request->options;

	if (!r->sampling.events->attr.exclude_kernel)
		describe_kernel(&r->writer);
	if (o->system_wide || o->nr_pids)
		session_enable(&r->session);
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
	struct session *s = &r->session;
	int event;

	do {
		event = workload_wait(&r->workload, pt_now() + DRAIN_INTERVAL, s->polled,
				      s->cpus.nr + 1);
		session_drain(s, &r->writer);
	} while ((event == WORKLOAD_READABLE || event == WORKLOAD_DEADLINE) && !r->writer.err &&
		 (r->request->command || !targets_have_ended(&r->request->options)));
	session_stop(s, &r->writer);
	if (r->workload.pid)
		workload_stop(&r->workload, event == WORKLOAD_INTERRUPTED ? 0 : SIGTERM);
	return event < 0 ? event : 0;
}

static int sample_into(struct recorder *r, int fd)
{
	int err = 0;
	char *why;

	writer_start(&r->writer, fd, r->sampling.events, r->sampling.count);
	begin_sampling(r);
	if (r->request->command) {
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

static int write_recording(struct recorder *r, int fd, struct resolution *result)
{
	int scratch, err;

	if (!r->sampling.timer)
		return sample_into(r, fd);
	scratch = open_scratch_file();
	if (scratch < 0)
		return scratch;
	err = sample_into(r, scratch) ?: resolve_timer_samples(scratch, fd, &r->sampling, result);
	close(scratch);
	return err;
}

static void tell_result(const struct recorder *r, const struct resolution *result)
{
	const struct session *s = &r->session;
	uint64_t lost = s->overflowed + s->discarded;

	if (r->sampling.timer)
		cli_message("wrote %" PRIu64 " samples to %s; %" PRIu64 " have a data address",
			    s->samples, r->request->path, result->samples - result->dropped);
	else
		cli_message("wrote %" PRIu64 " samples to %s", s->samples, r->request->path);
	if (lost)
		cli_message("%" PRIu64 " samples were lost; try a lower -F", lost);
}

static int record_to_file(struct recorder *r, struct pmutab_catalog *catalog)
{
	struct resolution result = {};
	struct output out;
	int err = output_create(&out, r->request->path);

	if (err)
		return err;
	err = open_events(r, catalog) ?: write_recording(r, out.fd, &result);
	if (err) {
		output_discard(&out);
		return err;
	}
	err = output_commit(&out);
	if (!err)
		tell_result(r, &result);
	return err;
}

int record(struct pmutab_catalog *catalog, const struct request *request)
{
	struct recorder r = { .request = request };
	int err = workload_watch_signals();

	if (!err && request->command)
		err = workload_prepare(&r.workload, request->command, NULL);
	if (!err)
		err = record_to_file(&r, catalog);
	if (err)
		cli_message("%s", pmutab_error());
	if (r.workload.pid)
		workload_stop(&r.workload, 0);
	session_close(&r.session);
	sampling_free(&r.sampling);
	return err && !r.cannot_run ? EXIT_OWN_FAILURE : r.workload.status;
}
