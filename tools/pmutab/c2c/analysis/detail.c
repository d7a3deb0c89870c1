// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/detail.h"
#include "c2c/recording.h"

#define MAX_CHAIN_LENGTH 128

enum fact_kind {
	FACT_CPU,
	FACT_PHYSICAL_LINE,
	FACT_CHAIN,
};

/* One member of one of an access's sets. */
struct fact {
	struct {
		uint32_t access, kind;
		uint64_t value;
	} key;
	uint64_t samples;
	const uint64_t *chain; /* ends with a zero */
};

struct numbers {
	uint64_t *values;
	size_t count;
};

struct places {
	struct numbers cpus, physical_lines;
};

uint32_t goroutine_number(struct analysis *a, const struct sample *s)
{
	struct goroutine wanted = { { timer_extras(a->reader, s).goroutine, s->pid } };

	if (!wanted.key[0])
		return 0;
	return GOROUTINE | (pt_hash_index(&a->goroutines, table_get(&a->goroutines, &wanted)) + 1);
}

void detail_start(struct detail *d, struct analysis *a)
{
	*d = (struct detail){ a, PT_HASH_OF(struct fact) };
}

static struct fact *add_fact(struct detail *d, uint32_t access, enum fact_kind kind, uint64_t value)
{
	struct fact wanted = { .key = { access, kind, value } };
	struct fact *fact = table_get(&d->facts, &wanted.key);

	fact->samples++;
	return fact;
}

static void add_chain(struct detail *d, uint32_t access, struct cursor chain)
{
	uint64_t ips[MAX_CHAIN_LENGTH + 1];
	const uint64_t *pooled;
	size_t length = 0;

	while (chain.left && length < MAX_CHAIN_LENGTH) {
		ips[length] = take_u64(&chain);
		/* The highest values mark the change from kernel to user frames. */
		length += ips[length] && ips[length] < (uint64_t)PERF_CONTEXT_MAX;
	}
	if (!length)
		return;
	ips[length++] = 0;
	pooled = pool_add(&d->analysis->chains, ips, length * sizeof(*ips));
	add_fact(d, access, FACT_CHAIN, (uintptr_t)pooled)->chain = pooled;
}

static void keep_path(struct analysis *a, struct access *access, const struct sample *s)
{
	struct cursor callers = timer_extras(a->reader, s).callers;
	uint64_t path[1 + MAX_CALLERS] = { s->ip };
	size_t length = 1;

	/* A call chain starts with marks of its context, and with the interrupted instruction. */
	if (!callers.left) {
		callers = s->chain;
		while (callers.left && take_u64(&callers) >= (uint64_t)PERF_CONTEXT_MAX)
			;
	}
	while (callers.left >= sizeof(*path) && length < ARRAY_SIZE(path))
		path[length++] = take_u64(&callers);
	access->path = pool_add(&a->chains, path, length * sizeof(*path));
	access->path_length = length;
}

static void add_latency(struct access *access, uint32_t set, const struct repeats *repeats)
{
	static const enum count counted_as[NR_LATENCIES] = {
		[LATENCY_REMOTE_HITM] = REMOTE_HITM, [LATENCY_LOCAL_HITM] = LOCAL_HITM,
		[LATENCY_REMOTE_PEER] = REMOTE_PEER, [LATENCY_LOCAL_PEER] = LOCAL_PEER,
		[LATENCY_OTHER_LOAD] = LOADS,
	};

	for (int i = 0; i < NR_LATENCIES; i++) {
		if (set & COUNT(counted_as[i])) {
			access->latency[i].cycles += repeats->cycles;
			access->latency[i].loads += repeats->samples;
			return;
		}
	}
}

static const char *object_of(struct analysis *a, const struct origin *origin)
{
	struct image *image = tasks_image(&a->tasks, origin->pid, origin->ip, origin->time);
	const struct mapping *map = image_mapping(image, origin->ip, origin->time);

	return map ? map->name : NULL;
}

static struct access *find_access(struct analysis *a, uint32_t line, const struct origin *origin)
{
	unsigned int by = a->options.coalesce;
	struct access_key key = {
		.line = line,
		.offset = origin->addr & (a->line_size - 1),
		.pid = by & BY_PID ? origin->pid : 0,
		.tid = by & BY_TID ? origin->tid : 0,
		.ip = by & BY_IP ? origin->ip : 0,
	};
	/* Two processes may have different code at one address. */
	bool by_object = by & BY_OBJECT || (by & BY_IP && !(by & (BY_PID | BY_TID)));
	struct access *access;

	if (by_object)
		key.object = (uintptr_t)object_of(a, origin);
	access = table_get(&a->accesses, &key);
	if (!access->counts.of[SAMPLES])
		access->first = *origin;
	access->varies |= (origin->pid != access->first.pid ? BY_PID : 0) |
			  (origin->tid != access->first.tid ? BY_TID : 0);
	if (origin->ip != access->first.ip) {
		access->varies |= BY_IP;
		if (!by_object && object_of(a, origin) != object_of(a, &access->first))
			access->varies |= BY_OBJECT;
	}
	return access;
}

static void add_touch(struct analysis *a, uint32_t line, const struct sample *s,
		      const struct origin *origin, uint32_t set, const struct repeats *repeats)
{
	uint32_t offset = s->addr & (a->line_size - 1);
	struct timer_extras extras = timer_extras(a->reader, s);
	struct touch_key key = {
		line,
		sample_thread(a, s),
		offset,
		MIN(extras.size, a->line_size - offset),
	};
	struct touch *touch = table_get(&a->touches, &key);

	if (!touch->samples) {
		touch->first = s->time;
		touch->in_libc = is_libc(object_of(a, origin));
		touch->only_nil_checks = true;
	}
	touch->only_nil_checks &= extras.nil_check;
	touch->samples += repeats->samples;
	touch->exchanges |= extras.exchanges;
	touch->writes += set & WRITES ? repeats->samples : 0;
	touch->transfers += set & (HITMS | PEERS) ? repeats->samples : 0;
	touch->first = MIN(touch->first, s->time);
	touch->last = MAX(touch->last, repeats->last);
}

void detail_add(struct detail *d, uint32_t line, const struct sample *s,
		const struct repeats *repeats)
{
	struct origin origin = { s->pid, s->tid, s->ip, s->addr, s->time };
	struct analysis *a = d->analysis;
	struct access *access = find_access(a, line, &origin);
	uint32_t set = classify(s->data_src, true), index = pt_hash_index(&a->accesses, access);

	if (!access->path) {
		keep_path(a, access, s);
		access->sampled.from = s->time;
	}
	access->sampled.from = MIN(access->sampled.from, s->time);
	access->sampled.until = MAX(access->sampled.until, repeats->last);
	a->lines[line].cycles += repeats->cycles;
	counts_add(&access->counts, set, repeats->samples);
	add_latency(access, set, repeats);
	add_touch(a, line, s, &origin, set, repeats);
	if (s->cpu != UNKNOWN_CPU)
		add_fact(d, index, FACT_CPU, s->cpu);
	if (s->phys_addr)
		add_fact(d, index, FACT_PHYSICAL_LINE, s->phys_addr & -(uint64_t)a->line_size);
	if (s->chain.left)
		add_chain(d, index, s->chain);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void make_unique(struct numbers *n)
{
	size_t kept = 0;

	sort(n->values, n->count, sizeof(*n->values), compare_numbers);
	for (size_t i = 0; i < n->count; i++)
		if (!kept || n->values[i] != n->values[kept - 1])
			n->values[kept++] = n->values[i];
	n->count = kept;
}

static char *spell_ranges(const struct numbers *n)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t first = 0, last = 0; first < n->count; first = ++last) {
		while (last + 1 < n->count && n->values[last + 1] == n->values[last] + 1)
			last++;
		fprintf(out, "%s%" PRIu64, first ? "," : "", n->values[first]);
		if (last > first)
			fprintf(out, "-%" PRIu64, n->values[last]);
	}
	fclose(out);
	return must(text);
}

static char *spell_nodes(const struct machine *m, const struct numbers *n,
			 int (*node_of)(const struct machine *m, uint64_t value))
{
	struct numbers nodes = {};
	char *text;

	for (size_t i = 0; i < n->count; i++) {
		int node = node_of(m, n->values[i]);

		if (node != NO_NODE)
			*APPEND(nodes.values, nodes.count) = node;
	}
	make_unique(&nodes);
	text = spell_ranges(&nodes);
	free(nodes.values);
	return text;
}

/* Consumes the places. */
static struct placement place(const struct machine *m, struct places *p)
{
	struct placement placement;

	make_unique(&p->cpus);
	make_unique(&p->physical_lines);
	placement = (struct placement){
		.nr_cpus = p->cpus.count,
		.nr_physical_lines = p->physical_lines.count,
		.cpus = spell_ranges(&p->cpus),
		.cpu_nodes = spell_nodes(m, &p->cpus, machine_cpu_node),
		.memory_nodes = spell_nodes(m, &p->physical_lines, machine_memory_node),
	};
	free(p->cpus.values);
	free(p->physical_lines.values);
	return placement;
}

void placement_free(struct placement *placement)
{
	free(placement->cpus);
	free(placement->cpu_nodes);
	free(placement->memory_nodes);
}

void line_free(struct line *line)
{
	placement_free(&line->placement);
	if (line->nr_lines > 1) {
		free(line->accesses);
		free(line->touches);
	}
}

const struct access *busiest_access(const struct line *line)
{
	const struct access *busiest = line->accesses;

	for (size_t i = 1; i < line->nr_accesses; i++)
		if (line->accesses[i].counts.of[SAMPLES] > busiest->counts.of[SAMPLES])
			busiest = &line->accesses[i];
	return busiest;
}

const struct data_name *name_at_offset(const struct line *line, uint32_t offset)
{
	const struct access *access = line->accesses;

	while (access->key.offset != offset && access < line->accesses + line->nr_accesses - 1)
		access++;
	return access->name;
}

static void add_place(struct places *places, const struct fact *fact)
{
	struct numbers *n = fact->key.kind == FACT_CPU ? &places->cpus : &places->physical_lines;

	*APPEND(n->values, n->count) = fact->key.value;
}

static void keep_chain(struct access *access, const struct fact *fact)
{
	struct chain *chain = APPEND(access->chains, access->nr_chains);

	chain->ips = fact->chain;
	chain->samples = fact->samples;
	while (chain->ips[chain->length])
		chain->length++;
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?:
		       memcmp(a->ips, b->ips, (MIN(a->length, b->length) + 1) * sizeof(*a->ips));
}

static void distribute_facts(struct analysis *a, const struct pt_hash *facts)
{
	struct places *of_access = zalloc(a->accesses.count, sizeof(*of_access));
	struct places *of_line = zalloc(a->nr_lines, sizeof(*of_line));
	struct access *accesses = a->accesses.entries;

	for (size_t i = 0; i < facts->count; i++) {
		const struct fact *fact = pt_hash_at(facts, i);
		struct access *access = &accesses[fact->key.access];

		if (fact->key.kind == FACT_CHAIN) {
			keep_chain(access, fact);
		} else {
			add_place(&of_access[fact->key.access], fact);
			add_place(&of_line[access->key.line], fact);
		}
	}
	for (size_t i = 0; i < a->accesses.count; i++) {
		accesses[i].placement = place(&a->reader->machine, &of_access[i]);
		sort(accesses[i].chains, accesses[i].nr_chains, sizeof(struct chain),
		     compare_chains);
	}
	for (size_t i = 0; i < a->nr_lines; i++)
		a->lines[i].placement = place(&a->reader->machine, &of_line[i]);
	free(of_access);
	free(of_line);
}

int compare_accesses(const void *left, const void *right)
{
	const struct access *a = left, *b = right;

	if (a->key.line != b->key.line)
		return COMPARE(a->key.line, b->key.line);
	if (a->key.offset != b->key.offset)
		return COMPARE(a->key.offset, b->key.offset);
	if (a->key.pid != b->key.pid)
		return COMPARE(a->key.pid, b->key.pid);
	return COMPARE(a->key.tid, b->key.tid) ?: COMPARE(a->first.ip, b->first.ip);
}

int compare_touches(const void *left, const void *right)
{
	const struct touch *a = left, *b = right;

	if (a->key.line != b->key.line)
		return COMPARE(a->key.line, b->key.line);
	if (a->key.thread != b->key.thread)
		return COMPARE(a->key.thread, b->key.thread);
	return COMPARE(a->key.offset, b->key.offset) ?: COMPARE(a->key.size, b->key.size);
}

void detail_finish(struct detail *d)
{
	struct analysis *a = d->analysis;

	distribute_facts(a, &d->facts);
	pt_hash_free(&d->facts);

	/* From here on the two tables are only arrays. */
	sort(a->accesses.entries, a->accesses.count, sizeof(struct access), compare_accesses);
	for (size_t i = 0; i < a->accesses.count; i++) {
		struct access *access = pt_hash_at(&a->accesses, i);
		struct line *line = &a->lines[access->key.line];

		if (!line->nr_accesses++) {
			line->accesses = access;
			line->first = access->first;
			line->first.addr -= access->key.offset;
		}
		counts_merge(&line->counts, &access->counts);
	}
	sort(a->touches.entries, a->touches.count, sizeof(struct touch), compare_touches);
	for (size_t i = 0; i < a->touches.count; i++) {
		struct touch *touch = pt_hash_at(&a->touches, i);
		struct line *line = &a->lines[touch->key.line];

		if (!line->nr_touches++)
			line->touches = touch;
		else if (touch[-1].key.thread == touch->key.thread &&
			 touch[-1].key.offset == touch->key.offset)
			/* The check takes the wait, and the samples, of the access that follows. */
			touch[-1].only_nil_checks = false;
	}
}
