// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "c2c/record/heap.h"
#include "c2c/record/recorder.h"
#include "c2c/spe/spe.h"
#include "common/cli.h"
#include "perfdata/reader.h"
#include "sampler/output.h"

struct run {
	struct recorder recorder; /* first, so that its callback can find the rest */
	struct heap_watch heap;
	void **traces; /* Arm SPE's buffers, one a CPU */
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

static bool has_spe_on(const struct sampling *s, int cpu)
{
	for (size_t i = 0; i < s->count; i++)
		if (is_spe(&s->events[i]) &&
		    (!s->samplers[i].cpus || pt_cpulist_has(s->samplers[i].cpus, cpu)))
			return true;
	return false;
}

static void unmap_traces(struct run *run)
{
	const struct rings *rings = &run->recorder.rings;

	for (int i = 0; run->traces && i < rings->cpus.nr; i++)
		if (run->traces[i])
			munmap(run->traces[i], rings->rings[i]->aux_size);
	free(run->traces);
	run->traces = NULL;
}

/* SPE's event is the first on its CPU, so the ring is its own. */
static int map_traces(struct run *run)
{
	struct recorder *r = &run->recorder;
	struct rings *rings = &r->rings;

	run->traces = zalloc(rings->cpus.nr, sizeof(void *));
	for (int i = 0; i < rings->cpus.nr; i++) {
		if (!rings->rings[i] || !has_spe_on(&r->sampling, rings->cpus.cpus[i]))
			continue;
		run->traces[i] =
			spe_map_buffer(rings->polled[i + 1].fd, rings->rings[i], rings->ring_size);
		if (!run->traces[i]) {
			unmap_traces(run);
			rings_close(rings);
			sampling_free(&r->sampling);
			return -ENOMEM;
		}
	}
	return 0;
}

static void drain_traces(struct run *run, bool last)
{
	struct recorder *r = &run->recorder;
	bool any = false;

	for (int i = 0; i < r->rings.cpus.nr; i++)
		if (run->traces[i])
			any |= spe_drain(r->rings.rings[i], run->traces[i], r->rings.cpus.cpus[i],
					 &r->writer);
	/* The kernel disables an event whose buffer has filled up. */
	if (any && !last)
		rings_enable(&r->rings);
	if (last)
		spe_describe_clock(&r->writer, LOG_CLOCK);
}

static void after_drain(struct recorder *r, bool last)
{
	struct run *run = (struct run *)r;

	heap_watch_tick(&run->heap);
	if (run->traces)
		drain_traces(run, last);
	if (last)
		r->writer.allocations = heap_watch_feature(&run->heap);
}

static int try_precise(struct recorder *r, struct pmus *pmus, const struct record_options *options)
{
	int err = choose_precise(pmus, options, &r->sampling) ?: open_sampling(r);

	if (err)
		explain_refusal(pmus, options, err);
	else if (is_spe(r->sampling.events))
		err = map_traces((struct run *)r);
	return err;
}

static int open_precise(struct recorder *r, struct pmus *pmus)
{
	struct record_options options = *r->options;
	int err = try_precise(r, pmus, &options);

	if (err != -EACCES || options.user_only || options.kernel_only)
		return err;
	options.user_only = true;
	err = try_precise(r, pmus, &options);
	if (!err)
		cli_message("sampling user code only, for lack of privilege");
	return err;
}

static int open_events(struct recorder *r, struct pmus *pmus, const struct request *request)
{
	char *why = NULL;
	int err;

	if (request->method != METHOD_TIMER) {
		err = open_precise(r, pmus);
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

static int decode_trace(struct recorder *r, int from, int to)
{
	struct reader reader;
	int64_t midr = 0;
	int err = reader_open_fd(&reader, from);

	pt_sys_read_int(NULL, &midr, "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			r->rings.cpus.cpus[0]);
	if (!err)
		err = spe_convert(&reader, to, midr, r->writer.allocations, &r->rings.samples);
	reader_close(&reader);
	return err;
}

/* Timer samples and traces are decoded afterwards, into ordinary memory samples. */
static int write_recording(struct recorder *r, int fd, struct resolution *result)
{
	int scratch, err;

	if (!r->sampling.timer && !is_spe(r->sampling.events))
		return recorder_run(r, fd);
	scratch = open_scratch_file();
	if (scratch < 0)
		return scratch;
	err = recorder_run(r, scratch);
	if (!err && r->sampling.timer)
		err = resolve_timer_samples(scratch, fd, &r->sampling, r->writer.allocations,
					    result);
	else if (!err)
		err = decode_trace(r, scratch, fd);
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

static int record_to_file(struct recorder *r, struct pmus *pmus, const struct request *request)
{
	struct resolution result = {};
	struct output out;
	int err = output_create(&out, request->path);

	if (err)
		return err;
	err = open_events(r, pmus, request) ?: write_recording(r, out.fd, &result);
	if (err) {
		output_discard(&out);
		return err;
	}
	err = output_commit(&out);
	if (!err)
		tell_result(r, request->path, &result);
	return err;
}

int record(struct pmus *pmus, const struct request *request)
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
		err = record_to_file(&run.recorder, pmus, request);
	unmap_traces(&run);
	heap_watch_free(&run.heap);
	return recorder_finish(&run.recorder, err);
}
