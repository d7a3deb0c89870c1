// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/sysroot.h"
#include "symbols/files.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* The path comes from the recording, and opening a device or a FIFO has effects. */
Elf *open_elf(const char *path)
{
	struct stat st;
	Elf *elf;
	int fd;

	elf_version(EV_CURRENT);
	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD))) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

struct build_id build_id_of(Elf *elf)
{
	struct build_id id = {};
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size > 0) {
		id.size = MIN(size, BUILD_ID_MAX);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

bool read_build_id(const char *path, struct build_id *id)
{
	Elf *elf = open_elf(path);

	*id = elf ? build_id_of(elf) : (struct build_id){};
	elf_end(elf);
	return id->size;
}

/* Old versions of perf pad a short id with zeros, and do not record its size. */
bool same_id(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

/* Consumes the path. */
static Elf *open_if_same(char *path, const struct build_id *id)
{
	Elf *elf = open_elf(path);
	struct build_id found = elf ? build_id_of(elf) : (struct build_id){};

	free(path);
	if (found.size && same_id(&found, id))
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *open_by_id(const char *dir, const char *suffix, const struct build_id *id)
{
	char hex[2 * BUILD_ID_MAX + 1] = "";

	if (!dir || id->size < 2)
		return NULL;
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return open_if_same(format("%s/.build-id/%.2s/%s%s", dir, hex, hex + 2, suffix), id);
}

/* perf record keeps a copy of each binary under ~/.debug. */
Elf *open_perf_copy(const char *name, const struct build_id *id)
{
	const char *home = getenv("HOME");
	char *dir = home ? format("%s/.debug", home) : NULL;
	Elf *elf = open_by_id(dir, name, id);

	free(dir);
	return elf;
}

/* Consumes the path. The link's checksum stands in for a build id. */
static Elf *open_linked(char *path, const struct build_id *id, GElf_Word checksum)
{
	const char *bytes;
	size_t size;
	Elf *elf;

	if (id->size)
		return open_if_same(path, id);
	elf = open_elf(path);
	free(path);
	bytes = elf ? elf_rawfile(elf, &size) : NULL;
	if (bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum)
		return elf;
	elf_end(elf);
	return NULL;
}

static Elf *open_debug_link(Elf *binary, const char *path, const struct build_id *id,
			    const char *debug_dir)
{
	GElf_Word checksum;
	const char *name = binary ? dwelf_elf_gnu_debuglink(binary, &checksum) : NULL;
	char *dir = name ? realpath(path, NULL) : NULL;
	const char *places[][3] = {
		{ "", dir, "" },	{ "", dir, "/.debug" },	       { debug_dir, "", "" },
		{ debug_dir, dir, "" }, { SYSTEM_DEBUG_DIR, dir, "" },
	};
	Elf *elf = NULL;

	if (!dir)
		return NULL;
	*strrchr(dir, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places) && !elf; i++)
		if (places[i][0])
			elf = open_linked(
				format("%s%s%s/%s", places[i][0], places[i][1], places[i][2], name),
				id, checksum);
	free(dir);
	return elf;
}

Elf *open_debug_file(Elf *binary, const char *path, const struct build_id *id,
		     const char *debug_dir)
{
	Elf *elf = open_by_id(debug_dir, ".debug", id);

	if (!elf)
		elf = open_by_id(SYSTEM_DEBUG_DIR, ".debug", id);
	if (!elf)
		elf = open_perf_copy("/debug", id);
	return elf ?: open_debug_link(binary, path, id, debug_dir);
}

/* libelf may write to an image in memory, so it gets a copy. The section headers come last. */
Elf *open_own_vdso(void)
{
	static char copy[64 << 10] __attribute__((aligned(8)));
	const Elf64_Ehdr *header =
		sizeof(long) == 8 ? (const void *)getauxval(AT_SYSINFO_EHDR) : NULL;
	size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;

	if (!size || size > sizeof(copy))
		return NULL;
	return elf_memory(memcpy(copy, header, size), size);
}

bool read_kernel_build_id(struct build_id *id)
{
	uint8_t notes[4096];
	int fd = pt_sys_open(NULL, "/sys/kernel/notes");
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	struct cursor c = { .at = notes, .left = MAX(size, 0) };

	if (fd >= 0)
		close(fd);
	*id = (struct build_id){};
	while (c.left && !id->size) {
		uint64_t name_size = take_u32(&c), id_size = take_u32(&c), type = take_u32(&c);
		const uint8_t *name = take(&c, roundup(name_size, 4));
		const uint8_t *bytes = take(&c, roundup(id_size, 4));

		if (name && bytes && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    !memcmp(name, "GNU", 4)) {
			id->size = MIN(id_size, BUILD_ID_MAX);
			memcpy(id->bytes, bytes, id->size);
		}
	}
	return id->size;
}
