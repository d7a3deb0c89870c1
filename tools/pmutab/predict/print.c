// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "bottleneck.h"
#include "confirm.h"
#include "print.h"

enum column {
	KIND,
	REGION,
	NAME,
	CPU,
	LLVM,
	ITERATIONS,
	INSTRUCTIONS,
	CYCLES,
	UOPS,
	IPC,
	RTHROUGHPUT,
	CYCLES_PER_ITERATION,
	MEASURED,
	STATE,
	REASON,
	BOTTLENECK,
	AVERAGE,
	PEAK,
	SIZE,
	PERCENT,
	CAUSE,
	EVENTS,
	SPECIFIC,
	COMMAND,
	ITERATION,
	TIMELINE,
	INSTRUCTION,
	MEASURED_LOW,
	MEASURED_HIGH,
	FUNCTION,
	OBJECT,
	SOURCE,
	SAMPLES,
	SHARE,
	LOW,
	HIGH,
	HOTTEST,
	HOTTEST_SHARE,
	ASSEMBLY,
	NR_COLUMNS
};

static const struct pt_column all_columns[NR_COLUMNS] = {
	[KIND] = { "kind" },
	[REGION] = { "region" },
	[NAME] = { "name" },
	[CPU] = { "cpu" },
	[LLVM] = { "llvm" },
	[ITERATIONS] = { "iterations" },
	[INSTRUCTIONS] = { "instructions", "instructions" },
	[CYCLES] = { "cycles", "cycles" },
	[UOPS] = { "uops", "uops" },
	[IPC] = { "ipc", "IPC", 2 },
	[RTHROUGHPUT] = { "rthroughput", "rthroughput", 1 },
	[CYCLES_PER_ITERATION] = { "cycles_per_iteration", "cycles/iteration", 2 },
	[MEASURED] = { "measured_cycles_per_iteration", "measured", 2 },
	[STATE] = { "state", "state" },
	[REASON] = { "reason" },
	[BOTTLENECK] = { "bottleneck" },
	[AVERAGE] = { "average", "average" },
	[PEAK] = { "peak", "peak" },
	[SIZE] = { "size", "size" },
	[PERCENT] = { "percent", "%", 1 },
	[CAUSE] = { "cause", "waits for" },
	[EVENTS] = { "events" },
	[SPECIFIC] = { "specific" },
	[COMMAND] = { "command", "to confirm" },
	[ITERATION] = { "iteration", "iteration" },
	[TIMELINE] = { "timeline", "timeline" },
	[INSTRUCTION] = { "instruction", "instruction" },
	[MEASURED_LOW] = { "measured_low", "low", 2 },
	[MEASURED_HIGH] = { "measured_high", "high", 2 },
	[FUNCTION] = { "function" },
	[OBJECT] = { "object" },
	[SOURCE] = { "source" },
	[SAMPLES] = { "samples" },
	[SHARE] = { "share" },
	[LOW] = { "low" },
	[HIGH] = { "high" },
	[HOTTEST] = { "hottest" },
	[HOTTEST_SHARE] = { "hottest_share" },
	[ASSEMBLY] = { "assembly" },
};

struct printer {
	const struct prediction *prediction;
	const struct region *region;
	int index;
	bool text;
	struct pt_column columns[NR_COLUMNS];
	struct pt_rows rows;
	bool table_started;
	bool failed;
};

/* Text has sentences between its tables. The other formats have the same in their rows. */
static void say(struct printer *printer, const char *lead, const char *text)
{
	struct pt_strbuf line = { 0 };

	if (!printer->text)
		return;
	pt_rows_flush(&printer->rows);
	pt_buf_puts(&line, lead);
	pt_escape_terminal(&line, text);
	fprintf(printer->rows.stream, "%s\n", pt_buf_str(&line));
	printer->failed |= line.failed;
	pt_buf_free(&line);
}

/* In text, each kind of row is a table of its own, and @heading stands above its names. */
static void start_table(struct printer *printer, const char *heading)
{
	if (printer->text)
		pt_rows_flush(&printer->rows);
	printer->columns[NAME].heading = heading;
	printer->table_started = false;
}

static void add_row(struct printer *printer, const char *kind, struct pt_cell *cells)
{
	if (!printer->table_started)
		say(printer, "", "");
	printer->table_started = true;
	cells[KIND] = pt_text(kind);
	cells[REGION] = pt_int(printer->index);
	pt_rows_add(&printer->rows, cells);
}

static void release(struct printer *printer, struct pt_strbuf *buf)
{
	printer->failed |= buf->failed;
	pt_buf_free(buf);
}

static double per_cycle(const struct region *region, double amount)
{
	return amount / (double)region->cycles;
}

static void add_samples(struct printer *printer, struct pt_cell *cells, struct pt_strbuf *assembly)
{
	const struct hot_loop *loop = &printer->prediction->loops[printer->index];
	struct pt_strbuf sentence = { 0 };

	for (int i = 0; i < printer->region->nr_instructions; i++)
		pt_buf_printf(assembly, "%s%s", i ? ";" : "",
			      printer->region->instructions[i].text);
	cells[ASSEMBLY] = pt_list(pt_buf_str(assembly));
	cells[FUNCTION] = pt_text(loop->function);
	cells[OBJECT] = pt_text(loop->object);
	cells[SOURCE] = pt_text(loop->source);
	cells[SAMPLES] = pt_uint(loop->samples);
	cells[SHARE] = pt_real(loop->share);
	cells[LOW] = pt_real(loop->low);
	cells[HIGH] = pt_real(loop->high);
	cells[HOTTEST] = pt_text(loop->hottest);
	cells[HOTTEST_SHARE] = pt_real(loop->hottest_share);

	pt_buf_printf(&sentence, "It has %.1f%% of the samples (%.1f to %.1f)", loop->share,
		      loop->low, loop->high);
	if (loop->hottest)
		pt_buf_printf(&sentence, ", and %.0f%% of those are owed to '%s'%s%s",
			      loop->hottest_share, loop->hottest, loop->source ? " at " : "",
			      loop->source ?: "");
	pt_buf_putc(&sentence, '.');
	say(printer, "", pt_buf_str(&sentence));
	release(printer, &sentence);
}

static void print_summary(struct printer *printer)
{
	const struct prediction *prediction = printer->prediction;
	const struct region *region = printer->region;
	struct pt_strbuf sentence = { 0 }, assembly = { 0 };
	struct pt_cell cells[NR_COLUMNS] = {
		[NAME] = pt_text(region->name[0] ? region->name : NULL),
		[CPU] = pt_text(prediction->cpu),
		[LLVM] = pt_text(prediction->llvm),
		[ITERATIONS] = pt_uint(region->iterations),
		[INSTRUCTIONS] = pt_uint(region->executed),
		[CYCLES] = pt_uint(region->cycles),
		[UOPS] = pt_uint(region->uops),
		[IPC] = pt_real(per_cycle(region, (double)region->executed)),
		[RTHROUGHPUT] = pt_real(region->rthroughput),
		[CYCLES_PER_ITERATION] =
			pt_real((double)region->cycles / (double)region->iterations),
		[MEASURED] = pt_null(),
		[STATE] = pt_null(),
		[REASON] = pt_null(),
	};
	char title[64];

	if (prediction->measurements) {
		const struct measurement *measurement = &prediction->measurements[printer->index];

		cells[MEASURED] = pt_real(measurement->cycles);
		cells[MEASURED_LOW] = pt_real(isnan(measurement->cycles) ? NAN : measurement->low);
		cells[MEASURED_HIGH] =
			pt_real(isnan(measurement->cycles) ? NAN : measurement->high);
		cells[STATE] = pt_text(pmutab_state_name(measurement->state));
		cells[REASON] = pt_text(measurement->reason[0] ? measurement->reason : NULL);
	}
	bottleneck_describe(region, &sentence);
	cells[BOTTLENECK] = pt_text(pt_buf_str(&sentence));

	snprintf(title, sizeof(title), "\nRegion %d%s", printer->index,
		 region->name[0] ? ": " : "");
	say(printer, title, region->name);
	if (prediction->loops)
		add_samples(printer, cells, &assembly);
	say(printer, "", cells[BOTTLENECK].text);
	start_table(printer, NULL);
	add_row(printer, "region", cells);
	if (cells[REASON].type == PT_CELL_TEXT)
		say(printer, "Measurement: ", cells[REASON].text);
	release(printer, &sentence);
	release(printer, &assembly);
}

static void print_stall(struct printer *printer, const struct stall *stall)
{
	const char *model = printer->prediction->model;
	struct pt_strbuf events = { 0 }, command = { 0 };
	bool specific = confirm_events(model, stall->name, ';', &events);
	struct pt_cell cells[NR_COLUMNS] = {
		[NAME] = pt_text(stall->name),
		[CYCLES] = pt_uint(stall->cycles),
		[PERCENT] = pt_real(100 * per_cycle(printer->region, (double)stall->cycles)),
		[CAUSE] = pt_text(stall_cause(stall->name)),
		[SPECIFIC] = pt_null(),
		[COMMAND] = pt_null(),
	};

	if (specific || confirm_events(model, "*", ';', &events)) {
		pt_buf_puts(&command, "pmutab stat -e cycles,");
		confirm_events(model, specific ? stall->name : "*", ',', &command);
		pt_buf_puts(&command, " PROGRAM");
		if (printer->text && !specific)
			pt_buf_puts(&command, "  # counts other stalls too");
		cells[SPECIFIC] = pt_bool(specific);
		cells[COMMAND] = pt_text(pt_buf_str(&command));
	}
	cells[EVENTS] = pt_list(pt_buf_str(&events));
	add_row(printer, "stall", cells);
	release(printer, &events);
	release(printer, &command);
}

static void print_queue(struct printer *printer, const struct queue *queue)
{
	struct pt_cell cells[NR_COLUMNS] = {
		[NAME] = pt_text(queue->name),
		[AVERAGE] = pt_uint(queue->average),
		[PEAK] = pt_uint(queue->peak),
		[SIZE] = pt_uint(queue->size),
	};

	add_row(printer, "queue", cells);
}

static void print_pressure(struct printer *printer, const struct resource *resource)
{
	const struct region *region = printer->region;
	double busy = resource->cycles * (double)region->iterations;
	struct pt_cell cells[NR_COLUMNS] = {
		[CYCLES_PER_ITERATION] = pt_real(resource->cycles),
		[PERCENT] = pt_real(100 * per_cycle(region, busy)),
	};
	char name[128];

	snprintf(name, sizeof(name), "%s.%d", resource->name, resource->unit);
	cells[NAME] = pt_text(resource->unit < 0 ? resource->name : name);
	add_row(printer, "pressure", cells);
}

static void print_trace(struct printer *printer, const struct trace *trace)
{
	struct pt_cell cells[NR_COLUMNS] = {
		[ITERATION] = pt_uint(trace->iteration),
		[TIMELINE] = pt_text(trace->cycles),
		[INSTRUCTION] = pt_text(printer->region->instructions[trace->instruction].text),
	};

	add_row(printer, "timeline", cells);
}

/* Text leaves out the stalls that never happen and the resources that stay idle. */
static void print_region(struct printer *printer)
{
	const struct region *region = printer->region;

	print_summary(printer);
	start_table(printer, "stall");
	for (int i = 0; i < region->nr_stalls; i++)
		if (region->stalls[i].cycles || !printer->text)
			print_stall(printer, &region->stalls[i]);
	start_table(printer, "queue");
	for (int i = 0; i < region->nr_queues; i++)
		if (region->queues[i].peak || !printer->text)
			print_queue(printer, &region->queues[i]);
	start_table(printer, "resource");
	for (int i = 0; i < region->nr_resources; i++)
		if (region->resources[i].cycles > 0 || !printer->text)
			print_pressure(printer, &region->resources[i]);
	start_table(printer, NULL);
	for (int i = 0; i < region->nr_traces; i++)
		print_trace(printer, &region->traces[i]);
	if (region->nr_traces)
		say(printer, "",
		    "D dispatched, = waiting, e executing, E done, - waiting to retire, R retired");
	else if (printer->prediction->timeline)
		say(printer, "\n", "No timeline: the first instruction outlasts it.");
}

int prediction_print(const struct prediction *prediction, FILE *stream, enum pt_format format)
{
	struct printer printer = { .prediction = prediction, .text = format == PT_FORMAT_TEXT };
	struct pt_strbuf title = { 0 };
	int err;

	memcpy(printer.columns, all_columns, sizeof(all_columns));
	pt_rows_init(&printer.rows, stream, format, printer.columns, NR_COLUMNS);
	pt_buf_printf(&title, "%s, as LLVM %s models it, over %" PRIu64 " iterations",
		      prediction->cpu, prediction->llvm, prediction->report.regions[0].iterations);
	say(&printer, "CPU ", pt_buf_str(&title));
	release(&printer, &title);
	for (; printer.index < prediction->report.nr_regions; printer.index++) {
		printer.region = &prediction->report.regions[printer.index];
		print_region(&printer);
	}
	err = pt_rows_finish(&printer.rows);
	return printer.failed ? pt_nomem() : err;
}
