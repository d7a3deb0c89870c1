/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A recording's samples, added up. Each sample is a path in one tree: from a root, which stands
 * for an event, through the sites of its callers to the site that was running. So memory grows
 * with the number of different stacks, and not with the number of samples.
 */
#ifndef PMUTAB_HOTSPOTS_PROFILE_H
#define PMUTAB_HOTSPOTS_PROFILE_H

#include "symbols/names.h"
#include "symbols/unwind.h"

#define NO_NODE_INDEX UINT32_MAX

/* Samples differ in how many events each stands for. */
struct weight {
	uint64_t samples;
	double sum, squares; /* of their periods */
};

static inline void weight_add(struct weight *to, const struct weight *more)
{
	to->samples += more->samples;
	to->sum += more->sum;
	to->squares += more->squares;
}

struct hot_function {
	struct {
		uint64_t place, start;
	} key;
	struct object *object; /* NULL if its code could not be traced to one */
	const char *symbol; /* NULL if the code has no name */
	const char *name; /* see function_name() */
	const char *path; /* of its object */
	const char *problem; /* why the object has no names, or NULL */
	bool in_kernel;
};

/* One instruction. */
struct site {
	struct {
		uint64_t place, address;
	} key;
	struct object *object; /* NULL if the address could not be traced to one */
	uint32_t function;
	uint32_t last_parent, last_node; /* of its latest place in the tree; 0 is no such node */
};

struct node {
	union {
		uint64_t key;
		struct {
			uint32_t parent; /* NO_NODE_INDEX for a root; always an earlier node */
			uint32_t item; /* a site, or for a root its entry in profile.roots */
		};
	};
	uint32_t event;
	struct weight self;
};

struct root {
	struct {
		uint64_t event;
		uint64_t thread_name;
	} key;
	const char *thread_name;
};

struct profiled_event {
	const char *name;
	struct recorded_event attr;
	struct weight total;
	uint64_t throttles;
	/* The kernel's own count, where the recording has it; else @enabled is 0. */
	uint64_t count, enabled, running;
};

struct profile {
	/* The caller may set these between profile_open() and profile_read(). */
	bool by_thread; /* give each thread name a root of its own */
	bool system_source; /* read the lines of system libraries too, which are slow to unpack */
	bool no_stacks; /* count each sample where it landed, and no further */
	/* Sees every record. For a sample it gets the node too; otherwise @sample is NULL. */
	void (*visit)(void *data, struct record *record, const struct sample *sample,
		      uint32_t node);
	void *data;

	struct reader reader;
	struct tasks tasks;
	struct namer namer;
	struct unwinder unwinder;
	struct profiled_event *events;
	size_t nr_events;
	struct pt_hash functions, sites, nodes, roots;
	struct pt_hash group_counts;
	struct site_cache *cache;
	uint32_t pending_node; /* the latest sample, whose weight is still to be added */
	struct weight pending;
	uint64_t samples;
	bool has_stacks;
};

/* @path as for reader_open(), or NULL for @fd. Call profile_close() whatever the result. */
int profile_open(struct profile *p, const char *path, int fd);
int profile_read(struct profile *p);
void profile_close(struct profile *p);

static inline struct node *node_at(const struct profile *p, uint32_t index)
{
	return (struct node *)p->nodes.entries + index;
}

static inline bool is_root(const struct node *node)
{
	return node->parent == NO_NODE_INDEX;
}

static inline struct site *site_at(const struct profile *p, uint32_t index)
{
	return (struct site *)p->sites.entries + index;
}

static inline struct hot_function *function_at(const struct profile *p, uint32_t index)
{
	return (struct hot_function *)p->functions.entries + index;
}

/* Whether the event's periods are nanoseconds. */
bool event_is_clock(const struct profiled_event *event);

/* The rest is in sites.c. */
struct site_cache *site_cache_new(void);
/* The index of the site of an address in the sampled process, or in the kernel. */
uint32_t find_site(struct profile *p, const struct sample *s, uint64_t address, bool in_kernel);
/* All samples of virtual machines share one site. */
uint32_t guest_site(struct profile *p);
/* Gives each site its function, once all sites are known. */
void find_functions(struct profile *p);
/* Demangled, or "[unknown]" and the like. Equal names have equal addresses. */
const char *function_name(struct profile *p, uint32_t index);
bool skips_source(const struct profile *p, const struct object *object);
/* As name_frames(). The last frame always has a name. */
size_t site_frames(struct profile *p, uint32_t index, struct frame *frames);

#endif
