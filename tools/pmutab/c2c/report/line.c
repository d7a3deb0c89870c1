// SPDX-License-Identifier: GPL-2.0-only
/* One line in the text report: its verdict, a picture of its bytes, and its accesses. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/report/print.h"

#define PICTURE_WIDTH 64
#define RULER_STEP 8
#define CHAINS_SHOWN 3
#define THREADS_LISTED 4

static void paint(char *picture, const struct touch *touch, const struct line *line,
		  uint32_t line_size)
{
	uint32_t scale = MAX(line_size / PICTURE_WIDTH, 1), offset = touch->key.offset;
	uint64_t size = touch->key.size ?: MAX(name_at_offset(line, offset)->size, 1);
	uint64_t last = offset + MIN(size, line_size - offset) - 1;

	for (size_t i = offset / scale; i <= last / scale; i++)
		if (picture[i] != 'W')
			picture[i] = touch->writes ? 'W' : 'r';
}

static void add_thread(struct report *r, struct pt_rows *rows, const struct touch *touch,
		       const char *picture)
{
	uint32_t tid = touch->key.thread & IDLE_THREAD ? 0 : touch->key.thread;
	char *goroutine = tid & GOROUTINE ? format("goroutine g%u", tid & ~GOROUTINE) : NULL;
	struct pt_cell row[] = {
		goroutine ? pt_null() : pt_uint(tid),
		pt_text(goroutine ?: tasks_thread_name(&r->analysis.tasks, tid, touch->last)),
		pt_text(picture),
	};

	pt_rows_add(rows, row);
	free(goroutine);
}

static void print_picture(struct report *r, const struct line *line, FILE *out)
{
	uint32_t line_size = r->analysis.line_size, width = MIN(line_size, PICTURE_WIDTH);
	const struct touch *touch = line->touches, *end = touch + line->nr_touches;
	char ruler[PICTURE_WIDTH + 1], picture[PICTURE_WIDTH + 1] = "";
	const struct pt_column columns[] = {
		{ .heading = "TID" },
		{ .heading = "Thread" },
		{ .heading = ruler },
	};
	struct pt_rows rows;

	for (uint32_t at = 0; at < width; at += RULER_STEP)
		snprintf(ruler + at, RULER_STEP + 1, "%-*u", RULER_STEP, at * (line_size / width));
	pt_rows_init(&rows, out, PT_FORMAT_TEXT, columns, ARRAY_SIZE(columns));
	while (touch < end) {
		uint32_t thread = touch->key.thread;

		memset(picture, '.', width);
		for (; touch < end && touch->key.thread == thread; touch++)
			paint(picture, touch, line, line_size);
		add_thread(r, &rows, touch - 1, picture);
	}
	pt_rows_finish(&rows);
}

static const enum count shares[] = {
	REMOTE_HITM,  LOCAL_HITM,    REMOTE_PEER,   LOCAL_PEER,
	STORE_L1_HIT, STORE_L1_MISS, STORE_UNKNOWN,
};

enum {
	OFFSET,
	MEMBER,
	PID,
	TID,
	LOAD_COUNT,
	STORE_COUNT,
	SHARE_OF_SAMPLES,
	SHARE,
	LATENCY = SHARE + ARRAY_SIZE(shares),
	CPUS = LATENCY + NR_LATENCIES,
	CPU_LIST,
	NODES,
	IP,
	OBJECT,
	SOURCE,
	FUNCTION,
	NR_COLUMNS
};

static const struct pt_column access_columns[NR_COLUMNS] = {
	[OFFSET] = { .heading = "Offset" },
	[MEMBER] = { .heading = "Member" },
	[PID] = { .heading = "PID" },
	[TID] = { .heading = "TID" },
	[LOAD_COUNT] = { .heading = "Loads" },
	[STORE_COUNT] = { .heading = "Stores" },
	[SHARE_OF_SAMPLES] = { .heading = "%", .decimals = 1 },
	[SHARE] = { .heading = "RmtHITM%", .decimals = 1 },
	{ .heading = "LclHITM%", .decimals = 1 },
	{ .heading = "RmtPeer%", .decimals = 1 },
	{ .heading = "LclPeer%", .decimals = 1 },
	{ .heading = "StL1Hit%", .decimals = 1 },
	{ .heading = "StL1Miss%", .decimals = 1 },
	{ .heading = "StUnknown%", .decimals = 1 },
	[LATENCY + LATENCY_REMOTE_HITM] = { .heading = "RmtCyc" },
	[LATENCY + LATENCY_LOCAL_HITM] = { .heading = "LclCyc" },
	[LATENCY + LATENCY_REMOTE_PEER] = { .heading = "RmtPeerCyc" },
	[LATENCY + LATENCY_LOCAL_PEER] = { .heading = "LclPeerCyc" },
	[LATENCY + LATENCY_OTHER_LOAD] = { .heading = "LdCyc" },
	[CPUS] = { .heading = "CPUs" },
	[CPU_LIST] = { .heading = "CPU list" },
	[NODES] = { .heading = "Nodes" },
	[IP] = { .heading = "Instruction" },
	[OBJECT] = { .heading = "Object" },
	[SOURCE] = { .heading = "Source" },
	[FUNCTION] = { .heading = "Function" },
};

static void add_access(struct report *r, const struct line *line, const struct access *access,
		       struct pt_rows *rows)
{
	const uint64_t *count = access->counts.of, *whole = line->counts.of;
	struct access_cells cells = describe_access(r, access);
	struct pt_cell row[NR_COLUMNS] = {
		[OFFSET] = pt_uint(access->key.offset),
		[MEMBER] = pt_text(member_of(line, access)),
		[PID] = cells.pid,
		[TID] = cells.tid,
		[LOAD_COUNT] = count_if_any(count[LOADS]),
		[STORE_COUNT] = count_if_any(count[STORES]),
		[SHARE_OF_SAMPLES] = percent_of(count[SAMPLES], whole[SAMPLES]),
		[CPUS] = count_if_any(access->placement.nr_cpus),
		[CPU_LIST] = text_if_any(r->list_cpus ? access->placement.cpus : NULL),
		[NODES] = text_if_any(access->placement.cpu_nodes),
		[IP] = cells.ip,
		[OBJECT] = cells.object,
		[SOURCE] = cells.source,
		[FUNCTION] = cells.function,
	};

	if (cells.object.type == PT_CELL_TEXT)
		row[OBJECT] = pt_text(basename(cells.object.text));
	for (size_t i = 0; i < ARRAY_SIZE(shares) && !r->analysis.reader->timer; i++)
		row[SHARE + i] =
			percent_of(count[shares[i]], count[shares[i]] ? whole[shares[i]] : 0);
	memcpy(&row[LATENCY], cells.latency, sizeof(cells.latency));
	pt_rows_add(rows, row);
}

static void print_chains(struct report *r, const struct line *line, FILE *out)
{
	static const struct pt_column columns[] = {
		{ .heading = "Offset" },
		{ .heading = "TID" },
		{ .heading = "Samples" },
		{ .heading = "Call chain" },
	};
	const struct access *access;
	struct pt_rows rows;
	bool any = false;

	pt_rows_init(&rows, out, PT_FORMAT_TEXT, columns, ARRAY_SIZE(columns));
	pt_for_each(access, line->accesses, line->nr_accesses) {
		for (size_t i = 0; i < MIN(access->nr_chains, CHAINS_SHOWN); i++) {
			char *frames = describe_chain(r, access, &access->chains[i], " < ");
			struct pt_cell row[] = {
				pt_uint(access->key.offset),
				describe_access(r, access).tid,
				pt_uint(access->chains[i].samples),
				pt_text(frames),
			};

			pt_rows_add(&rows, row);
			free(frames);
			any = true;
		}
	}
	if (any)
		fputc('\n', out);
	pt_rows_finish(&rows);
}

static const char *memory_name(const struct description *d)
{
	if (d->symbol || d->type)
		return d->symbol ?: d->type;
	if (!d->memory)
		return "unknown memory";
	/* The second is the kernel's name for it when it is shared. */
	if (!strcmp(d->memory, "//anon") || !strcmp(d->memory, "/dev/zero (deleted)"))
		return "anonymous memory";
	return d->memory;
}

/* "1;2;3;4;5;6" becomes "6 threads". */
static struct pt_cell threads_cell(struct pt_strbuf *list)
{
	size_t count = 1;

	for (size_t i = 0; i < list->len; i++) {
		count += list->data[i] == ';';
		if (list->data[i] == ';')
			list->data[i] = ',';
	}
	if (count > THREADS_LISTED) {
		list->len = 0;
		pt_buf_printf(list, "%zu threads", count);
	}
	return text_if_any(pt_buf_str(list));
}

static void print_layout(const struct line *line, FILE *out)
{
	static const struct pt_column columns[] = {
		{ .heading = "Offset" },     { .heading = "Size" },    { .heading = "Member" },
		{ .heading = "Written by" }, { .heading = "Read by" }, { .heading = "Samples" },
	};
	struct struct_layout layout = lay_out_struct(line);
	struct layout_member *member;
	struct pt_rows rows;

	if (!layout.count)
		return;
	say(out, "Layout of %s (%" PRIu64 " bytes):", layout.type, layout.size);
	pt_rows_init(&rows, out, PT_FORMAT_TEXT, columns, ARRAY_SIZE(columns));
	pt_for_each(member, layout.members, layout.count) {
		struct pt_cell row[] = {
			pt_uint(member->offset),	pt_uint(member->size),
			pt_text(member->name),		threads_cell(&member->writers),
			threads_cell(&member->readers), count_if_any(member->samples),
		};

		pt_rows_add(&rows, row);
	}
	pt_rows_finish(&rows);
	fputc('\n', out);
	layout_free(&layout);
}

void print_line(struct report *r, size_t index, FILE *out)
{
	const struct line *line = &r->analysis.lines[index];
	struct description d;
	struct pt_rows rows;

	describe(r, line, &d);
	say(out, "Line %zu: %s sharing %s %#" PRIx64 ", in %s%s", index,
	    sharing_name(line->verdict.sharing), line->nr_lines > 1 ? "from" : "at",
	    line->first.addr, memory_name(&d), line->shared_memory ? " (a shared mapping)" : "");
	if (d.allocation)
		say(out, "Allocated at: %s", d.allocation);
	say(out, "Evidence: %s", d.evidence);
	if (d.fix)
		say(out, "Fix: %s", d.fix);
	fputc('\n', out);
	print_layout(line, out);
	if (line->nr_lines == 1) {
		print_picture(r, line, out);
		fputc('\n', out);
	}
	pt_rows_init(&rows, out, PT_FORMAT_TEXT, access_columns, NR_COLUMNS);
	for (size_t i = 0; i < line->nr_accesses; i++)
		add_access(r, line, &line->accesses[i], &rows);
	pt_rows_finish(&rows);
	print_chains(r, line, out);
	description_free(&d);
}
