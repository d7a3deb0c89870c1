// SPDX-License-Identifier: GPL-2.0-only
/* Makes up the records that the kernel would have written, had sampling lasted longer. */
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/sysroot.h"
#include "base/tasks.h"
#include "base/text.h"
#include "sampler/sampler.h"
#include "symbols/object.h"

#define KERNEL_MARKER "_text"

/* Adds the trailer that every event here has: thread, time, CPU and id. Time 0 comes first. */
static void finish_record(struct writer *w, uint32_t type, uint16_t misc, struct pt_strbuf *body)
{
	for (int i = 0; i < 4; i++)
		put_u64(body, 0);
	writer_add_record(w, type, misc, must(body->failed ? NULL : body->data), body->len);
	pt_buf_free(body);
}

static void add_mapping(struct writer *w, pid_t pid, uint16_t misc, const struct mapping *map,
			uint32_t protection)
{
	struct pt_strbuf body = {};

	put_u32(&body, pid);
	put_u32(&body, pid);
	put_u64(&body, map->start);
	put_u64(&body, map->end - map->start);
	put_u64(&body, map->offset);
	if (map->build_id.size) {
		const char size[4] = { (char)map->build_id.size };

		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		pt_buf_add(&body, size, sizeof(size));
		pt_buf_add(&body, (const char *)map->build_id.bytes, BUILD_ID_MAX);
	} else {
		put_u32(&body, map->device >> 32);
		put_u32(&body, map->device);
		put_u64(&body, map->inode);
		put_u64(&body, 0); /* the inode's generation */
	}
	put_u32(&body, protection);
	put_u32(&body, map->shared ? MAP_SHARED : MAP_PRIVATE);
	put_padded(&body, map->name);
	finish_record(w, PERF_RECORD_MMAP2,
		      misc | (protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA), &body);
}

/* Takes a number and the one character that follows it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t value = strtoull(*text, text, base);

	*text += **text != '\0';
	return value;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   NAME" */
static void add_maps_line(struct writer *w, pid_t pid, char *line)
{
	struct mapping map = {};
	const char *mode;

	map.start = take_number(&line, 16);
	map.end = take_number(&line, 16);
	mode = strsep(&line, " ");
	if (!line || strlen(mode) != 4 || strlen(line) >= PATH_MAX)
		return;
	map.offset = take_number(&line, 16);
	map.device = take_number(&line, 16) << 32;
	map.device |= take_number(&line, 16);
	map.inode = take_number(&line, 10);
	map.name = pt_trim(line);
	if (!*map.name)
		map.name = "//anon";
	map.shared = mode[3] == 's';
	if (mode[2] == 'x' && mapping_is_file(&map)) {
		/* The process may be in a container, where the name means another file. */
		char *path = format("/proc/%d/root%s", pid, map.name);

		read_build_id(path, &map.build_id);
		free(path);
	}
	add_mapping(w, pid, PERF_RECORD_MISC_USER, &map,
		    (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
			    (mode[2] == 'x' ? PROT_EXEC : 0));
}

static void add_threads(struct writer *w, pid_t pid)
{
	struct pt_arena arena = {};
	pid_t *tids;
	int count = pt_list_threads(&arena, pid, &tids);

	for (int i = 0; i < count; i++) {
		struct pt_strbuf body = {};
		char name[16];
		int len = pt_sys_read(NULL, name, sizeof(name), "/proc/%d/task/%d/comm", pid,
				      tids[i]);

		if (len < 0)
			continue;
		put_u32(&body, pid);
		put_u32(&body, tids[i]);
		put_padded(&body, name);
		finish_record(w, PERF_RECORD_COMM, 0, &body);
	}
	pt_arena_free(&arena);
}

void describe_process(struct writer *w, pid_t pid)
{
	int fd = pt_sys_open(NULL, "/proc/%d/maps", pid);
	char *line = NULL;
	size_t capacity;
	FILE *maps;

	add_threads(w, pid);
	if (fd < 0)
		return;
	maps = must(fdopen(fd, "r"));
	while (getline(&line, &capacity, maps) > 0)
		add_maps_line(w, pid, line);
	free(line);
	fclose(maps);
}

void describe_kernel(struct writer *w)
{
	struct mapping map = { .name = KERNEL_MAP_PREFIX KERNEL_MARKER, .end = UINT64_MAX };

	map.start = kallsyms_marker(KERNEL_MARKER);
	map.offset = map.start;
	read_kernel_build_id(&map.build_id);
	if (map.start)
		add_mapping(w, -1, PERF_RECORD_MISC_KERNEL, &map, PROT_READ | PROT_EXEC);
}

void describe_total(struct writer *w, uint64_t id, uint64_t count, uint64_t enabled,
		    uint64_t running)
{
	struct pt_strbuf body = {};

	put_u64(&body, UINT64_MAX); /* no process or thread in particular */
	put_u64(&body, count);
	put_u64(&body, enabled);
	put_u64(&body, running);
	put_u64(&body, id);
	finish_record(w, PERF_RECORD_READ, 0, &body);
}

void describe_loss(struct writer *w, uint64_t samples)
{
	struct pt_strbuf body = {};

	put_u64(&body, 0); /* the event's id */
	put_u64(&body, samples);
	finish_record(w, PERF_RECORD_LOST, 0, &body);
}
