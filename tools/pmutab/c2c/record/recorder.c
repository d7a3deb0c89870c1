// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "c2c/record/recorder.h"
#include "common/cli.h"
#include "perfdata/reader.h"
#include "sampler/output.h"

static int try_precise(struct recorder *r, struct pmutab_catalog *catalog,
		       const struct record_options *options)
{
	return choose_precise(catalog, options, &r->sampling) ?: recorder_open(r);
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
		err = recorder_open(r);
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
	err = recorder_run(r, scratch) ?: resolve_timer_samples(scratch, fd, &r->sampling, result);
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
	struct recorder r = { .options = &request->options, .command = request->command };
	int err = workload_watch_signals() ?: recorder_prepare(&r, NULL);

	return recorder_finish(&r, err ?: record_to_file(&r, catalog, request));
}
