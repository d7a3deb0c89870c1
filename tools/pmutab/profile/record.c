// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "perfdata/reader.h"
#include "profile/profile.h"
#include "sampler/output.h"

static int choose_named(struct sampling *s, const struct record_options *o, void *data)
{
	const struct named_plan *np = data;
	int err = sampling_add_plan(s, o, np->plan, np->names);

	if (!err && !s->count)
		err = pt_fail(-EINVAL, "those names leave no event to sample by");
	if (!err)
		sampling_finish(s, o);
	return err;
}

static int choose_timer(struct sampling *s, const struct record_options *o, void *data)
{
	sampling_add_software(s, o, "cpu-clock", PERF_COUNT_SW_CPU_CLOCK);
	sampling_finish(s, o);
	return 0;
}

static int open_cycles(struct recorder *r, struct options *o, struct pmutab_catalog *catalog)
{
	struct pmutab_request *request = NULL;
	struct named_plan np = {};
	int err = pmutab_request_new(&request) ?:
						 pmutab_request_add(request, PMUTAB_EVENTS, "cycles");

	if (!err)
		err = named_plan_build(&np, catalog, request);
	if (!err)
		err = recorder_open_allowed(r, &o->record, choose_named, &np);
	named_plan_free(&np);
	pmutab_request_free(request);
	return err;
}

static bool is_only_cycles(const struct named_plan *np)
{
	return pmutab_plan_info(np->plan)->nr_events == 1 &&
	       (!strcmp(np->names[0], "cycles") || !strcmp(np->names[0], "cpu-cycles"));
}

static int open_events(struct recorder *r, struct options *o, struct pmutab_catalog *catalog,
		       const struct named_plan *np)
{
	int err = np->plan ? recorder_open_allowed(r, &o->record, choose_named, (void *)np) :
			     open_cycles(r, o, catalog);

	if (!err || (np->plan && !is_only_cycles(np)))
		return err;
	err = recorder_open_allowed(r, &o->record, choose_timer, NULL);
	if (!err && np->plan)
		cli_message("this machine cannot sample by cycles, so the timer takes their place");
	return err;
}

static int record_to_scratch(struct recorder *r)
{
	int fd = open_scratch_file(), err = fd < 0 ? fd : recorder_run(r, fd);

	if (fd >= 0 && err)
		close(fd);
	return err ?: fd;
}

static int record_and_flatten(struct recorder *r, int to)
{
	int err, scratch = record_to_scratch(r);

	if (scratch < 0)
		return scratch;
	err = flatten_stacks(scratch, to, &r->sampling);
	close(scratch);
	return err;
}

int record_profile(struct recorder *r, struct options *o, struct pmutab_catalog *catalog,
		   const struct named_plan *np)
{
	int fd, err = open_events(r, o, catalog, np);
	struct output out;

	if (err)
		return err;
	if (!o->save)
		return record_to_scratch(r);
	err = output_create(&out, o->save);
	if (err)
		return err;
	if (!out.partial)
		err = pt_fail(-EINVAL, "--save needs an ordinary file, since it is read again");
	else
		err = o->record.stack_size ? record_and_flatten(r, out.fd) :
					     recorder_run(r, out.fd);
	if (err) {
		output_discard(&out);
		return err;
	}
	err = output_commit(&out);
	fd = err ?: open(o->save, O_RDONLY | O_CLOEXEC);
	return err || fd >= 0 ? fd : pt_fail_errno("cannot read %s", o->save);
}
