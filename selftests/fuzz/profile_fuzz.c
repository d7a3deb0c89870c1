// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a perf.data file, through the unwinder to the rankings, stacks and timeline. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "explain/timeline.h"
#include "hotspots/flame.h"
#include "hotspots/page.h"
#include "hotspots/rank.h"

#define MOST_EVENTS 4

static struct timeline timeline;

static void visit(void *data, struct record *record, const struct sample *sample, uint32_t node)
{
	if (sample)
		timeline_add_sample(&timeline, sample, node);
	else
		timeline_add_record(&timeline, data, record);
}

static void check_event(struct profile *p, uint32_t event, FILE *out)
{
	struct ranking functions = rank_functions(p, event);
	uint64_t samples = 0;

	for (size_t i = 0; i < functions.count; i++) {
		struct share share = share_of(p, event, &functions.list[i].self);

		samples += functions.list[i].self.samples;
		if (share.low > share.value + 1e-6 || share.high < share.value - 1e-6 ||
		    share.low < 0 || share.high > 100 + 1e-6)
			abort();
	}
	if (samples != p->events[event].total.samples)
		abort();
	free(rank_lines(p, event, functions.list, functions.count).list);
	free(rank_callers(p, event, functions.list, functions.count).list);
	free(functions.list);
	print_folded(p, event, out);
	print_page_rows(p, event, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *out = must(fopen("/dev/null", "w"));
	int fd = memfd_create("perf.data", 0), err;
	struct profile p;

	if (fd < 0 || write_fully(fd, data, size))
		abort();
	timeline = (struct timeline){};
	err = profile_open(&p, NULL, fd);
	p.by_thread = size & 1;
	p.visit = visit;
	p.data = &p.reader;
	if (!err && !profile_read(&p))
		for (uint32_t event = 0; event < p.nr_events && event < MOST_EVENTS; event++)
			check_event(&p, event, out);
	timeline_finish(&timeline, size & 2 ? UINT64_MAX : 0);
	timeline_free(&timeline);
	profile_close(&p);
	close(fd);
	fclose(out);
	return 0;
}
