// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/cpulist.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"

#define FLUSH_ABOVE (256 << 10)
#define NODE_DIR "/sys/devices/system/node"
#define CPU_DIR "/sys/devices/system/cpu"
#define MAX_CACHES 16

static void flush(struct writer *w)
{
	if (!w->err)
		w->err = w->pending.failed ? -ENOMEM :
					     write_fully(w->fd, w->pending.data, w->pending.len);
	w->pending.len = 0;
}

void writer_add(struct writer *w, const void *bytes, size_t size)
{
	if (size)
		pt_buf_add(&w->pending, bytes, size);
	w->header.data.size += size;
	if (w->pending.len > FLUSH_ABOVE)
		flush(w);
}

void writer_add_record(struct writer *w, uint32_t type, uint16_t misc, const void *body,
		       size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	writer_add(w, &header, sizeof(header));
	writer_add(w, body, size);
}

static void put_ids(struct pt_strbuf *buf, const struct written_event *event)
{
	for (size_t i = 0; i < event->nr_ids; i++)
		put_u64(buf, event->ids[i]);
}

void writer_start(struct writer *w, int fd, const struct written_event *events, size_t nr_events)
{
	const size_t entry_size = sizeof(events->attr) + sizeof(struct file_section);
	struct file_header *header = &w->header;
	uint64_t ids_at = sizeof(*header) + nr_events * entry_size;

	*w = (struct writer){ .fd = fd, .events = events, .nr_events = nr_events };
	header->magic = PERFDATA_MAGIC;
	header->size = sizeof(*header);
	header->attr_size = entry_size;
	header->attrs = (struct file_section){ sizeof(*header), nr_events * entry_size };
	header->data.offset = ids_at;
	for (size_t i = 0; i < nr_events; i++)
		header->data.offset += events[i].nr_ids * sizeof(uint64_t);

	pt_buf_add(&w->pending, (const char *)header, sizeof(*header));
	for (size_t i = 0; i < nr_events; i++) {
		pt_buf_add(&w->pending, (const char *)&events[i].attr, sizeof(events->attr));
		put_u64(&w->pending, ids_at);
		put_u64(&w->pending, events[i].nr_ids * sizeof(uint64_t));
		ids_at += events[i].nr_ids * sizeof(uint64_t);
	}
	for (size_t i = 0; i < nr_events; i++)
		put_ids(&w->pending, &events[i]);
}

void put_padded(struct pt_strbuf *buf, const char *text)
{
	static const char zeros[8];

	pt_buf_puts(buf, text);
	pt_buf_add(buf, zeros, 8 - strlen(text) % 8);
}

static void put_string(struct pt_strbuf *buf, const char *text)
{
	put_u32(buf, strlen(text) / 8 * 8 + 8);
	put_padded(buf, text);
}

struct host {
	const struct writer *writer;
	struct pt_arena arena;
	struct utsname names;
	struct pt_cpulist online, possible, nodes;
};

static void put_hostname(struct host *h, struct pt_strbuf *buf)
{
	put_string(buf, h->names.nodename);
}

static void put_release(struct host *h, struct pt_strbuf *buf)
{
	put_string(buf, h->names.release);
}

static void put_arch(struct host *h, struct pt_strbuf *buf)
{
	put_string(buf, h->names.machine);
}

static void put_cpu_counts(struct host *h, struct pt_strbuf *buf)
{
	const struct pt_cpulist *all = h->possible.nr ? &h->possible : &h->online;

	put_u32(buf, all->nr ? all->cpus[all->nr - 1] + 1 : 0);
	put_u32(buf, h->online.nr);
}

static void put_events(struct host *h, struct pt_strbuf *buf)
{
	const struct written_event *event;

	put_u32(buf, h->writer->nr_events);
	put_u32(buf, sizeof(event->attr));
	pt_for_each(event, h->writer->events, h->writer->nr_events) {
		pt_buf_add(buf, (const char *)&event->attr, sizeof(event->attr));
		put_u32(buf, event->nr_ids);
		put_string(buf, event->name);
		put_ids(buf, event);
	}
}

/* perf c2c needs a node even where the kernel has no NUMA. */
static void put_nodes(struct host *h, struct pt_strbuf *buf)
{
	put_u32(buf, MAX(h->nodes.nr, 1));
	for (int i = 0; i < MAX(h->nodes.nr, 1); i++) {
		int node = h->nodes.nr ? h->nodes.cpus[i] : 0;
		char cpus[PT_ATTR_MAX] = "";

		if (h->nodes.nr)
			pt_sys_read(NULL, cpus, sizeof(cpus), NODE_DIR "/node%d/cpulist", node);
		else
			pt_sys_read(NULL, cpus, sizeof(cpus), CPU_DIR "/online");
		put_u32(buf, node);
		put_u64(buf, 0); /* total and free memory */
		put_u64(buf, 0);
		put_string(buf, cpus);
	}
}

static void put_cache(struct pt_strbuf *buf, const char *dir)
{
	static const char *const numbers[] = { "level", "coherency_line_size", "number_of_sets",
					       "ways_of_associativity" };
	static const char *const texts[] = { "type", "size", "shared_cpu_list" };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		int64_t value = 0;

		pt_sys_read_int(NULL, &value, "%s/%s", dir, numbers[i]);
		put_u32(buf, value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		char text[PT_ATTR_MAX] = "";

		pt_sys_read(NULL, text, sizeof(text), "%s/%s", dir, texts[i]);
		put_string(buf, text);
	}
}

/* One CPU's caches are enough to give the line size. */
static void put_caches(struct host *h, struct pt_strbuf *buf)
{
	int cpu = h->online.nr ? h->online.cpus[0] : 0, count = 0;
	const char *dirs[MAX_CACHES];

	for (; count < MAX_CACHES; count++) {
		dirs[count] =
			must(pt_sprintf(&h->arena, CPU_DIR "/cpu%d/cache/index%d", cpu, count));
		if (!pt_sys_exists(NULL, "%s", dirs[count]))
			break;
	}
	if (!count)
		return;
	put_u32(buf, 1); /* version */
	put_u32(buf, count);
	for (int i = 0; i < count; i++)
		put_cache(buf, dirs[i]);
}

static bool is_block(const char *name, uint64_t *block)
{
	return !strncmp(name, "memory", 6) && pt_parse_u64(name + 6, block);
}

static void put_node_blocks(struct host *h, struct pt_strbuf *buf, int node)
{
	const char **names;
	int count = pt_sys_list(NULL, &h->arena, &names, NODE_DIR "/node%d", node);
	uint64_t nr_blocks = 1, block, *bitmap;

	for (int i = 0; i < count; i++)
		if (is_block(names[i], &block))
			nr_blocks = MAX(nr_blocks, block + 1);
	bitmap = zalloc(howmany(nr_blocks, 64), sizeof(*bitmap));
	for (int i = 0; i < count; i++)
		if (is_block(names[i], &block))
			bitmap[block / 64] |= 1ULL << block % 64;
	put_u64(buf, node);
	put_u64(buf, nr_blocks);
	put_u64(buf, nr_blocks);
	pt_buf_add(buf, (const char *)bitmap, howmany(nr_blocks, 64) * sizeof(*bitmap));
	free(bitmap);
}

static void put_memory(struct host *h, struct pt_strbuf *buf)
{
	char size[32];

	if (!h->nodes.nr || pt_sys_read(NULL, size, sizeof(size),
					"/sys/devices/system/memory/block_size_bytes") < 0)
		return;
	put_u64(buf, 1); /* version */
	put_u64(buf, strtoull(size, NULL, 16));
	put_u64(buf, h->nodes.nr);
	for (int i = 0; i < h->nodes.nr; i++)
		put_node_blocks(h, buf, h->nodes.cpus[i]);
}

static void put_allocations(struct host *h, struct pt_strbuf *buf)
{
	const struct pt_strbuf *bytes = h->writer->allocations;

	if (bytes && bytes->len)
		pt_buf_add(buf, bytes->data, bytes->len);
}

/* In the order of their bits. One that writes nothing is left out. */
static const struct {
	enum feature bit;
	void (*put)(struct host *h, struct pt_strbuf *buf);
} features[] = {
	{ FEATURE_HOSTNAME, put_hostname },
	{ FEATURE_OSRELEASE, put_release },
	{ FEATURE_ARCH, put_arch },
	{ FEATURE_NRCPUS, put_cpu_counts },
	{ FEATURE_EVENT_DESC, put_events },
	{ FEATURE_NUMA_TOPOLOGY, put_nodes },
	{ FEATURE_CACHE, put_caches },
	{ FEATURE_MEM_TOPOLOGY, put_memory },
	{ FEATURE_ALLOCATIONS, put_allocations },
};

static void add_features(struct writer *w)
{
	struct file_section sections[ARRAY_SIZE(features)];
	struct host h = { .writer = w };
	struct pt_strbuf all = {};
	size_t count = 0;

	uname(&h.names);
	pt_cpulist_online(&h.arena, NULL, &h.online);
	pt_cpulist_read(&h.arena, NULL, CPU_DIR "/possible", &h.possible);
	pt_cpulist_read(&h.arena, NULL, NODE_DIR "/online", &h.nodes);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t start = all.len;

		features[i].put(&h, &all);
		if (all.len == start)
			continue;
		sections[count++] = (struct file_section){ start, all.len - start };
		w->header.features[0] |= 1ULL << features[i].bit;
	}
	for (size_t i = 0; i < count; i++) {
		put_u64(&w->pending, w->header.data.offset + w->header.data.size +
					     count * sizeof(*sections) + sections[i].offset);
		put_u64(&w->pending, sections[i].size);
	}
	pt_buf_add(&w->pending, pt_buf_str(&all), all.len);
	w->pending.failed |= all.failed;
	pt_buf_free(&all);
	pt_arena_free(&h.arena);
}

int writer_finish(struct writer *w)
{
	/* A data size of zero would mean that the recording was cut short. */
	writer_add_record(w, RECORD_FINISHED_ROUND, 0, NULL, 0);
	add_features(w);
	flush(w);
	pt_buf_free(&w->pending);
	if (!w->err && pwrite(w->fd, &w->header, sizeof(w->header), 0) < 0)
		w->err = -errno;
	return w->err ? pt_fail(w->err, "cannot write the recording: %s", strerror(-w->err)) : 0;
}
