// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/analysis/findings.h"
#include "c2c/report/report.h"

void report_conclude(struct report *r)
{
	data_namer_init(&r->data_namer, &r->namer);
	conclude(&r->analysis, &r->data_namer);
}

void report_free(struct report *r)
{
	data_namer_free(&r->data_namer);
	namer_free(&r->namer);
}

const char *sharing_name(enum sharing sharing)
{
	static const char *const names[] = {
		[SHARING_NONE] = "none",   [SHARING_FALSE] = "false",	  [SHARING_TRUE] = "true",
		[SHARING_MIXED] = "mixed", [SHARING_UNKNOWN] = "unknown",
	};

	return names[sharing];
}

const char *doubt_reason(const struct analysis *a, enum doubt doubt)
{
	switch (doubt) {
	case DOUBT_NO_CODE:
		return "over a quarter of the samples are in code with no file, such as a JIT compiler's, or with no table of its functions, so their accesses cannot be decoded";
	case DOUBT_FEW_ADDRESSES:
		return "too few samples have a data address; record for longer, or with a higher -F";
	case DOUBT_ONE_THREAD:
		return "only one thread was sampled";
	case DOUBT_ONE_CPU:
		return "the threads never ran at once, because all their samples are on one CPU";
	case DOUBT_NO_OVERLAP:
		if (!a->concurrent)
			return "the threads never ran at once; they took turns, or the machine was busy";
		return "too few samples show the threads at work at once; record for longer, or on an idle machine";
	case DOUBT_IN_TURN:
		return "the threads used the line only in turn, as when work moves between them";
	case DOUBT_ONE_WRITE:
		return "several threads use a line at which only one write was sampled; record for longer, or see --show-all";
	default:
		return NULL;
	}
}

struct pt_cell share_of_run(const struct analysis *a, const struct line *line)
{
	if (a->reader->timer)
		return percent_of(line->rank, a->total.of[SAMPLES]);
	return percent_of(line->cycles, a->cycles);
}

const char *member_of(const struct line *line, const struct access *access)
{
	return (line->nr_lines > 1 ? access->name->element_member : NULL) ?: access->name->member;
}

uint64_t dropped_samples(const struct analysis *a)
{
	return a->dropped[DROP_NO_CODE] + a->dropped[DROP_NO_ACCESS] + a->dropped[DROP_NO_ADDRESS];
}

static char *finish(struct pt_strbuf *text)
{
	pt_buf_str(text);
	return must(text->failed ? NULL : text->data);
}

static void add_observation(const struct report *r, const struct line *line, struct pt_strbuf *text)
{
	uint64_t hitms = counts_sum(&line->counts, HITMS), peers = counts_sum(&line->counts, PEERS);

	if (hitms)
		pt_buf_printf(text, "%" PRIu64 " HITM load%s", hitms, hitms == 1 ? "" : "s");
	else if (peers)
		pt_buf_printf(text, "%" PRIu64 " peer snoop%s", peers, peers == 1 ? "" : "s");
	else if (r->analysis.reader->timer)
		pt_buf_puts(text,
			    "weak: timer samples, which show accesses but no cache transfers");
	else
		pt_buf_puts(text,
			    "weak: no sample has a HITM or peer flag to show a cache transfer");
}

static char *describe_evidence(const struct report *r, const struct line *line)
{
	const struct verdict *verdict = &line->verdict;
	size_t nr_cpus = line->placement.nr_cpus;
	struct pt_strbuf text = {};

	if (line->doubt)
		return format("%s", doubt_reason(&r->analysis, line->doubt));
	add_observation(r, line, &text);
	pt_buf_printf(&text, "; %zu threads", verdict->nr_threads);
	if (nr_cpus && line->nr_lines == 1)
		pt_buf_printf(&text, " on %zu CPU%s", nr_cpus, nr_cpus == 1 ? "" : "s");
	if (verdict->sharing == SHARING_FALSE)
		pt_buf_puts(&text, " use different bytes");
	else if (verdict->sharing == SHARING_TRUE)
		pt_buf_puts(&text, " use the same bytes");
	else
		pt_buf_printf(&text, " use different bytes in %" PRIu64 "%% of their conflicts",
			      100 * verdict->false_weight /
				      (verdict->false_weight + verdict->true_weight));
	if (line->nr_lines > 1)
		pt_buf_printf(&text, ", over %s%" PRIu64 " lines",
			      r->analysis.minor_stride > 1 ? "about " : "", line->nr_lines);
	if (line->by_handovers)
		pt_buf_printf(&text, "; %" PRIu64 " pairs of samples show the lock changing hands",
			      line->overlap.handovers);
	else if (r->analysis.reader->timer)
		pt_buf_printf(&text, "; %" PRIu64 " pairs of samples show them there at once",
			      line->overlap.at[overlap_scale(&line->overlap)].together);
	if (verdict->writers_share)
		pt_buf_puts(
			&text,
			"; the writers also contend with each other, which padding will not cure");
	if (verdict->writes_inferred)
		pt_buf_puts(&text, "; no write was sampled, so the written bytes are inferred");
	return finish(&text);
}

/* Adds a name to a list, unless it is there already. */
static void add_name(struct pt_strbuf *list, const char *name)
{
	size_t length = name ? strlen(name) : 0;

	if (!length)
		return;
	for (const char *at = pt_buf_str(list); (at = strstr(at, name)); at++)
		if ((at == list->data || at[-1] == ' ') && (!at[length] || at[length] == ','))
			return;
	pt_buf_printf(list, "%s%s", list->len ? ", " : "", name);
}

static char *finish_if_any(struct pt_strbuf *text)
{
	if (text->len)
		return finish(text);
	pt_buf_free(text);
	return NULL;
}

static const char *type_of_access(const struct line *line, const struct data_name *name)
{
	const struct level *element = line->nr_lines > 1 ? element_of(name) : NULL;

	if (element && element->is_own)
		return type_name(name->object, (Dwarf_Die *)&element->type);
	return name->variable ? NULL : name->type;
}

void describe(struct report *r, const struct line *line, struct description *d)
{
	const struct origin *first = &busiest_access(line)->first;
	struct image *image = tasks_image(&r->analysis.tasks, first->pid, first->addr, first->time);
	const struct mapping *map = image_mapping(image, first->addr, first->time);
	struct pt_strbuf symbol = {}, type = {}, allocation = {};

	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct data_name *name = line->accesses[i].name;

		if (name->is_stray)
			continue;
		add_name(&symbol, name->variable);
		add_name(&type, type_of_access(line, name));
		add_name(&allocation, name->site);
	}
	*d = (struct description){
		.memory = map ? map->name : NULL,
		.symbol = finish_if_any(&symbol),
		.type = finish_if_any(&type),
		.allocation = finish_if_any(&allocation),
		.evidence = describe_evidence(r, line),
		.fix = describe_fix(line, r->analysis.line_size),
	};
}

void description_free(struct description *d)
{
	free(d->symbol);
	free(d->type);
	free(d->allocation);
	free(d->evidence);
	free(d->fix);
}

static struct pt_cell unless(bool varies, struct pt_cell cell)
{
	return varies ? pt_null() : cell;
}

/* For code in a library, such as a mutex's, this is the user's line that called it. */
static const char *own_source(struct report *r, const struct access *access, struct code_name code)
{
	const char *innermost = code.source;

	for (size_t i = 1; i < access->path_length && code.in_library; i++)
		code = name_code(&r->namer, access->first.pid, access->path[i] - 1,
				 access->first.time);
	return code.in_library ? innermost : code.source;
}

struct access_cells describe_access(struct report *r, const struct access *access)
{
	const struct origin *first = &access->first;
	struct code_name code = name_code(&r->namer, first->pid, first->ip, first->time);
	const char *thread = tasks_thread_name(&r->analysis.tasks, first->tid, first->time);
	unsigned int varies = access->varies;
	struct access_cells cells = {
		.pid = unless(varies & BY_PID, pt_int((int32_t)first->pid)),
		.tid = unless(varies & BY_TID, pt_int((int32_t)first->tid)),
		.thread = unless(varies & BY_TID, pt_text(thread)),
		.ip = unless(varies & BY_IP, pt_hex(first->ip)),
		.function = unless(varies & BY_IP, pt_text(code.function)),
		.source = unless(varies & BY_IP, pt_text(own_source(r, access, code))),
		.object = unless(varies & BY_OBJECT, pt_text(code.object)),
	};

	/* No load takes no time: a sum of zero means that latency was not recorded. */
	for (int i = 0; i < NR_LATENCIES; i++) {
		double cycles = (double)access->latency[i].cycles;

		cells.latency[i] =
			cycles ? pt_real(cycles / (double)access->latency[i].loads) : pt_null();
	}
	return cells;
}

char *describe_chain(struct report *r, const struct access *access, const struct chain *chain,
		     const char *separator)
{
	struct pt_strbuf text = {};

	for (size_t i = 0; i < chain->length; i++) {
		/* A return address may be the start of the next line, or of the next function. */
		struct code_name code = name_code(&r->namer, access->first.pid,
						  chain->ips[i] - (i > 0), access->first.time);

		pt_buf_puts(&text, i ? separator : "");
		if (code.function)
			pt_buf_puts(&text, code.function);
		else
			pt_buf_printf(&text, "%#" PRIx64, chain->ips[i]);
		if (code.source && i)
			pt_buf_printf(&text, " (%s)", code.source);
	}
	return finish(&text);
}
