// SPDX-License-Identifier: GPL-2.0-only
/* The report as CSV or JSON Lines. Scripts rely on these names. */
#include <stdlib.h>

#include "c2c/report/report.h"

enum column {
	KIND,
	LINE,
	ADDRESS,
	SHARING,
	SYMBOL,
	EVIDENCE,
	FIX,
	OFFSET,
	MEMBER,
	PID,
	TID,
	THREAD,
	IP,
	FUNCTION,
	OBJECT,
	SOURCE,
	FRAMES,
	PERCENT,
	THREADS,
	CPUS,
	CPU_LIST,
	NODES,
	MEMORY_NODES,
	PHYSICAL_LINES,
	METHOD,
	LINE_SIZE,
	LOST,
	DROPPED,
	TRUNCATED,
	LATENCY,
	COUNTED = LATENCY + NR_LATENCIES,
	STATE = COUNTED + NR_COUNTS,
	REASON,
	CONCURRENT,
	SHARE,
	LINES,
	TYPE,
	ALLOCATION,
	SIZE,
	TYPE_OFFSET,
	TYPE_SIZE,
	WRITERS,
	READERS,
	NR_COLUMNS
};

static const struct pt_column columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[LINE] = { "line" },
	[ADDRESS] = { "address" },
	[SHARING] = { "sharing" },
	[SYMBOL] = { "symbol" },
	[EVIDENCE] = { "evidence" },
	[FIX] = { "fix" },
	[OFFSET] = { "offset" },
	[MEMBER] = { "member" },
	[PID] = { "pid" },
	[TID] = { "tid" },
	[THREAD] = { "thread" },
	[IP] = { "ip" },
	[FUNCTION] = { "function" },
	[OBJECT] = { "object" },
	[SOURCE] = { "source" },
	[FRAMES] = { "frames" },
	[PERCENT] = { "percent" },
	[THREADS] = { "threads" },
	[CPUS] = { "cpus" },
	[CPU_LIST] = { "cpu_list" },
	[NODES] = { "nodes" },
	[MEMORY_NODES] = { "memory_nodes" },
	[PHYSICAL_LINES] = { "physical_lines" },
	[METHOD] = { "method" },
	[LINE_SIZE] = { "line_size" },
	[LOST] = { "lost" },
	[DROPPED] = { "dropped" },
	[TRUNCATED] = { "truncated" },
	[LATENCY + LATENCY_REMOTE_HITM] = { "remote_hitm_cycles" },
	[LATENCY + LATENCY_LOCAL_HITM] = { "local_hitm_cycles" },
	[LATENCY + LATENCY_REMOTE_PEER] = { "remote_peer_cycles" },
	[LATENCY + LATENCY_LOCAL_PEER] = { "local_peer_cycles" },
	[LATENCY + LATENCY_OTHER_LOAD] = { "load_cycles" },
	[COUNTED + SAMPLES] = { "samples" },
	[COUNTED + LOCKED] = { "locked" },
	[COUNTED + BLOCKED_BY_DATA] = { "blocked_by_data" },
	[COUNTED + BLOCKED_BY_ADDRESS] = { "blocked_by_address" },
	[COUNTED + NOT_MEMORY] = { "not_memory" },
	[COUNTED + LOADS] = { "loads" },
	[COUNTED + LOAD_NO_ADDRESS] = { "load_no_address" },
	[COUNTED + LOAD_UNCACHED] = { "load_uncached" },
	[COUNTED + LOAD_IO] = { "load_io" },
	[COUNTED + LOAD_MISS] = { "load_miss" },
	[COUNTED + LOAD_FILL_BUFFER] = { "load_fill_buffer" },
	[COUNTED + LOAD_L1] = { "load_l1" },
	[COUNTED + LOAD_L2] = { "load_l2" },
	[COUNTED + LOAD_LLC] = { "load_llc" },
	[COUNTED + LOCAL_HITM] = { "local_hitm" },
	[COUNTED + REMOTE_HITM] = { "remote_hitm" },
	[COUNTED + LOCAL_PEER] = { "local_peer" },
	[COUNTED + REMOTE_PEER] = { "remote_peer" },
	[COUNTED + REMOTE_HIT] = { "remote_hit" },
	[COUNTED + LOCAL_DRAM] = { "local_dram" },
	[COUNTED + REMOTE_DRAM] = { "remote_dram" },
	[COUNTED + DRAM_SHARED] = { "dram_shared" },
	[COUNTED + DRAM_EXCLUSIVE] = { "dram_exclusive" },
	[COUNTED + STORES] = { "stores" },
	[COUNTED + STORE_NO_ADDRESS] = { "store_no_address" },
	[COUNTED + STORE_UNCACHED] = { "store_uncached" },
	[COUNTED + STORE_L1_HIT] = { "store_l1_hit" },
	[COUNTED + STORE_L1_MISS] = { "store_l1_miss" },
	[COUNTED + STORE_UNKNOWN] = { "store_unknown" },
	[STATE] = { "state" },
	[REASON] = { "reason" },
	[CONCURRENT] = { "concurrent" },
	[SHARE] = { "share" },
	[LINES] = { "lines" },
	[TYPE] = { "type" },
	[ALLOCATION] = { "allocation" },
	[SIZE] = { "size" },
	[TYPE_OFFSET] = { "type_offset" },
	[TYPE_SIZE] = { "type_size" },
	[WRITERS] = { "writers" },
	[READERS] = { "readers" },
};

struct printer {
	struct report *report;
	struct pt_rows rows;
	const struct line *line;
	struct description description;
};

static void set_counts(struct pt_cell *row, const struct counts *counts)
{
	for (int i = 0; i < NR_COUNTS; i++)
		row[COUNTED + i] = pt_uint(counts->of[i]);
}

static void set_placement(struct pt_cell *row, const struct placement *p)
{
	row[CPUS] = p->nr_cpus ? pt_uint(p->nr_cpus) : pt_null();
	row[CPU_LIST] = text_if_any(p->cpus);
	row[NODES] = text_if_any(p->cpu_nodes);
	row[MEMORY_NODES] = text_if_any(p->memory_nodes);
	row[PHYSICAL_LINES] = p->nr_physical_lines ? pt_uint(p->nr_physical_lines) : pt_null();
}

/* The verdict on the costliest line that padding would help, or else on any. */
static enum sharing sharing_of_whole(const struct analysis *a)
{
	enum sharing sharing = a->doubt ? SHARING_UNKNOWN : SHARING_NONE;

	for (size_t i = 0; i < a->nr_lines; i++) {
		if (a->lines[i].doubt)
			continue;
		sharing = a->lines[i].verdict.sharing;
		if (sharing != SHARING_TRUE)
			break;
	}
	return sharing;
}

static void add_summary(struct printer *p)
{
	const struct analysis *a = &p->report->analysis;
	struct pt_cell row[NR_COLUMNS] = {
		[KIND] = pt_text("summary"),
		[SHARING] = pt_text(sharing_name(sharing_of_whole(a))),
		[STATE] = pt_text(pmutab_state_name(a->doubt ? PMUTAB_UNDEFINED : PMUTAB_EXACT)),
		[REASON] = pt_text(doubt_reason(a, a->doubt)),
		[CONCURRENT] = pt_uint(a->concurrent),
		[METHOD] = pt_text(a->reader->timer ? "timer" : "hardware"),
		[LINE_SIZE] = pt_uint(a->line_size),
		[LOST] = pt_uint(a->tasks.lost),
		[DROPPED] = pt_uint(dropped_samples(a)),
		[TRUNCATED] = pt_bool(a->reader->truncated),
	};

	set_counts(row, &a->total);
	pt_rows_add(&p->rows, row);
}

static void add_about_line(struct printer *p, const char *kind, struct pt_cell *row)
{
	row[KIND] = pt_text(kind);
	row[LINE] = pt_uint(p->line - p->report->analysis.lines);
	row[ADDRESS] = pt_hex(p->line->first.addr);
	pt_rows_add(&p->rows, row);
}

static void add_chain(struct printer *p, const struct access *access, const struct chain *chain,
		      const struct access_cells *cells)
{
	char *frames = describe_chain(p->report, access, chain, ";");
	struct pt_cell row[NR_COLUMNS] = {
		[OFFSET] = pt_uint(access->key.offset),
		[PID] = cells->pid,
		[TID] = cells->tid,
		[IP] = cells->ip,
		[FRAMES] = pt_list(frames),
		[PERCENT] = percent_of(chain->samples, access->counts.of[SAMPLES]),
		[COUNTED + SAMPLES] = pt_uint(chain->samples),
	};

	add_about_line(p, "chain", row);
	free(frames);
}

static void add_access(struct printer *p, const struct access *access)
{
	uint32_t ranked = analysis_ranked_counts(&p->report->analysis);
	struct access_cells cells = describe_access(p->report, access);
	struct pt_cell row[NR_COLUMNS] = {
		[OFFSET] = pt_uint(access->key.offset),
		[MEMBER] = pt_text(member_of(p->line, access)),
		[TYPE] = pt_text(access->name->type),
		[ALLOCATION] = pt_text(access->name->site),
		[SIZE] = access->name->size ? pt_uint(access->name->size) : pt_null(),
		[PID] = cells.pid,
		[TID] = cells.tid,
		[THREAD] = cells.thread,
		[IP] = cells.ip,
		[FUNCTION] = cells.function,
		[OBJECT] = cells.object,
		[SOURCE] = cells.source,
		[PERCENT] = percent_of(counts_sum(&access->counts, ranked),
				       counts_sum(&p->line->counts, ranked)),
	};

	memcpy(&row[LATENCY], cells.latency, sizeof(cells.latency));
	set_counts(row, &access->counts);
	set_placement(row, &access->placement);
	add_about_line(p, "access", row);
	for (size_t i = 0; i < access->nr_chains; i++)
		add_chain(p, access, &access->chains[i], &cells);
}

static void add_layout(struct printer *p)
{
	struct struct_layout layout = lay_out_struct(p->line);
	int64_t start = p->line->nr_lines > 1 ? 0 : (int64_t)(layout.start - p->line->first.addr);
	struct layout_member *member;

	pt_for_each(member, layout.members, layout.count) {
		struct pt_cell row[NR_COLUMNS] = {
			[TYPE] = pt_text(layout.type),
			[TYPE_SIZE] = pt_uint(layout.size),
			[MEMBER] = pt_text(member->name),
			[OFFSET] = pt_int((int64_t)(start + member->offset)),
			[TYPE_OFFSET] = pt_uint(member->offset),
			[SIZE] = pt_uint(member->size),
			[WRITERS] = pt_list(pt_buf_str(&member->writers)),
			[READERS] = pt_list(pt_buf_str(&member->readers)),
			[COUNTED + SAMPLES] = pt_uint(member->samples),
		};

		add_about_line(p, "member", row);
	}
	layout_free(&layout);
}

static void add_line(struct printer *p)
{
	const struct analysis *a = &p->report->analysis;
	const struct description *d = &p->description;
	const struct line *line = p->line;
	struct pt_cell row[NR_COLUMNS] = {
		[SHARING] = pt_text(sharing_name(line->verdict.sharing)),
		[TYPE] = pt_text(d->type),
		[ALLOCATION] = pt_text(d->allocation),
		[SHARE] = share_of_run(a, line),
		[LINES] = pt_uint(line->nr_lines),
		[REASON] = pt_text(doubt_reason(a, line->doubt)),
		[SYMBOL] = pt_text(d->symbol),
		[EVIDENCE] = pt_text(d->evidence),
		[FIX] = pt_text(d->fix),
		[PID] = pt_int((int32_t)line->first.pid),
		[OBJECT] = pt_text(d->memory),
		[PERCENT] =
			percent_of(line->rank, counts_sum(&a->total, analysis_ranked_counts(a))),
		[THREADS] = pt_uint(line->verdict.nr_threads),
	};

	set_counts(row, &line->counts);
	set_placement(row, &line->placement);
	add_about_line(p, "line", row);
	for (size_t i = 0; i < line->nr_accesses; i++)
		add_access(p, &line->accesses[i]);
	add_layout(p);
}

int print_rows(struct report *r, enum pt_format format, FILE *out)
{
	struct printer p = { .report = r };

	pt_rows_init(&p.rows, out, format, columns, NR_COLUMNS);
	add_summary(&p);
	for (size_t i = 0; i < r->analysis.nr_lines && !r->stats_only; i++) {
		p.line = &r->analysis.lines[i];
		describe(r, p.line, &p.description);
		add_line(&p);
		description_free(&p.description);
	}
	return pt_rows_finish(&p.rows);
}
