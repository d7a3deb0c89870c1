/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording's feature sections say about the machine that made it. */
#ifndef PMUTAB_PERFDATA_MACHINE_H
#define PMUTAB_PERFDATA_MACHINE_H

#include "perfdata/format.h"
#include "perfdata/stream.h"
#include "util/containers.h"

#define MIN_LINE_SIZE 16
#define MAX_LINE_SIZE 256
#define NO_NODE (-1)

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MAX];
};

struct node_range {
	uint64_t first, last;
	int node;
};

struct node_map {
	struct node_range *ranges;
	size_t count;
};

struct machine {
	struct pt_pool strings;
	const char *arch;
	const char *release; /* of the kernel, or NULL */
	const char *cpuid; /* as perf spells it in a recording, or NULL */
	const char **event_names;
	size_t nr_event_names;
	uint32_t line_size;
	struct node_map cpu_nodes, block_nodes;
	uint64_t block_size;
	struct pt_hash build_ids;
	struct cursor allocations; /* that feature, as it was written */
};

void machine_init(struct machine *m);
void machine_free(struct machine *m);
bool machine_wants_feature(uint64_t feature);
int machine_add_feature(struct machine *m, uint64_t feature, struct cursor section);
void machine_add_build_id(struct machine *m, uint16_t misc, struct cursor body);
/* The text at the cursor, as a string that lives as long as the machine. */
const char *machine_string(struct machine *m, struct cursor text);

uint32_t machine_line_size(const struct machine *m);
int machine_cpu_node(const struct machine *m, uint64_t cpu);
int machine_memory_node(const struct machine *m, uint64_t phys_addr);
/* The path must come from machine_string(). */
const struct build_id *machine_build_id(const struct machine *m, const char *path);

#endif
