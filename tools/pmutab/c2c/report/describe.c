// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "c2c/report/report.h"

const char *sharing_name(const struct line *line)
{
	static const char *const names[] = {
		[SHARING_FALSE] = "false",
		[SHARING_TRUE] = "true",
		[SHARING_MIXED] = "mixed",
	};

	return names[line->verdict.sharing];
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

	add_observation(r, line, &text);
	pt_buf_printf(&text, "; %zu threads", verdict->nr_threads);
	if (nr_cpus)
		pt_buf_printf(&text, " on %zu CPU%s", nr_cpus, nr_cpus == 1 ? "" : "s");
	if (verdict->sharing == SHARING_FALSE)
		pt_buf_puts(&text, " use different bytes");
	else if (verdict->sharing == SHARING_TRUE)
		pt_buf_puts(&text, " use the same bytes");
	else
		pt_buf_printf(&text, " use different bytes in %" PRIu64 "%% of their conflicts",
			      100 * verdict->false_weight /
				      (verdict->false_weight + verdict->true_weight));
	if (verdict->writes_inferred)
		pt_buf_puts(&text, "; no write was sampled, so the written bytes are inferred");
	return finish(&text);
}

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* The length of the array's name, if the path's character at @at is part of an index. */
static int indexed_array(const struct data_name *name, size_t at)
{
	size_t variable = strlen(name->variable);

	while (at > variable && strchr("0123456789-,", name->member[at - 1]))
		at--;
	return at > variable && name->member[at - 1] == '[' ? (int)at - 1 : 0;
}

/* The length of the path up to the end of the part that has the character at @at. */
static int through_part(const struct data_name *name, size_t at)
{
	at = MAX(at, strlen(name->variable));
	return (int)(at + strcspn(name->member + at, ".[+"));
}

static char *fix_for_array(const struct data_name *a, const struct data_name *b, uint32_t line_size)
{
	int array = indexed_array(a, common_length(a->member, b->member));

	if (!array)
		return NULL;
	return format("give each element of %.*s its own line: pad or align it to %u bytes", array,
		      a->member, line_size);
}

/* What must move is where the two paths part, and not some member deep inside it. */
static char *fix_for_pair(const struct data_name *a, const struct data_name *b, uint32_t line_size)
{
	size_t common = common_length(a->member, b->member);
	int a_length = through_part(a, common), b_length = through_part(b, common);

	/* Both lie in something whose members are unknown. */
	if ((size_t)MAX(a_length, b_length) <= common)
		return NULL;
	return format("move %.*s away from %.*s: declare it alignas(%u)", b_length, b->member,
		      a_length, a->member, line_size);
}

static char *describe_fix(const struct line *line, const struct description *d, uint32_t line_size)
{
	const uint32_t *apart = line->verdict.apart;
	const struct data_name *first = &d->at[apart[0]], *second = &d->at[apart[1]];
	bool named = first->member && second->member;
	char *fix;

	if (line->verdict.sharing == SHARING_TRUE)
		return NULL;
	fix = named ? fix_for_array(first, second, line_size) : NULL;
	if (!fix && line->verdict.nr_owners > 2)
		fix = format("give each thread's data its own line: pad or align it to %u bytes",
			     line_size);
	if (!fix && named)
		fix = fix_for_pair(first, second, line_size);
	if (fix)
		return fix;
	return format(
		"move the data at offsets %u and %u to separate lines: pad or align it to %u bytes",
		apart[0], apart[1], line_size);
}

void describe(struct report *r, const struct line *line, struct description *d)
{
	const struct origin *first = &line->accesses->first;
	struct image *image = tasks_image(&r->analysis.tasks, first->pid, first->addr, first->time);
	const struct mapping *map = image_mapping(image, first->addr, first->time);
	struct pt_strbuf symbol = {};
	const char *previous = "";

	*d = (struct description){ .memory = map ? map->name : NULL };
	for (size_t i = 0; i < line->nr_accesses; i++) {
		const struct access *access = &line->accesses[i];
		struct data_name *name = &d->at[access->key.offset];

		if (i && access->key.offset == access[-1].key.offset)
			continue;
		*name = name_data(&r->namer, access->first.pid, access->first.addr,
				  access->first.time);
		if (name->variable && strcmp(name->variable, previous) != 0) {
			pt_buf_printf(&symbol, "%s%s", *previous ? ", " : "", name->variable);
			previous = name->variable;
		}
	}
	d->symbol = *previous ? finish(&symbol) : NULL;
	d->evidence = describe_evidence(r, line);
	d->fix = describe_fix(line, d, r->analysis.line_size);
}

void description_free(struct description *d)
{
	free(d->symbol);
	free(d->evidence);
	free(d->fix);
}

static struct pt_cell unless(bool varies, struct pt_cell cell)
{
	return varies ? pt_null() : cell;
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
		.source = unless(varies & BY_IP, pt_text(code.source)),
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
