// SPDX-License-Identifier: LGPL-2.1-only
/* The file is mapped and each read is checked, so opening costs the same whatever it holds. */
#ifdef __CHECKER__
#define __STDC_NO_VLA__ 1 /* sparse cannot parse the array bound in regexec()'s prototype */
#endif
#include <pmutab/event_list.h>

#include <endian.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/import_file.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "catalog/imported.h"
#include "catalog/pmu.h"

#define DAMAGED "the file is damaged; run 'pmutab import' again"

struct pt_imported {
	const char *bytes;
	void *mapping;
	size_t size;
	/* The events and metrics are narrowed to one model's. */
	struct pt_import_extent sections[PT_NR_SECTIONS];
};

struct record {
	const struct pt_imported *file;
	const char *words;
	uint32_t size;
};

static bool get_record(const struct pt_imported *file, enum pt_import_section section, int index,
		       struct record *record)
{
	const struct pt_import_extent *extent = &file->sections[section];

	if (index < 0 || (uint32_t)index >= extent->nr)
		return false;
	*record = (struct record){
		.file = file,
		.words = file->bytes + extent->offset + (size_t)index * extent->record_size,
		.size = extent->record_size,
	};
	return true;
}

static uint32_t word(const struct record *record, size_t index)
{
	uint32_t value = 0;

	if (index < record->size / sizeof(value))
		memcpy(&value, record->words + index * sizeof(value), sizeof(value));
	return le32toh(value);
}

static const char *string(const struct record *record, size_t index)
{
	const struct pt_import_extent *pool = &record->file->sections[PT_SECTION_POOL];
	uint32_t offset = word(record, index);

	return offset < pool->nr ? record->file->bytes + pool->offset + offset : "";
}

static int read_header(struct pt_imported *file)
{
	const struct pt_import_extent *pool = &file->sections[PT_SECTION_POOL];
	struct pt_import_header header;

	if (file->size < sizeof(header) || file->size > INT32_MAX ||
	    memcmp(file->bytes, PT_IMPORT_MAGIC, PT_IMPORT_MAGIC_SIZE) != 0)
		return pt_fail(-EINVAL, DAMAGED);
	memcpy(&header, file->bytes, sizeof(header));
	if (le32toh(header.version) != PT_IMPORT_VERSION)
		return pt_fail(-EINVAL, "the file has format %u and this release reads %d; %s",
			       le32toh(header.version), PT_IMPORT_VERSION,
			       "run 'pmutab import' again");
	for (int i = 0; i < PT_NR_SECTIONS; i++) {
		struct pt_import_extent *extent = &file->sections[i];

		extent->offset = le32toh(header.sections[i].offset);
		extent->nr = le32toh(header.sections[i].nr);
		extent->record_size = le32toh(header.sections[i].record_size);
		if (!extent->record_size ||
		    extent->offset + (uint64_t)extent->nr * extent->record_size > file->size)
			return pt_fail(-EINVAL, DAMAGED);
	}
	if (!pool->nr || file->bytes[pool->offset + pool->nr - 1])
		return pt_fail(-EINVAL, DAMAGED);
	return 0;
}

static int narrow(struct pt_import_extent *extent, uint32_t first, uint32_t nr)
{
	if ((uint64_t)first + nr > extent->nr)
		return pt_fail(-EINVAL, DAMAGED);
	extent->offset += first * extent->record_size;
	extent->nr = nr;
	return 0;
}

static int select_model(struct pt_imported *file, const char *name)
{
	struct record model;

	for (int i = 0; get_record(file, PT_SECTION_MODELS, i, &model); i++) {
		int err;

		if (pt_casecmp(string(&model, PT_MODEL_NAME), name))
			continue;
		err = narrow(&file->sections[PT_SECTION_EVENTS], word(&model, PT_MODEL_FIRST_EVENT),
			     word(&model, PT_MODEL_NR_EVENTS));
		if (err)
			return err;
		return narrow(&file->sections[PT_SECTION_METRICS],
			      word(&model, PT_MODEL_FIRST_METRIC),
			      word(&model, PT_MODEL_NR_METRICS));
	}
	return pt_fail(-ENOENT, "the Linux source that was imported has nothing for %s", name);
}

int pt_imported_view(const void *bytes, size_t size, const char *model,
		     struct pt_imported **imported)
{
	struct pt_imported file = { .bytes = bytes, .size = size };
	int err = read_header(&file) ?: select_model(&file, model);

	if (err)
		return err;
	*imported = malloc(sizeof(file));
	if (!*imported)
		return pt_nomem();
	**imported = file;
	return 0;
}

/* An import replaces the file by renaming, so a mapping never changes under its reader. */
static int map_file(const char *path, void **bytes, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	int err = 0;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return pt_fail(-ENOENT, "nothing has been imported; see 'pmutab import --help'");
	if (fd < 0)
		return pt_fail_errno("%s", path);
	if (fstat(fd, &status) || !status.st_size || status.st_size > INT32_MAX) {
		err = pt_fail(-EINVAL, "%s: " DAMAGED, path);
	} else {
		*size = status.st_size;
		*bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (*bytes == MAP_FAILED)
			err = pt_fail_errno("%s", path);
	}
	close(fd);
	return err;
}

int pt_imported_open(const char *model, struct pt_imported **imported)
{
	char path[PATH_MAX];
	void *bytes = NULL;
	size_t size = 0;
	int err = pt_imported_path(path) ?: map_file(path, &bytes, &size);

	if (err)
		return err;
	err = pt_imported_view(bytes, size, model, imported);
	if (err) {
		munmap(bytes, size);
		return err == -EINVAL ? pt_fail_within(err, "%s", path) : err;
	}
	(*imported)->mapping = bytes;
	return 0;
}

void pt_imported_close(struct pt_imported *imported)
{
	if (imported && imported->mapping)
		munmap(imported->mapping, imported->size);
	free(imported);
}

bool pt_imported_event(const struct pt_imported *imported, int index,
		       struct pt_imported_event *event)
{
	struct record record;
	uint32_t flags;

	if (!get_record(imported, PT_SECTION_EVENTS, index, &record))
		return false;
	flags = word(&record, PT_EVENT_FLAGS);
	*event = (struct pt_imported_event){
		.name = string(&record, PT_EVENT_NAME),
		.pmu = string(&record, PT_EVENT_PMU),
		.core = flags & PT_FLAG_CORE,
		.terms = string(&record, PT_EVENT_TERMS),
		.scale_unit = string(&record, PT_EVENT_SCALE_UNIT),
		.per_pkg = flags & PT_FLAG_PER_PKG,
		.deprecated = flags & PT_FLAG_DEPRECATED,
		.latency = word(&record, PT_EVENT_LATENCY) / 100.0,
		.topic = string(&record, PT_EVENT_TOPIC),
		.description = string(&record, PT_EVENT_DESCRIPTION),
		.details = string(&record, PT_EVENT_DETAILS),
		.compat = string(&record, PT_EVENT_COMPAT),
	};
	return true;
}

bool pt_imported_metric(const struct pt_imported *imported, int index,
			struct pt_imported_metric *metric)
{
	struct record record;

	if (!get_record(imported, PT_SECTION_METRICS, index, &record))
		return false;
	*metric = (struct pt_imported_metric){
		.name = string(&record, PT_METRIC_NAME),
		.formula = string(&record, PT_METRIC_FORMULA),
		.threshold = string(&record, PT_METRIC_THRESHOLD),
		.description = string(&record, PT_METRIC_DESCRIPTION),
		.groups = string(&record, PT_METRIC_GROUPS),
		.scale_unit = string(&record, PT_METRIC_SCALE_UNIT),
		.constraint = string(&record, PT_METRIC_CONSTRAINT),
		.pmu = string(&record, PT_METRIC_PMU),
		.no_group = string(&record, PT_METRIC_NO_GROUP),
		.aggregation = string(&record, PT_METRIC_AGGREGATION),
		.compat = string(&record, PT_METRIC_COMPAT),
	};
	return true;
}

int pt_imported_find(const struct pt_imported *imported, const char *name)
{
	int low = 0, high = (int)imported->sections[PT_SECTION_EVENTS].nr, found = -1;
	struct record event;

	while (low < high &&
	       get_record(imported, PT_SECTION_EVENTS, low + (high - low) / 2, &event)) {
		int middle = low + (high - low) / 2;
		int order = pt_casecmp(name, string(&event, PT_EVENT_NAME));

		if (!order)
			found = middle;
		if (order <= 0)
			high = middle;
		else
			low = middle + 1;
	}
	return found;
}

bool pt_imported_compatible(const char *root, const char *pmu, const char *compat)
{
	char identifier[256];
	regmatch_t match;
	regex_t pattern;
	bool matches;

	if (!*compat)
		return true;
	if (pt_sys_read(root, identifier, sizeof(identifier), PT_PMU_DIR "/%s/identifier", pmu) <
		    0 ||
	    regcomp(&pattern, compat, REG_EXTENDED))
		return false;
	matches = !regexec(&pattern, identifier, 1, &match, 0) && !match.rm_so &&
		  !identifier[match.rm_eo];
	regfree(&pattern);
	return matches;
}

bool pt_imported_is_for(const struct pt_imported_event *event, const struct pt_pmu *pmu)
{
	return pt_pmu_is_of_family(pmu->name, event->pmu) &&
	       pt_imported_compatible(pmu->root, pmu->name, event->compat);
}
