// SPDX-License-Identifier: GPL-2.0-only
/* What perf stat -j prints. */
#include "reader.h"

static double figure_of(const struct fields *fields, const char *key, double otherwise)
{
	struct number number;

	return parse_number(json_member(fields, key) ?: "", &number) ? number.real : otherwise;
}

static void read_scope(struct saved_file *file, struct saved_row *row)
{
	static const char keys[][8] = { "core",	  "cache", "cluster", "die",
					"socket", "node",  "thread" };
	const struct fields *fields = &file->fields;
	double cpu = figure_of(fields, "cpu", -1);
	double nr_cpus = figure_of(fields, "aggregate-number", figure_of(fields, "counters", 0));
	char label[sizeof("CPU") + 8];

	row->nr_cpus = nr_cpus > 0 && nr_cpus <= PT_MAX_CPUS ? (int)nr_cpus : 0;
	if (cpu >= 0 && cpu < PT_MAX_CPUS) {
		snprintf(label, sizeof(label), "CPU%d", (int)cpu);
		set_scope(file, label, row);
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_member(fields, keys[i]))
			set_scope(file, json_member(fields, keys[i]), row);
}

/* Under --metric-only, each label is a key. */
static int hold_shares(struct saved_file *file, struct saved_row *row)
{
	const struct fields *fields = &file->fields;

	if (file->nr_held)
		return LINE_AGAIN;
	for (int i = 0; i < fields->nr; i++) {
		row->ratio.label = NULL;
		set_ratio(row, fields->texts[i], fields->keys[i]);
		row->block = file->block;
		if (row->ratio.label && is_share(row->ratio.label) && !hold_row(file, row))
			return -ENOMEM;
	}
	file->releasing = file->nr_held > 0;
	return file->nr_held || !fields->nr ? LINE_TAKEN : LINE_FOREIGN;
}

int read_perf_json(struct saved_file *file, struct saved_row *row)
{
	const struct fields *fields = &file->fields;
	const char *value = json_member(fields, "counter-value");
	const char *cgroup = json_member(fields, "cgroup");
	const char *heading = json_member(fields, "metricgroup");
	uint64_t running = nearest_whole(figure_of(fields, "event-runtime", 0));
	double percent = figure_of(fields, "pcnt-running", 100);

	*row = empty_row;
	row->name = value ? json_member(fields, "event") : NULL;
	row->unit = json_member(fields, "unit") ?: "";
	row->cgroup = cgroup && *cgroup ? cgroup : NULL;
	row->region = json_member(fields, "region");
	row->time = figure_of(fields, "interval", NAN);
	row->spread = figure_of(fields, "variance", NAN);
	row->ratio.label = heading;
	read_scope(file, row);
	set_ratio(row, json_member(fields, "metric-value"), json_member(fields, "metric-unit"));
	if (row->name)
		return parse_perf_count(row, value, running, percent);
	if (running)
		set_perf_count(row, NULL, &(struct number){ 0 }, running, percent);
	return heading || json_member(fields, "metric-value") ? LINE_ROW : hold_shares(file, row);
}
