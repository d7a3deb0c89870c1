// SPDX-License-Identifier: GPL-2.0-only
/* Reads llvm-mca's text report. Its JSON lacks the queues, the dependencies and the encodings. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "report.h"

/* More than the largest source holds. */
#define MAX_INSTRUCTIONS (1 << 24)

struct parser {
	struct report *report;
	struct region *region;
	int (*read_line)(struct parser *parser, char *line);
	const char *name; /* of the region that starts next */
	bool in_legend;
	bool *critical; /* by instruction: the chain is listed before the instructions are */
	int nr_critical;
	int chain_start, chain_last; /* instructions, or -1 */
};

static char *after(char *line, const char *prefix)
{
	return pt_starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

/* Tabs and runs of spaces become one space, and none is left at either end. */
static char *squeeze(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++)
		if (!isblank((unsigned char)*in))
			*out++ = *in;
		else if (out > text && in[1] && !isblank((unsigned char)in[1]))
			*out++ = ' ';
	*out = '\0';
	return text;
}

static bool read_count(char **cursor, uint64_t *count)
{
	*cursor += strspn(*cursor, " ");
	if (!isdigit((unsigned char)**cursor))
		return false;
	*count = strtoull(*cursor, cursor, 10);
	return true;
}

static double read_number(char *text)
{
	double number = strtod(text, NULL);

	return isfinite(number) && number > 0 ? number : 0;
}

static int read_summary(struct parser *parser, char *line)
{
	struct region *region = parser->region;
	const struct {
		const char *label;
		uint64_t *count;
		double *number;
	} fields[] = {
		{ "Iterations:", &region->iterations, NULL },
		{ "Instructions:", &region->executed, NULL },
		{ "Total Cycles:", &region->cycles, NULL },
		{ "Total uOps:", &region->uops, NULL },
		{ "Dispatch Width:", &region->dispatch_width, NULL },
		{ "Block RThroughput:", NULL, &region->rthroughput },
		{ "  Resource Pressure", NULL, &region->resource_wait },
		{ "  - Register Dependencies", NULL, &region->register_wait },
		{ "  - Memory Dependencies", NULL, &region->memory_wait },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		char *value = after(line, fields[i].label);

		if (value && fields[i].number)
			*fields[i].number = read_number(value + strspn(value, " ["));
		else if (value && !read_count(&value, fields[i].count))
			return -EBADMSG;
	}
	return 0;
}

/*
 * " +----< 1.    imulq %rax, %rax" starts the chain, and each link is like
 * " +----> 1.    imulq %rax, %rax    ## REGISTER dependency:  %rax"
 */
static int read_critical(struct parser *parser, char *line)
{
	char *start = after(line, " +----< "), *cursor = start ?: after(line, " +----> ");
	uint64_t index;
	bool closed;

	if (!cursor || (!start && !strstr(line, " dependency")))
		return 0;
	if (!read_count(&cursor, &index) || index >= MAX_INSTRUCTIONS)
		return -EBADMSG;
	if (start) {
		parser->chain_start = (int)index;
		return 0;
	}
	while (parser->nr_critical <= (int)index)
		if (!pt_append(&parser->critical, &parser->nr_critical))
			return -ENOMEM;
	parser->critical[index] = true;
	/* A chain that comes round is shown for one more link. */
	closed = parser->chain_start == (int)index || parser->chain_start == parser->chain_last;
	parser->region->chain_end = closed ? -1 : (int)index;
	parser->chain_last = (int)index;
	return 0;
}

/* " 1      3     1.00          4     48 0f af c0      imulq %rax, %rax" */
static int read_instruction(struct parser *parser, char *line)
{
	struct region *region = parser->region;
	int index = region->nr_instructions;
	struct instruction *instruction;
	char *cursor = line;
	uint64_t uops, latency, size;

	if (line[0] == '[')
		return 0;
	if (!read_count(&cursor, &uops) || !read_count(&cursor, &latency))
		return -EBADMSG;
	instruction = pt_append(&region->instructions, &region->nr_instructions);
	if (!instruction)
		return -ENOMEM;
	instruction->latency = latency;
	instruction->critical = index < parser->nr_critical && parser->critical[index];

	/* Past the throughput, which may be a dash, and the flags. */
	cursor += strspn(cursor, " ");
	cursor += strcspn(cursor, " ");
	cursor += strspn(cursor, " *U");
	if (!read_count(&cursor, &size) || size > INSTRUCTION_BYTES)
		return -EBADMSG;
	for (; instruction->size < size; cursor += 2) {
		cursor += strspn(cursor, " ");
		if (strspn(cursor, "0123456789abcdef") != 2)
			return -EBADMSG;
		instruction->bytes[instruction->size++] = (uint8_t)strtoul(cursor, NULL, 16);
	}
	instruction->text = squeeze(cursor);
	return 0;
}

/* "SQ      - Store queue full:         371  (92.1%)" */
static int read_stall(struct parser *parser, char *line)
{
	char *colon = strchr(line, ':'), *cursor = colon ? colon + 1 : NULL;
	struct stall *stall = pt_append(&parser->region->stalls, &parser->region->nr_stalls);

	if (!stall)
		return -ENOMEM;
	if (!cursor || !read_count(&cursor, &stall->cycles))
		return -EBADMSG;
	stall->name = strsep(&line, " ");
	return 0;
}

/* "PdStore          22         23         24" */
static int read_queue(struct parser *parser, char *line)
{
	struct queue *queue;

	if (strchr(line, '[') || after(line, "No scheduler"))
		return 0;
	queue = pt_append(&parser->region->queues, &parser->region->nr_queues);
	if (!queue)
		return -ENOMEM;
	queue->name = strsep(&line, " ");
	if (!line || !read_count(&line, &queue->average) || !read_count(&line, &queue->peak) ||
	    !read_count(&line, &queue->size))
		return -EBADMSG;
	return 0;
}

/* "[16.1] - PdLoad" */
static int read_resource(struct parser *parser, char *line)
{
	struct resource *resource =
		pt_append(&parser->region->resources, &parser->region->nr_resources);
	char *name = strstr(line, " - "), *dot = strchr(line, '.');

	if (!resource)
		return -ENOMEM;
	if (!name)
		return -EBADMSG;
	resource->name = name + strlen(" - ");
	resource->unit = dot && dot < name ? (int)strtol(dot + 1, NULL, 10) : -1;
	return 0;
}

/* "2.00   2.00    -      -     4.00" */
static int read_pressure(struct parser *parser, char *line)
{
	if (line[0] == '[')
		return 0;
	for (int i = 0; i < parser->region->nr_resources; i++) {
		line += strspn(line, " ");
		if (!*line)
			return -EBADMSG;
		parser->region->resources[i].cycles = read_number(line);
		line += strcspn(line, " ");
	}
	return 0;
}

/* "[0,1]     D=eER..   movb %bpl, (%rcx)" */
static int read_trace(struct parser *parser, char *line)
{
	struct region *region = parser->region;
	char *cursor = after(line, "["), *end;
	uint64_t iteration, index;
	struct trace *trace;

	if (!cursor)
		return 0;
	if (!read_count(&cursor, &iteration) || *cursor++ != ',' || !read_count(&cursor, &index) ||
	    index >= (uint64_t)region->nr_instructions)
		return -EBADMSG;
	/* The first cycle is drawn as a dot if as nothing else, and the last is the retirement. */
	cursor += strspn(cursor, "] ");
	end = cursor + strspn(cursor, ". D=eE-");
	if (*end != 'R')
		return -EBADMSG;
	end[1] = '\0';
	trace = pt_append(&region->traces, &region->nr_traces);
	if (!trace)
		return -ENOMEM;
	*trace = (struct trace){ (size_t)iteration, (size_t)index, cursor };
	return 0;
}

static const struct section {
	const char *heading;
	int (*read_line)(struct parser *parser, char *line);
	bool has_legend; /* an empty line parts the legend from the rows */
} sections[] = {
	{ "Cycles with backend pressure", read_summary, false },
	{ "Critical sequence", read_critical, true },
	{ "Instruction Info:", read_instruction, true },
	{ "Dynamic Dispatch Stall Cycles:", read_stall, false },
	{ "Scheduler's queue usage:", read_queue, true },
	{ "Resources:", read_resource, false },
	{ "Resource pressure per iteration:", read_pressure, false },
	{ "Timeline view:", read_trace, true },
};

/* "[0] Code Region - name", which a file without markers does not get. */
static bool read_region_name(struct parser *parser, char *line)
{
	char *cursor = after(line, "[");
	uint64_t index;

	if (!cursor || !read_count(&cursor, &index))
		return false;
	cursor = after(cursor, "] Code Region");
	if (cursor)
		parser->name = squeeze(after(cursor, " - ") ?: cursor);
	return cursor;
}

static int start_region(struct parser *parser)
{
	parser->region = pt_append(&parser->report->regions, &parser->report->nr_regions);
	if (!parser->region)
		return -ENOMEM;
	parser->region->name = parser->name ?: "";
	parser->name = NULL;
	parser->read_line = read_summary;
	parser->nr_critical = 0;
	parser->region->chain_end = parser->chain_start = parser->chain_last = -1;
	return 0;
}

static int read_line(struct parser *parser, char *line)
{
	/* An empty line ends a section, but for the summary and the line after a legend. */
	if (!line[0]) {
		if (parser->read_line != read_summary && !parser->in_legend)
			parser->read_line = NULL;
		parser->in_legend = false;
		return 0;
	}
	if (read_region_name(parser, line))
		return 0;
	if (after(line, "Iterations:") && start_region(parser))
		return -ENOMEM;
	for (size_t i = 0; parser->region && i < ARRAY_SIZE(sections); i++) {
		if (after(line, sections[i].heading)) {
			parser->read_line = sections[i].read_line;
			parser->in_legend = sections[i].has_legend;
			return 0;
		}
	}
	return parser->read_line ? parser->read_line(parser, line) : 0;
}

static int check_regions(const struct report *report)
{
	if (!report->nr_regions)
		return pt_fail(-EBADMSG, "llvm-mca reported on no region: are they all empty?");
	for (int i = 0; i < report->nr_regions; i++) {
		const struct region *region = &report->regions[i];

		if (!region->iterations || !region->cycles || !region->dispatch_width ||
		    !region->nr_instructions || !region->nr_stalls ||
		    region->chain_end >= region->nr_instructions ||
		    region->executed / region->iterations != (uint64_t)region->nr_instructions)
			return pt_fail(-EBADMSG, "llvm-mca's report on region %d is incomplete", i);
	}
	return 0;
}

int report_parse(char *text, struct report *report)
{
	struct parser parser = { .report = report };
	size_t number = 0;
	int err = 0;

	*report = (struct report){};
	for (; text && !err; number++)
		err = read_line(&parser, strsep(&text, "\n"));
	free(parser.critical);
	if (err)
		return pt_fail(err, "cannot read line %zu of llvm-mca's report: %s", number,
			       strerror(-err));
	return check_regions(report);
}

void report_release(struct report *report)
{
	for (int i = 0; i < report->nr_regions; i++) {
		free(report->regions[i].instructions);
		free(report->regions[i].stalls);
		free(report->regions[i].queues);
		free(report->regions[i].resources);
		free(report->regions[i].traces);
	}
	free(report->regions);
	*report = (struct report){};
}
