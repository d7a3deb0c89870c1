// SPDX-License-Identifier: GPL-2.0-only
/* The text report's summary and its table of lines. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "c2c/report/print.h"

#define LLC_MISSES (COUNT(LOCAL_DRAM) | COUNT(REMOTE_DRAM) | COUNT(REMOTE_HIT) | COUNT(REMOTE_HITM))
#define MAX_EVENTS_NAMED 6

void say(FILE *out, const char *fmt, ...)
{
	struct pt_strbuf line = {};
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	pt_escape_terminal(&line, must(text));
	fprintf(out, "%s\n", pt_buf_str(&line));
	pt_buf_free(&line);
	free(text);
}

/* Each is shown as a share of the nearest one above it with less indentation. */
static const struct source {
	const char *label;
	uint32_t counts, whole;
} sources[] = {
	{ "Samples", COUNT(SAMPLES) },
	{ "  Loads", COUNT(LOADS), COUNT(SAMPLES) },
	{ "    L1 hit", COUNT(LOAD_L1), COUNT(LOADS) },
	{ "    Fill buffer hit", COUNT(LOAD_FILL_BUFFER), COUNT(LOADS) },
	{ "    L2 hit", COUNT(LOAD_L2), COUNT(LOADS) },
	{ "    LLC hit", COUNT(LOAD_LLC), COUNT(LOADS) },
	{ "    Local HITM", COUNT(LOCAL_HITM), COUNT(LOADS) },
	{ "    LLC miss", LLC_MISSES, COUNT(LOADS) },
	{ "      Remote HITM", COUNT(REMOTE_HITM), LLC_MISSES },
	{ "      Remote cache hit", COUNT(REMOTE_HIT), LLC_MISSES },
	{ "      Local DRAM", COUNT(LOCAL_DRAM), LLC_MISSES },
	{ "      Remote DRAM", COUNT(REMOTE_DRAM), LLC_MISSES },
	{ "    From a local peer", COUNT(LOCAL_PEER), COUNT(LOADS) },
	{ "    From a remote peer", COUNT(REMOTE_PEER), COUNT(LOADS) },
	{ "    From DRAM, exclusive", COUNT(DRAM_EXCLUSIVE), COUNT(LOADS) },
	{ "    From DRAM, shared", COUNT(DRAM_SHARED), COUNT(LOADS) },
	{ "    Miss, source unknown", COUNT(LOAD_MISS), COUNT(LOADS) },
	{ "    Uncached", COUNT(LOAD_UNCACHED), COUNT(LOADS) },
	{ "    I/O", COUNT(LOAD_IO), COUNT(LOADS) },
	{ "    No address", COUNT(LOAD_NO_ADDRESS), COUNT(LOADS) },
	{ "  Stores", COUNT(STORES), COUNT(SAMPLES) },
	{ "    L1 hit", COUNT(STORE_L1_HIT), COUNT(STORES) },
	{ "    L1 miss", COUNT(STORE_L1_MISS), COUNT(STORES) },
	{ "    Level unknown", COUNT(STORE_UNKNOWN), COUNT(STORES) },
	{ "    Uncached", COUNT(STORE_UNCACHED), COUNT(STORES) },
	{ "    No address", COUNT(STORE_NO_ADDRESS), COUNT(STORES) },
	{ "  Neither", COUNT(NOT_MEMORY), COUNT(SAMPLES) },
	{ "  Locked", COUNT(LOCKED), COUNT(SAMPLES) },
	{ "  Blocked by data", COUNT(BLOCKED_BY_DATA), COUNT(SAMPLES) },
	{ "  Blocked by address", COUNT(BLOCKED_BY_ADDRESS), COUNT(SAMPLES) },
};

static void print_sources(const struct report *r, FILE *out)
{
	static const struct pt_column columns[] = {
		{ .heading = "Data source" },
		{ .heading = "Count" },
		{ .heading = "%", .decimals = 1 },
		{ .heading = "On shared lines" },
	};
	const struct analysis *a = &r->analysis;
	struct pt_rows rows;

	pt_rows_init(&rows, out, PT_FORMAT_TEXT, columns, ARRAY_SIZE(columns));
	for (const struct source *s = sources; s < sources + ARRAY_SIZE(sources); s++) {
		uint64_t count = counts_sum(&a->total, s->counts);
		struct pt_cell row[] = {
			pt_text(s->label),
			pt_uint(count),
			percent_of(count, counts_sum(&a->total, s->whole)),
			pt_uint(counts_sum(&a->on_shared_lines, s->counts)),
		};

		if (count || r->stats_only || s == sources)
			pt_rows_add(&rows, row);
	}
	pt_rows_finish(&rows);
}

static void print_events(const struct machine *m, FILE *out)
{
	struct pt_strbuf names = {};

	for (size_t i = 0; i < m->nr_event_names && i < MAX_EVENTS_NAMED; i++)
		if (strncmp(m->event_names[i], "dummy", 5) != 0)
			pt_buf_printf(&names, "%s%s", names.len ? ", " : "", m->event_names[i]);
	if (names.len)
		say(out, "Events:    %s%s", pt_buf_str(&names),
		    m->nr_event_names > MAX_EVENTS_NAMED ? ", ..." : "");
	pt_buf_free(&names);
}

void print_summary(struct report *r, FILE *out)
{
	const struct analysis *a = &r->analysis;
	const struct machine *m = &a->reader->machine;

	say(out, "Recording: %s (%s%s%u-byte lines%s)%s", r->path, m->arch, *m->arch ? ", " : "",
	    machine_line_size(m), a->options.double_lines ? ", in pairs" : "",
	    a->reader->truncated ? ", truncated" : "");
	print_events(m, out);
	if (a->tasks.lost)
		say(out, "Lost:      %" PRIu64 " samples", a->tasks.lost);
	if (a->reader->timer) {
		say(out, "Evidence:  weak; addresses were decoded from timer samples");
		say(out,
		    "Dropped:   %" PRIu64 " not at an access, %" PRIu64
		    " with the address unrecoverable, %" PRIu64 " in unreadable code",
		    a->dropped[DROP_NO_ACCESS], a->dropped[DROP_NO_ADDRESS],
		    a->dropped[DROP_NO_CODE]);
	} else if (a->options.ranking == RANK_SAMPLES) {
		say(out, "Evidence:  weak; no sample has a HITM or peer flag");
	}
	fputc('\n', out);
	print_sources(r, out);
}

enum {
	INDEX,
	ADDRESS,
	SHARING,
	SYMBOL,
	ALLOCATION,
	LINES,
	RUN,
	SHARE,
	THREADS,
	CPUS,
	NODE,
	PHYSICAL_LINES,
	FIRST_COUNT
};

static const struct {
	enum count count;
	const char *heading;
} line_counts[] = {
	{ LOCAL_HITM, "LclHITM" },
	{ REMOTE_HITM, "RmtHITM" },
	{ LOCAL_PEER, "LclPeer" },
	{ REMOTE_PEER, "RmtPeer" },
	{ SAMPLES, "Samples" },
	{ LOADS, "Loads" },
	{ STORES, "Stores" },
	{ LOCKED, "Locked" },
	{ STORE_L1_HIT, "StL1Hit" },
	{ STORE_L1_MISS, "StL1Miss" },
	{ STORE_UNKNOWN, "StUnknown" },
	{ LOAD_FILL_BUFFER, "LdFB" },
	{ LOAD_L1, "LdL1" },
	{ LOAD_L2, "LdL2" },
	{ LOAD_LLC, "LdLLC" },
	{ REMOTE_HIT, "RmtHit" },
	{ LOCAL_DRAM, "LclDRAM" },
	{ REMOTE_DRAM, "RmtDRAM" },
};

#define NR_LINE_COLUMNS (FIRST_COUNT + ARRAY_SIZE(line_counts))

static void add_line(struct report *r, size_t index, struct pt_rows *rows)
{
	const struct analysis *a = &r->analysis;
	const struct line *line = &a->lines[index];
	size_t nr_physical = line->placement.nr_physical_lines;
	struct pt_cell row[NR_LINE_COLUMNS] = {
		[INDEX] = pt_uint(index),
		[ADDRESS] = pt_hex(line->first.addr),
		[SHARING] = pt_text(sharing_name(line->verdict.sharing)),
		[LINES] = count_if_any(line->nr_lines > 1 ? line->nr_lines : 0),
		[RUN] = share_of_run(a, line),
		[SHARE] = percent_of(line->rank, counts_sum(&a->total, analysis_ranked_counts(a))),
		[THREADS] = pt_uint(line->verdict.nr_threads),
		[CPUS] = count_if_any(line->placement.nr_cpus),
		[NODE] = text_if_any(line->placement.memory_nodes),
		[PHYSICAL_LINES] = count_if_any(nr_physical),
	};
	struct description d;

	describe(r, line, &d);
	row[SYMBOL] = pt_text(d.symbol ?: d.type);
	row[ALLOCATION] = pt_text(d.allocation);
	if (a->reader->timer)
		row[SHARE] = pt_null();
	for (size_t i = 0; i < ARRAY_SIZE(line_counts); i++)
		row[FIRST_COUNT + i] = count_if_any(line->counts.of[line_counts[i].count]);
	/* A timer never knows the level. */
	for (size_t i = 0; i < ARRAY_SIZE(line_counts) && a->reader->timer; i++)
		if (line_counts[i].count == STORE_UNKNOWN)
			row[FIRST_COUNT + i] = pt_null();
	pt_rows_add(rows, row);
	description_free(&d);
}

void print_line_table(struct report *r, const size_t *order, FILE *out)
{
	struct pt_column columns[NR_LINE_COLUMNS] = {
		[INDEX] = { .heading = "Line" },
		[ADDRESS] = { .heading = "Address" },
		[SHARING] = { .heading = "Sharing" },
		[SYMBOL] = { .heading = "Data" },
		[ALLOCATION] = { .heading = "Allocated at" },
		[LINES] = { .heading = "Lines" },
		[RUN] = { .heading = "Time%", .decimals = 1 },
		[SHARE] = { .heading = "%", .decimals = 1 },
		[THREADS] = { .heading = "Threads" },
		[CPUS] = { .heading = "CPUs" },
		[NODE] = { .heading = "Node" },
		[PHYSICAL_LINES] = { .heading = "PAs" },
	};
	struct pt_rows rows;

	for (size_t i = 0; i < ARRAY_SIZE(line_counts); i++)
		columns[FIRST_COUNT + i].heading = line_counts[i].heading;
	pt_rows_init(&rows, out, PT_FORMAT_TEXT, columns, NR_LINE_COLUMNS);
	for (size_t i = 0; i < r->analysis.nr_lines; i++)
		add_line(r, order ? order[i] : i, &rows);
	pt_rows_finish(&rows);
}

void print_text(struct report *r, FILE *out)
{
	static const char *const rankings[] = {
		[RANK_HITM] = "HITM loads",
		[RANK_LOCAL_HITM] = "local HITM loads",
		[RANK_REMOTE_HITM] = "remote HITM loads",
		[RANK_PEER] = "peer snoops",
		[RANK_SAMPLES] = "samples",
	};
	const struct analysis *a = &r->analysis;

	print_summary(r, out);
	fputc('\n', out);
	if (a->doubt)
		say(out, "Sharing is unknown: %s.", doubt_reason(a, a->doubt));
	if (a->nr_lines || !a->doubt)
		fprintf(out, "%s, by %s: %zu\n",
			a->on_shared_lines.of[SAMPLES] || !a->nr_lines ?
				"Shared lines" :
				"Lines that several threads use",
			a->by_cycles ? "latency" : rankings[a->options.ranking], a->nr_lines);
	if (r->stats_only || !a->nr_lines)
		return;
	fputc('\n', out);
	print_line_table(r, NULL, out);
	for (size_t i = 0; i < a->nr_lines && !ferror(out); i++) {
		fputc('\n', out);
		print_line(r, i, out);
	}
}
