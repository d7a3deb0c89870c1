// SPDX-License-Identifier: GPL-2.0-only
#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source.h"

/* Linux 7.3 has about 1,100 such files, of 29 MiB in all and 1 MiB at most. */
#define FILE_LIMIT (32 << 20)
#define TOTAL_LIMIT (512 << 20)
#define MAX_FILES 100000
#define MAX_LINK_DEPTH 8
/* A Debian package holds data.tar, and that holds Linux's tarball. */
#define MAX_NESTING 2

#define BLOCK_SIZE (256 << 10)
#define EVENTS_FOLDER "pmu-events/arch/"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *const arches[NR_ARCHES] = { "x86", "arm64", "powerpc", "riscv" };

static bool is_wanted(const char *path)
{
	const char *name = basename(path), *dot = strrchr(name, '.');
	size_t top_len = strcspn(path, "/");

	if (!dot || *name == '.' || (strcmp(dot, ".json") != 0 && strcmp(name, "mapfile.csv") != 0))
		return false;
	for (int i = 0; i < NR_ARCHES; i++)
		if (strlen(arches[i]) == top_len && !strncmp(path, arches[i], top_len))
			return true;
	return false;
}

static int archive_failure(struct archive *archive)
{
	return pt_fail(-EIO, "%s", archive_error_string(archive) ?: "it is cut short or damaged");
}

/* What follows pmu-events/arch/ in a tarball's member, or NULL. */
static const char *below_events_folder(const char *member)
{
	const char *found = member ? strstr(member, EVENTS_FOLDER) : NULL;

	return found ? found + strlen(EVENTS_FOLDER) : NULL;
}

/* Where a symbolic link leads, which in Linux's tree is "../model/file.json". */
static const char *follow(struct source *source, const struct source_file *file, const char *target)
{
	size_t len = file->name - file->path;

	for (; len && !strncmp(target, "../", 3); target += 3) {
		const char *slash = memrchr(file->path, '/', len - 1);

		len = slash ? slash + 1 - file->path : 0;
	}
	return pt_sprintf(&source->arena, "%.*s%s", (int)len, file->path, target);
}

static int read_content(struct source *source, struct archive *archive, la_int64_t size,
			struct source_file *file)
{
	size_t mark = strlen(BYTE_ORDER_MARK);
	char *text;

	if (size < 0 || size > FILE_LIMIT)
		return pt_fail(-EFBIG, "larger than the limit of %d MiB", FILE_LIMIT >> 20);
	source->total_size += size;
	if (source->total_size > TOTAL_LIMIT)
		return pt_fail(-EFBIG, "the files pass the limit of %d MiB", TOTAL_LIMIT >> 20);
	text = pt_alloc(&source->arena, size + 1, 1);
	if (!text)
		return -ENOMEM;
	if (size && archive_read_data(archive, text, size) != size)
		return archive_failure(archive);
	if (strncmp(text, BYTE_ORDER_MARK, mark) != 0)
		mark = 0;
	file->text = text + mark;
	file->size = size - mark;
	return 0;
}

static int add_file(struct source *source, struct archive *archive, struct archive_entry *entry,
		    const char *path)
{
	const char *hard = archive_entry_hardlink(entry), *soft = archive_entry_symlink(entry);
	struct source_file *file;
	int err;

	if (source->nr_files == MAX_FILES)
		return pt_fail(-EFBIG, "more than the limit of %d files", MAX_FILES);
	file = pt_append(&source->files, &source->nr_files);
	if (file)
		file->path = pt_strdup(&source->arena, path);
	if (!file || !file->path)
		return -ENOMEM;
	file->name = basename(file->path);
	if (hard || soft) {
		file->link = hard ? pt_strdup(&source->arena, below_events_folder(hard) ?: hard) :
				    follow(source, file, soft);
		return file->link ? 0 : -ENOMEM;
	}
	if (archive_entry_filetype(entry) == AE_IFREG)
		err = read_content(source, archive, archive_entry_size(entry), file);
	else
		err = pt_fail(-EINVAL, "not a regular file");
	return err ? pt_fail_within(err, "%s", path) : 0;
}

static bool is_inner_tarball(struct archive *archive, struct archive_entry *entry)
{
	bool is_package = (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR;

	return archive_entry_size(entry) > 0 &&
	       !fnmatch(is_package ? "data.tar*" : "*usr/src/*linux-source-*.tar*",
			archive_entry_pathname(entry) ?: "", 0);
}

static int read_tarball(struct source *source, const char *path, struct archive *outer, int depth);

/* @folder is the one that @archive walks, or NULL for a tarball. */
static int read_entries(struct source *source, struct archive *archive, const char *folder,
			int depth)
{
	for (;;) {
		struct archive_entry *entry;
		int ret = archive_read_next_header(archive, &entry);
		const char *path;

		if (ret == ARCHIVE_EOF)
			return 0;
		if (ret != ARCHIVE_OK && ret != ARCHIVE_WARN)
			return archive_failure(archive);
		path = archive_entry_pathname(entry);
		if (folder && archive_read_disk_can_descend(archive)) {
			archive_read_disk_descend(archive);
			continue;
		}
		if (!folder && depth < MAX_NESTING && is_inner_tarball(archive, entry))
			return read_tarball(source, NULL, archive, depth + 1);
		path = folder && path ? path + strnlen(path, strlen(folder) + 1) :
					below_events_folder(path);
		ret = path && is_wanted(path) ? add_file(source, archive, entry, path) : 0;
		if (ret)
			return ret;
	}
}

/* Linux's own top folder has an arch/x86 too, which lacks the mapfile. */
static bool find_arch_folder(const char *given, char folder[PATH_MAX])
{
	static const char *const places[] = { "tools/perf/" EVENTS_FOLDER, EVENTS_FOLDER, "arch/",
					      "" };

	for (size_t i = 0; i < ARRAY_SIZE(places) * NR_ARCHES; i++) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", given, places[i / NR_ARCHES]);
		if (!realpath(path, folder))
			continue;
		snprintf(path, sizeof(path), "%s/%s/mapfile.csv", folder, arches[i % NR_ARCHES]);
		if (!access(path, F_OK))
			return true;
	}
	return false;
}

static int read_folder(struct source *source, const char *path)
{
	struct archive *archive;
	char folder[PATH_MAX];
	int err;

	if (!find_arch_folder(path, folder))
		return pt_fail(-ENOENT, "not a pmu-events folder: it has no arch/*/mapfile.csv");
	archive = archive_read_disk_new();
	if (!archive)
		return pt_nomem();
	archive_read_disk_set_symlink_logical(archive);
	archive_read_disk_set_behavior(archive, ARCHIVE_READDISK_NO_XATTR |
							ARCHIVE_READDISK_NO_ACL |
							ARCHIVE_READDISK_NO_FFLAGS);
	if (archive_read_disk_open(archive, folder) == ARCHIVE_OK)
		err = read_entries(source, archive, folder, 0);
	else
		err = archive_failure(archive);
	archive_read_free(archive);
	return err;
}

static la_ssize_t read_member(struct archive *inner, void *outer, const void **block)
{
	la_int64_t offset;
	size_t size;
	int ret = archive_read_data_block(outer, block, &size, &offset);

	if (ret == ARCHIVE_OK || ret == ARCHIVE_EOF)
		return ret == ARCHIVE_OK ? (la_ssize_t)size : 0;
	archive_copy_error(inner, outer);
	return -1;
}

/* Reads the file at @path, or else the member that @outer has reached. */
static int read_tarball(struct source *source, const char *path, struct archive *outer, int depth)
{
	struct archive *archive = archive_read_new();
	int err;

	if (!archive)
		return pt_nomem();
	archive_read_support_filter_all(archive);
	archive_read_support_format_ar(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	if ((path ? archive_read_open_filename(archive, path, BLOCK_SIZE) :
		    archive_read_open(archive, outer, NULL, read_member, NULL)) == ARCHIVE_OK)
		err = read_entries(source, archive, NULL, depth);
	else
		err = pt_fail(-EIO, "cannot read it as a tarball or a Debian package: %s",
			      archive_error_string(archive) ?: "out of memory");
	archive_read_free(archive);
	return err;
}

int compare_folders(const struct source_file *a, const struct source_file *b)
{
	size_t a_len = a->name - a->path, b_len = b->name - b->path;

	return strncmp(a->path, b->path, a_len < b_len ? a_len : b_len) ?:
		       (a_len > b_len) - (a_len < b_len);
}

static int compare_files(const void *a, const void *b)
{
	const struct source_file *first = a, *second = b;

	return compare_folders(first, second) ?: strcmp(first->name, second->name);
}

const struct source_file *source_find(const struct source *source, const char *path)
{
	struct source_file key = { .path = path, .name = basename(path) };

	return bsearch(&key, source->files, source->nr_files, sizeof(key), compare_files);
}

static int resolve_link(struct source *source, struct source_file *file)
{
	const struct source_file *target = file;

	for (int depth = 0; target && !target->text && depth < MAX_LINK_DEPTH; depth++)
		target = source_find(source, target->link);
	if (!target || !target->text)
		return pt_fail(-ENOENT, "%s: a link to %s, which is missing", file->path,
			       file->link);
	source->total_size += target->size;
	if (source->total_size > TOTAL_LIMIT)
		return pt_fail(-EFBIG, "the files pass the limit of %d MiB", TOTAL_LIMIT >> 20);
	file->text = target->text;
	file->size = target->size;
	return 0;
}

int source_read(const char *path, struct source *source)
{
	struct stat status;
	int err;

	if (stat(path, &status))
		return pt_fail_errno("cannot read it");
	err = S_ISDIR(status.st_mode) ? read_folder(source, path) :
					read_tarball(source, path, NULL, 0);
	if (err)
		return err;
	if (!source->nr_files)
		return pt_fail(
			-ENOENT, "it holds no " EVENTS_FOLDER " folder%s",
			fnmatch("*linux-source_*.deb", path, 0) ?
				"" :
				"; this package only depends on the one that does, linux-source-VERSION");
	qsort(source->files, source->nr_files, sizeof(*source->files), compare_files);
	for (int i = 0; !err && i < source->nr_files; i++)
		if (source->files[i].link)
			err = resolve_link(source, &source->files[i]);
	return err;
}

void source_free(struct source *source)
{
	free(source->files);
	pt_arena_free(&source->arena);
}
