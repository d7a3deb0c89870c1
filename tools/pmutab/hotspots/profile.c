// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "hotspots/profile.h"

#define MAX_TREE_NODES (1 << 26)
/* In nanoseconds. The kernel's timer takes this in place of any shorter period. */
#define SHORTEST_TICK 10000
#define TOTALS_FORMAT \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

/* What a member of a sampled group had counted at its last sample. */
struct group_count {
	struct {
		uint64_t id, tid;
	} key;
	uint64_t value;
};

bool event_is_clock(const struct profiled_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

int profile_open(struct profile *p, const char *path, int fd)
{
	struct reader *r = &p->reader;
	int err;

	*p = (struct profile){
		.functions = PT_HASH_OF(struct hot_function),
		.sites = PT_HASH_OF(struct site),
		.nodes = PT_HASH_OF(struct node),
		.roots = PT_HASH_OF(struct root),
		.group_counts = PT_HASH_OF(struct group_count),
		.cache = site_cache_new(),
	};
	err = (path ? reader_open(r, path) : reader_open_fd(r, fd)) ?: tasks_read(&p->tasks, r);
	if (err)
		return err;
	namer_init(&p->namer, r, &p->tasks);
	p->namer.objects.code_only = true;
	unwinder_init(&p->unwinder, &p->namer.objects, &p->tasks);
	p->events = zalloc(r->nr_layouts, sizeof(*p->events));
	for (; p->nr_events < r->nr_layouts; p->nr_events++) {
		struct profiled_event *event = &p->events[p->nr_events];

		event->attr = r->events[p->nr_events];
		if (event_is_clock(event) && !event->attr.by_frequency)
			event->attr.period = MAX(event->attr.period, SHORTEST_TICK);
		event->name = p->nr_events < r->machine.nr_event_names ?
				      r->machine.event_names[p->nr_events] :
				      namer_keep(&p->namer, format("%u:%#" PRIx64, event->attr.type,
								   event->attr.config));
	}
	return 0;
}

void profile_close(struct profile *p)
{
	free(p->cache);
	free(p->events);
	pt_hash_free(&p->functions);
	pt_hash_free(&p->sites);
	pt_hash_free(&p->nodes);
	pt_hash_free(&p->roots);
	pt_hash_free(&p->group_counts);
	unwinder_free(&p->unwinder);
	namer_free(&p->namer);
	tasks_free(&p->tasks);
	reader_close(&p->reader);
}

static uint32_t child_of(struct profile *p, uint32_t parent, uint32_t item, uint32_t event)
{
	struct node wanted = { .parent = parent, .item = item },
		    *node = table_get(&p->nodes, &wanted.key);

	node->event = event;
	return node - node_at(p, 0);
}

/* Most sites are nearly always reached from the same caller. */
static inline uint32_t site_under(struct profile *p, uint32_t parent, uint32_t index,
				  uint32_t event)
{
	struct site *site = site_at(p, index);

	if (!site->last_node || site->last_parent != parent) {
		site->last_parent = parent;
		site->last_node = child_of(p, parent, index, event);
	}
	return site->last_node;
}

/* Without thread names, the first nodes are the events' roots. */
static uint32_t root_of(struct profile *p, uint32_t event, const char *thread_name)
{
	struct root wanted = { .key = { event, (uintptr_t)thread_name } },
		    *root = table_get(&p->roots, &wanted.key);

	root->thread_name = thread_name;
	return child_of(p, NO_NODE_INDEX, pt_hash_index(&p->roots, root), event);
}

/* The sites of a sample's stack, innermost first. */
struct path {
	uint32_t sites[MAX_STACK_DEPTH];
	size_t count;
};

static void trace_stack(struct profile *p, const struct sample *s, bool in_kernel,
			struct path *path)
{
	struct stack stack;

	unwind(&p->unwinder, s, in_kernel, &stack);
	for (size_t i = 1; i < stack.count; i++) {
		/* A return address may already belong to the next line, or function. */
		uint64_t address = stack.addresses[i] - (i != stack.nr_kernel);
		uint32_t site = find_site(p, s, address, i < stack.nr_kernel);

		/* Code without frame pointers leads the kernel to words that are no addresses. */
		if (!site_at(p, site)->object &&
		    !strcmp(function_at(p, site_at(p, site)->function)->path, "[unknown]"))
			break;
		path->sites[path->count++] = site;
	}
	p->has_stacks = true;
}

static void trace(struct profile *p, const struct sample *s, uint16_t misc, struct path *path)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_kernel = mode == PERF_RECORD_MISC_KERNEL ||
			 (mode != PERF_RECORD_MISC_USER && s->ip >= p->tasks.kernel_start);

	path->count = 1;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		path->sites[0] = guest_site(p);
		return;
	}
	path->sites[0] = find_site(p, s, s->ip, in_kernel);
	if (!p->no_stacks && (s->chain.left || s->stack.left))
		trace_stack(p, s, in_kernel, path);
}

static inline uint32_t add_path(struct profile *p, const struct sample *s, const struct path *path,
				uint32_t event, uint64_t period)
{
	const struct weight weight = { 1, (double)period, (double)period * (double)period };
	uint32_t node = event;

	if (p->by_thread)
		node = root_of(p, event, tasks_thread_name(&p->tasks, s->tid, s->time));
	for (size_t i = path->count; i--;)
		node = site_under(p, node, path->sites[i], event);
	/* By the next sample, the node will have come from memory. */
	__builtin_prefetch(&node_at(p, node)->self.sum);
	weight_add(&node_at(p, p->pending_node)->self, &p->pending);
	p->pending_node = node;
	p->pending = weight;
	return node;
}

/* With perf's :S modifier, a sample has the counts of its group, and each weighs what it gained. */
static void add_group(struct profile *p, const struct sample *s, const struct path *path,
		      uint64_t format)
{
	struct cursor c = s->counts;
	uint64_t members = take_u64(&c);

	take_array(&c, __builtin_popcountll(format & TOTALS_FORMAT) - 1, sizeof(uint64_t));
	for (; members && !c.overrun; members--) {
		uint64_t value = take_u64(&c), id = take_u64(&c);
		uint32_t event = reader_event_index(&p->reader, id);
		struct group_count wanted = { .key = { id, p->events[event].attr.inherits ? s->tid :
											    0 } };
		struct group_count *last = table_get(&p->group_counts, &wanted.key);

		if (value > last->value)
			add_path(p, s, path, event, value - last->value);
		last->value = value;
		take(&c, format & PERF_FORMAT_LOST ? sizeof(uint64_t) : 0);
	}
}

static int add_sample(struct profile *p, struct record *record)
{
	const uint64_t group_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	const struct recorded_event *attr;
	const struct layout *layout;
	uint32_t event, node;
	struct sample s;
	struct path path;
	int ret = reader_parse_sample(&p->reader, record, &s);

	if (ret < 0)
		return ret;
	if (p->nodes.count > MAX_TREE_NODES)
		return pt_fail(-E2BIG, "its stacks have more than 67,108,864 different frames");
	event = p->nr_events > 1 ? reader_event_index(&p->reader, s.id) : 0;
	layout = &p->reader.layouts[event];
	attr = &p->events[event].attr;
	p->samples++;
	trace(p, &s, record->misc, &path);
	if (s.counts.left && (layout->read_format & group_format) == group_format) {
		add_group(p, &s, &path, layout->read_format);
		return 0;
	}
	if (!(layout->sample_type & PERF_SAMPLE_PERIOD))
		s.period = attr->by_frequency ? 1 : attr->period;
	node = add_path(p, &s, &path, event, s.period);
	if (p->visit)
		p->visit(p->data, record, &s, node);
	return 0;
}

/* The recorder writes one of these for each event, for no thread in particular. */
static void read_totals(struct profile *p, struct cursor c)
{
	uint64_t thread = take_u64(&c), count = take_u64(&c), enabled = take_u64(&c),
		 running = take_u64(&c);
	size_t index = reader_event_index(&p->reader, take_u64(&c));

	if (thread != UINT64_MAX || c.overrun ||
	    p->reader.layouts[index].read_format != TOTALS_FORMAT)
		return;
	p->events[index].count = count;
	p->events[index].enabled = enabled;
	p->events[index].running = running;
}

static void add_other(struct profile *p, struct record *record)
{
	struct cursor c = record->body;

	if (record->type == PERF_RECORD_READ) {
		read_totals(p, c);
	} else if (record->type == PERF_RECORD_THROTTLE) {
		take_u64(&c); /* time */
		p->events[reader_event_index(&p->reader, take_u64(&c))].throttles++;
	}
	if (p->visit)
		p->visit(p->data, record, NULL, NO_NODE_INDEX);
}

int profile_read(struct profile *p)
{
	struct record record;
	int ret;

	for (size_t i = 0; i < p->nr_events; i++)
		root_of(p, i, NULL);
	reader_rewind(&p->reader);
	while ((ret = reader_next(&p->reader, &record)) > 0) {
		if (record.type == PERF_RECORD_SAMPLE)
			ret = add_sample(p, &record);
		else if (p->nr_events)
			add_other(p, &record);
		if (ret < 0)
			break;
	}
	if (p->pending.samples)
		weight_add(&node_at(p, p->pending_node)->self, &p->pending);
	for (uint32_t i = 0; i < p->nodes.count; i++)
		weight_add(&p->events[node_at(p, i)->event].total, &node_at(p, i)->self);
	find_functions(p);
	return ret;
}
