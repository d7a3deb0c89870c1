// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "c2c/record/heap.h"
#include "c2c/record/recorder.h"
#include "common/cli.h"
#include "perfdata/reader.h"
#include "sampler/output.h"

struct run {
	struct recorder recorder; /* first, so that its callback can find the rest */
	struct heap_watch heap;
};

/* Samples and allocations must be timed by one clock. */
static int open_sampling(struct recorder *r)
{
	for (size_t i = 0; i < r->sampling.count; i++) {
		r->sampling.events[i].attr.use_clockid = 1;
		r->sampling.events[i].attr.clockid = LOG_CLOCK;
	}
	return recorder_open(r);
}

static void after_drain(struct recorder *r, bool last)
{
	struct run *run = (struct run *)r;

	heap_watch_tick(&run->heap);
	if (last)
		r->writer.allocations = heap_watch_feature(&run->heap);
}

static int try_precise(struct recorder *r, struct pmutab_catalog *catalog,
		       const struct record_options *options)
{
	return choose_precise(catalog, options, &r->sampling) ?: open_sampling(r);
}

static int open_precise(struct recorder *r, struct pmutab_catalog *catalog)
{
	struct record_options options = *r->options;
	int err = try_precise(r, catalog, &options);

	if (err != -EACCES || options.user_only || options.kernel_only)
		return err;
	options.user_only = true;
	err = try_precise(r, catalog, &options);
	if (!err)
		cli_message("sampling user code only, for lack of privilege");
	return err;
}

static int open_events(struct recorder *r, struct pmutab_catalog *catalog,
		       const struct request *request)
{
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
		err = open_sampling(r);
	if (!err && why)
		cli_message("%s; sampling on a timer, which is weaker evidence", why);
	free(why);
	return err;
}

static int write_recording(struct recorder *r, int fd, struct resolution *result)
{
	int scratch, err;

	if (!r->sampling.timer)
		return recorder_run(r, fd);
	scratch = open_scratch_file();
	if (scratch < 0)
		return scratch;
	err = recorder_run(r, scratch) ?:
		      resolve_timer_samples(scratch, fd, &r->sampling, r->writer.allocations,
					    result);
	close(scratch);
	return err;
}

static void tell_result(const struct recorder *r, const char *path, const struct resolution *result)
{
	const struct rings *s = &r->rings;
	uint64_t lost = s->overflowed + s->discarded;

	if (r->sampling.timer)
		cli_message("wrote %" PRIu64 " samples to %s; %" PRIu64 " have a data address",
			    s->samples, path, result->samples - result->dropped);
	else
		cli_message("wrote %" PRIu64 " samples to %s", s->samples, path);
	if (lost)
		cli_message("%" PRIu64 " samples were lost; try a lower -F", lost);
}

static int record_to_file(struct recorder *r, struct pmutab_catalog *catalog,
			  const struct request *request)
{
	struct resolution result = {};
	struct output out;
	int err = output_create(&out, request->path);

	if (err)
		return err;
	err = open_events(r, catalog, request) ?: write_recording(r, out.fd, &result);
	if (err) {
		output_discard(&out);
		return err;
	}
	err = output_commit(&out);
	if (!err)
		tell_result(r, request->path, &result);
	return err;
}

int record(struct pmutab_catalog *catalog, const struct request *request)
{
	struct run run = { { &request->options, request->command, .drained = after_drain } };
	const struct record_options *o = &request->options;
	int err = workload_watch_signals();

	/* With -p, the command only says how long to record. */
	if (request->command && !request->no_allocations && !o->nr_pids && !o->kernel_only &&
	    heap_watch_start(&run.heap))
		cli_message("%s, so allocations will have no sites", pmutab_error());
	if (!err)
		err = recorder_prepare(&run.recorder, NULL);
	if (!err)
		err = record_to_file(&run.recorder, catalog, request);
	heap_watch_free(&run.heap);
	return recorder_finish(&run.recorder, err);
}
