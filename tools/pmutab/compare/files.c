// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/strbuf.h"
#include "common/cli.h"
#include "files.h"
#include "saved/saved.h"

/* The same count for another CPU, cgroup or region is another quantity. */
static const char *full_name(const struct saved_row *row, struct pt_strbuf *name)
{
	const char *const parts[] = { strcmp(row->scope, "all") ? row->scope : NULL, row->cgroup,
				      row->region };

	name->len = 0;
	pt_buf_puts(name, row->name);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i] && parts[i][0])
			pt_buf_printf(name, " [%s]", parts[i]);
	return pt_buf_str(name);
}

static int add_row(struct results *results, int index, const struct saved_row *row,
		   struct pt_strbuf *name)
{
	struct pmutab_value value = {
		.name = full_name(row, name),
		.unit = row->unit,
		.value = row->count.value,
		.state = row->count.state,
		.reason = row->count.reason,
	};

	return name->failed ? pt_nomem() : results_add(results, index, row->run, &value);
}

/* perf's text has the elapsed time under each run, and not as a count. */
static int add_elapsed(struct results *results, int index, const struct saved_row *row)
{
	struct pmutab_value value = { .name = "duration_time",
				      .unit = "ns",
				      .value = (double)row->elapsed };

	return results_add(results, index, 1 + row->block, &value);
}

/* Rows with no number are means, if numbered ones came first; or else runs that were appended. */
static int read_rows(struct saved_file *file, struct results *results, int index)
{
	struct pt_strbuf name = { 0 };
	bool numbered = false;
	struct saved_row row;
	int ret;

	while ((ret = saved_next(file, &row)) > 0) {
		numbered |= row.run > 0;
		if (!isnan(row.time) || (!row.run && (numbered || !isnan(row.spread))))
			continue;
		ret = row.from_perf && row.elapsed ? add_elapsed(results, index, &row) : 0;
		if (!ret &&
		    (!row.from_perf || !row.elapsed || strcmp(row.name, "duration_time") != 0))
			ret = add_row(results, index, &row, &name);
		if (ret) {
			pt_prefix_error("%s:%ld", results->commands[index], saved_line(file));
			break;
		}
	}
	pt_buf_free(&name);
	return ret;
}

static bool has_repeats(const struct results *results, int index)
{
	const struct quantity *quantity;

	pt_for_each(quantity, results->quantities, results->nr_quantities)
		if (quantity->series[index].nr_values + quantity->series[index].nr_missing > 1)
			return true;
	return false;
}

static int read_file(struct results *results, int index)
{
	const char *path = results->commands[index];
	struct saved_file *file;
	int err = saved_open(path, true, &file);

	if (err)
		return err;
	err = read_rows(file, results, index);
	if (!err && saved_warning(file))
		cli_message("%s", saved_warning(file));
	saved_close(file);
	if (!err && !has_repeats(results, index))
		return pt_fail(
			-ENODATA,
			"%s does not hold several whole runs; save them with 'pmutab stat -r 10 --format json'",
			path);
	return err;
}

int read_files(struct results *results)
{
	int err = 0;

	for (int i = 0; i < results->nr_commands && !err; i++)
		err = read_file(results, i);
	return err;
}
