// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include <pmutab/names.h>

#include "base/text.h"
#include "convert.h"
#include "entry.h"

/* In the order in which they must be read. */
enum folder_kind {
	FOLDER_STANDARD, /* ARCH/, with the entries that models refer to */
	FOLDER_SOC, /* ARCH/.../sys/, for PMUs that can sit beside any core */
	FOLDER_MODEL,
	NR_FOLDER_KINDS,
};

enum mapfile_field {
	MAPFILE_CPU,
	MAPFILE_VERSION,
	MAPFILE_FOLDER,
	MAPFILE_TYPE,
	NR_MAPFILE_FIELDS,
};

struct conversion {
	struct store *store;
	struct totals *totals;
	json_t *standard;
	struct contents soc;
};

static enum folder_kind kind_of(const struct source_file *file)
{
	if (strchr(file->path, '/') + 1 == file->name)
		return FOLDER_STANDARD;
	return strstr(file->path, "/sys/") ? FOLDER_SOC : FOLDER_MODEL;
}

/* "floating-point.json" is about "floating point". */
static void topic_of(const struct source_file *file, char topic[NAME_MAX])
{
	snprintf(topic, NAME_MAX, "%.*s", (int)(strrchr(file->name, '.') - file->name), file->name);
	for (char *dash = strchr(topic, '-'); dash; dash = strchr(dash, '-'))
		*dash = ' ';
}

static int convert_entries(struct conversion *conversion, const struct source_file *file,
			   json_t *entries, struct contents *contents)
{
	char topic[NAME_MAX];
	json_t *entry;
	size_t index;

	if (!json_is_array(entries))
		return pt_fail(-EINVAL, "expected an array of events and metrics");
	topic_of(file, topic);
	json_array_foreach(entries, index, entry) {
		int err;

		if (!json_is_object(entry))
			err = pt_fail(-EINVAL, "item %zu is not an object", index + 1);
		else if (kind_of(file) == FOLDER_STANDARD)
			err = entry_add_standard(conversion->standard, entry);
		else
			err = entry_convert(conversion->store, conversion->standard, entry, topic,
					    contents);
		if (err)
			return err;
	}
	return 0;
}

static int convert_file(struct conversion *conversion, const struct source_file *file,
			struct contents *contents)
{
	json_error_t error;
	json_t *entries;
	int err;

	if (!strcmp(file->name, "mapfile.csv") || strstr(file->name, "metricgroups.json"))
		return 0;
	entries = json_loadb(file->text, file->size, 0, &error);
	if (!entries)
		return pt_fail(-EINVAL, "%s:%d: %s", file->path, error.line, error.text);
	err = convert_entries(conversion, file, entries, contents);
	json_decref(entries);
	return err ? pt_fail_within(err, "%s", file->path) : 0;
}

static void add_to_totals(struct totals *totals, const struct contents *contents)
{
	const struct record *event;

	pt_for_each(event, contents->events.items, contents->events.nr) {
		if (event->words[PT_EVENT_FLAGS] & PT_FLAG_CORE)
			totals->core_events++;
		else
			totals->uncore_events++;
	}
	totals->metrics += contents->metrics.nr;
}

static int copy_records(struct records *to, const struct records *from)
{
	int err = 0;

	for (int i = 0; !err && i < from->nr; i++)
		err = records_add(to, &from->items[i]);
	return err;
}

/* @file is any file of the model's folder. */
static int add_model(struct conversion *conversion, const struct source_file *file,
		     struct contents *contents)
{
	const char *end = file->name - 1, *slash = memrchr(file->path, '/', end - file->path);
	char name[NAME_MAX];
	int err;

	snprintf(name, sizeof(name), "%.*s", (int)(end - slash - 1), slash + 1);
	add_to_totals(conversion->totals, contents);
	conversion->totals->models++;
	err = copy_records(&contents->events, &conversion->soc.events);
	err = err ?: copy_records(&contents->metrics, &conversion->soc.metrics);
	return err ?: store_add_model(conversion->store, name, contents);
}

static int convert_folder(struct conversion *conversion, const struct source_file *files, int nr)
{
	bool is_model = kind_of(files) == FOLDER_MODEL;
	struct contents own = { 0 };
	int err = 0;

	for (int i = 0; !err && i < nr; i++)
		err = convert_file(conversion, &files[i], is_model ? &own : &conversion->soc);
	if (!err && is_model)
		err = add_model(conversion, files, &own);
	contents_free(&own);
	return err;
}

static int convert_folders(struct conversion *conversion, const struct source *source,
			   const char *arch, enum folder_kind kind)
{
	const struct source_file *files = source->files;
	int err = 0;

	for (int first = 0, end = 0; !err && first < source->nr_files; first = end) {
		while (end < source->nr_files && !compare_folders(&files[first], &files[end]))
			end++;
		if (pt_starts_with(files[first].path, arch) && kind_of(&files[first]) == kind)
			err = convert_folder(conversion, &files[first], end - first);
	}
	return err;
}

/*
 * Folders get split and renamed: Linux 6.1 keeps neoverse-n1 in cortex-a76-n1. A row that names
 * one exact CPU says which of our models that is. A pattern does not, since an old one can
 * cover newer CPUs with other events.
 */
static int take_mapfile_row(char *line, bool is_first, struct store *store)
{
	struct pmutab_model ours = { sizeof(ours) };
	char *fields[NR_MAPFILE_FIELDS] = { 0 };
	int nr = 0;

	if (*line == '#' || !line[strspn(line, ", \t")] || (is_first && !strchr(line, ',')))
		return 0;
	for (; line; nr++) {
		char *field = pt_trim(strsep(&line, ","));

		if (nr < NR_MAPFILE_FIELDS)
			fields[nr] = field;
	}
	if (nr != NR_MAPFILE_FIELDS)
		return pt_fail(-EINVAL, "the row has %d fields, and should have %d: %s", nr,
			       NR_MAPFILE_FIELDS, "CPU, version, folder and type");
	if (!is_first && pt_casecmp(fields[MAPFILE_TYPE], "core") &&
	    pt_casecmp(fields[MAPFILE_TYPE], "uncore"))
		return pt_fail(-EINVAL, "the row should end in core or uncore, not in '%.40s'",
			       fields[MAPFILE_TYPE]);
	if (!pmutab_model_find(fields[MAPFILE_CPU], &ours))
		store_add_alias(store, ours.name, basename(fields[MAPFILE_FOLDER]));
	return 0;
}

static int add_renamed_models(const struct source *source, const char *arch, struct store *store)
{
	const struct source_file *mapfile;
	char path[NAME_MAX], *text, *rest, *line;
	int number = 0, err = 0;

	snprintf(path, sizeof(path), "%s/mapfile.csv", arch);
	mapfile = source_find(source, path);
	text = strdup(mapfile ? mapfile->text : "");
	if (!text)
		return pt_nomem();
	rest = text;
	while (!err && (line = pt_next_line(&rest)))
		err = take_mapfile_row(pt_trim(line), !number++, store);
	free(text);
	return err ? pt_fail_within(err, "%s:%d", path, number) : 0;
}

int convert_arch(const struct source *source, const char *arch, struct store *store,
		 struct totals *totals)
{
	struct conversion conversion = { store, totals, json_object() };
	int err = conversion.standard ? 0 : pt_nomem();

	for (int kind = 0; !err && kind < NR_FOLDER_KINDS; kind++)
		err = convert_folders(&conversion, source, arch, kind);
	add_to_totals(totals, &conversion.soc);
	contents_free(&conversion.soc);
	json_decref(conversion.standard);
	return err ?: add_renamed_models(source, arch, store);
}
