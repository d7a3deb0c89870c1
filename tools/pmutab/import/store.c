// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "common/cli.h"
#include "store.h"

#define KEY_WORDS 3

_Static_assert((int)PT_EVENT_WORDS <= (int)PT_METRIC_WORDS, "a record holds either kind");

static const uint32_t record_sizes[PT_NR_SECTIONS] = {
	[PT_SECTION_MODELS] = PT_MODEL_WORDS * sizeof(uint32_t),
	[PT_SECTION_EVENTS] = PT_EVENT_WORDS * sizeof(uint32_t),
	[PT_SECTION_METRICS] = PT_METRIC_WORDS * sizeof(uint32_t),
	[PT_SECTION_POOL] = 1,
};

/* Notes that @key is at the present end of @section. */
static void note_position(json_t **positions, const char *key, struct pt_strbuf *section)
{
	if (!*positions)
		*positions = json_object();
	if (json_object_set_new_nocheck(*positions, key, json_integer((json_int_t)section->len)))
		section->failed = true;
}

uint32_t store_string(struct store *store, const char *text)
{
	struct pt_strbuf *pool = &store->sections[PT_SECTION_POOL];
	json_t *known = json_object_get(store->offsets, text);
	uint32_t offset;

	if (!pool->len)
		pt_buf_putc(pool, '\0');
	if (known || !*text)
		return json_integer_value(known);
	offset = pool->len;
	note_position(&store->offsets, text, pool);
	pt_buf_add(pool, text, strlen(text) + 1);
	return offset;
}

int records_add(struct records *records, const struct record *record)
{
	struct record *item = pt_append(&records->items, &records->nr);

	if (!item)
		return -ENOMEM;
	*item = *record;
	item->order = records->nr;
	return 0;
}

void contents_free(struct contents *contents)
{
	free(contents->events.items);
	free(contents->metrics.items);
}

static uint32_t nr_records(const struct store *store, enum pt_import_section section)
{
	return store->sections[section].len / record_sizes[section];
}

static void add_record(struct store *store, enum pt_import_section section, const uint32_t *words)
{
	for (size_t i = 0; i < record_sizes[section] / sizeof(*words); i++) {
		uint32_t word = htole32(words[i]);

		pt_buf_add(&store->sections[section], (const char *)&word, sizeof(word));
	}
}

static int compare_records(const void *a, const void *b, void *context)
{
	const struct record *first = a, *second = b;
	const char *pool = context;
	int order = 0;

	for (int i = 0; !order && i < KEY_WORDS; i++)
		order = strcmp(pool + first->words[i], pool + second->words[i]);
	return order ?: first->order - second->order;
}

/* Gives the number that were not repeats. */
static uint32_t add_sorted(struct store *store, enum pt_import_section section,
			   struct records *records)
{
	struct record *items = records->items;
	uint32_t nr_before = nr_records(store, section);

	if (items)
		qsort_r(items, records->nr, sizeof(*items), compare_records,
			store->sections[PT_SECTION_POOL].data);
	for (int i = 0; items && i < records->nr; i++)
		if (!i || memcmp(items[i].words, items[i - 1].words, KEY_WORDS * sizeof(uint32_t)))
			add_record(store, section, items[i].words);
	return nr_records(store, section) - nr_before;
}

int store_add_model(struct store *store, const char *name, struct contents *contents)
{
	uint32_t words[PT_MODEL_WORDS] = {
		[PT_MODEL_NAME] = store_string(store, name),
		[PT_MODEL_FIRST_EVENT] = nr_records(store, PT_SECTION_EVENTS),
		[PT_MODEL_FIRST_METRIC] = nr_records(store, PT_SECTION_METRICS),
	};

	if (store->sections[PT_SECTION_POOL].failed)
		return pt_nomem();
	if (json_object_get(store->models, name))
		return pt_fail(-EEXIST, "two folders are named %s", name);
	words[PT_MODEL_NR_EVENTS] = add_sorted(store, PT_SECTION_EVENTS, &contents->events);
	words[PT_MODEL_NR_METRICS] = add_sorted(store, PT_SECTION_METRICS, &contents->metrics);
	note_position(&store->models, name, &store->sections[PT_SECTION_MODELS]);
	add_record(store, PT_SECTION_MODELS, words);
	return 0;
}

void store_add_alias(struct store *store, const char *alias, const char *model)
{
	struct pt_strbuf *models = &store->sections[PT_SECTION_MODELS];
	json_t *position = json_object_get(store->models, model);
	uint32_t stored[PT_MODEL_WORDS];

	if (!position || models->failed || json_object_get(store->models, alias))
		return;
	memcpy(stored, models->data + json_integer_value(position), sizeof(stored));
	stored[PT_MODEL_NAME] = htole32(store_string(store, alias));
	note_position(&store->models, alias, models);
	pt_buf_add(models, (const char *)stored, sizeof(stored));
}

static int make_header(const struct store *store, struct pt_import_header *header)
{
	uint64_t offset = sizeof(*header);

	memcpy(header->magic, PT_IMPORT_MAGIC, PT_IMPORT_MAGIC_SIZE);
	header->version = htole32(PT_IMPORT_VERSION);
	for (int i = 0; i < PT_NR_SECTIONS; i++) {
		if (store->sections[i].failed)
			return pt_nomem();
		header->sections[i].offset = htole32(offset);
		header->sections[i].nr = htole32(nr_records(store, i));
		header->sections[i].record_size = htole32(record_sizes[i]);
		offset += store->sections[i].len;
	}
	return offset > INT32_MAX ? pt_fail(-EFBIG, "the result would pass 2 GiB") : 0;
}

static bool write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

static bool write_file(const struct store *store, const struct pt_import_header *header, int fd)
{
	mode_t mask = umask(0);
	bool ok;

	umask(mask);
	ok = !fchmod(fd, 0666 & ~mask) && write_all(fd, header, sizeof(*header));
	for (int i = 0; ok && i < PT_NR_SECTIONS; i++)
		ok = write_all(fd, store->sections[i].data, store->sections[i].len);
	return ok && !fsync(fd);
}

int store_save(struct store *store, const char *path)
{
	char draft[PATH_MAX + 8];
	struct pt_import_header header;
	int err = make_header(store, &header) ?: cli_make_parents(path);
	int fd;

	if (err)
		return err;
	snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
	fd = mkstemp(draft);
	if (fd < 0)
		return pt_fail_errno("cannot write %s", path);
	if (!write_file(store, &header, fd) || rename(draft, path)) {
		err = pt_fail_errno("cannot write %s", path);
		unlink(draft);
	}
	close(fd);
	return err;
}

void store_free(struct store *store)
{
	for (int i = 0; i < PT_NR_SECTIONS; i++)
		pt_buf_free(&store->sections[i]);
	json_decref(store->offsets);
	json_decref(store->models);
}
