// SPDX-License-Identifier: LGPL-2.1-only
/* Where the program and its libraries lie in memory, and how much of it they use. */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "library.h"

static PAPI_exe_info_t program;
static PAPI_shlib_info_t libraries;

static void map_object(const struct dl_phdr_info *object, PAPI_address_map_t *map)
{
	*map = (PAPI_address_map_t){ 0 };
	copy_text(map->name, object->dlpi_name);
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) segment = object->dlpi_phdr[i];
		char *start = (char *)(object->dlpi_addr + segment.p_vaddr);

		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_flags & PF_X) {
			map->text_start = map->text_start ?: start;
			map->text_end = start + segment.p_memsz;
		} else if (segment.p_flags & PF_W) {
			map->data_start = map->data_start ?: start;
			map->data_end = start + segment.p_filesz;
			map->bss_start = map->data_end;
			map->bss_end = start + segment.p_memsz;
		}
	}
}

/* The first object is the program. */
static int map_program(struct dl_phdr_info *object, size_t size, void *unused)
{
	map_object(object, &program.address_info);
	return 1;
}

static void read_program(void)
{
	dl_iterate_phdr(map_program, NULL);
	if (readlink("/proc/self/exe", program.fullname, sizeof(program.fullname) - 1) < 0)
		copy_text(program.fullname, program_invocation_name);
	copy_text(program.address_info.name, basename(program.fullname));
}

const PAPI_exe_info_t *PAPI_get_executable_info(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_program);
	return &program;
}

static int map_library(struct dl_phdr_info *object, size_t size, void *data)
{
	PAPI_shlib_info_t *list = data;
	PAPI_address_map_t *maps;

	if (!strchr(object->dlpi_name, '/'))
		return 0;
	maps = reallocarray(list->map, list->count + 1, sizeof(*maps));
	if (!maps)
		return -1;
	list->map = maps;
	map_object(object, &maps[list->count]);
	list->count += !!maps[list->count].text_start;
	return 0;
}

void forget_libraries(void)
{
	free(libraries.map);
	libraries = (PAPI_shlib_info_t){ 0 };
}

const PAPI_shlib_info_t *PAPI_get_shared_lib_info(void)
{
	PAPI_shlib_info_t list = { 0 };

	if (dl_iterate_phdr(map_library, &list)) {
		free(list.map);
		return NULL;
	}
	lock();
	forget_libraries();
	libraries = list;
	unlock(0);
	return &libraries;
}

int PAPI_get_dmem_info(PAPI_dmem_info_t *info)
{
	static const char status[] = "/proc/self/status";

	if (!info)
		return report(PAPI_EINVAL);
	*info = (PAPI_dmem_info_t){
		.peak = read_number(status, "VmPeak"),
		.size = read_number(status, "VmSize"),
		.resident = read_number(status, "VmRSS"),
		.high_water_mark = read_number(status, "VmHWM"),
		.shared = read_number(status, "RssFile") + read_number(status, "RssShmem"),
		.text = read_number(status, "VmExe"),
		.library = read_number(status, "VmLib"),
		.heap = read_number(status, "VmData"),
		.locked = read_number(status, "VmLck"),
		.stack = read_number(status, "VmStk"),
		.pagesize = getpagesize(),
		.pte = read_number(status, "VmPTE"),
	};
	return info->size ? PAPI_OK : report(explain(PAPI_ESYS, "/proc is not mounted"));
}
