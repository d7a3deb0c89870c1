// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads and unloads /pmutab.ko over and over, in one process, since starting
 * one is slow on the debug kernel.
 *
 *   reload PARAMETERS CYCLES   every load must succeed
 *   reload PARAMETERS          the first allocation fails, then the second, and so on;
 *                              prints the errno of each load, and checks sysfs after it
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MODULE "/pmutab.ko"
#define FILES "/sys/{module/pmutab,bus/event_source/devices/*/events{,/*}}"
/* The number of allocations varies a little, so one load with too few is not the end. */
#define SHORT_LOADS 5
#define LOADED_MICROSECONDS 20000

static void *image;
static size_t image_size;

static void map_module(void)
{
	int fd = open(MODULE, O_RDONLY);
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		err(1, MODULE);
	image_size = file.st_size;
	image = mmap(NULL, image_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	if (image == MAP_FAILED)
		err(1, MODULE);
}

static int load(const char *parameters)
{
	return syscall(SYS_init_module, image, image_size, parameters) ? errno : 0;
}

static void unload(void)
{
	if (syscall(SYS_delete_module, "pmutab", 0))
		err(1, "unloading");
}

static size_t count_files(void)
{
	glob_t found;
	size_t count;

	if (glob(FILES, GLOB_BRACE, NULL, &found))
		errx(1, "no events in sysfs");
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

static void cycle(const char *parameters, unsigned long cycles)
{
	while (cycles--) {
		if (load(parameters))
			err(1, "loading");
		usleep(LOADED_MICROSECONDS);
		unload();
	}
}

static void fail_in_turn(const char *parameters)
{
	int fault = open("/proc/thread-self/fail-nth", O_RDWR);
	size_t before = count_files();

	for (int nth = 1, short_loads = 0; short_loads < SHORT_LOADS; nth++) {
		char text[16], left;
		int error;

		if (write(fault, text, snprintf(text, sizeof(text), "%d", nth)) < 0)
			err(1, "fail-nth");
		error = load(parameters);
		if (pread(fault, &left, 1, 0) != 1 || write(fault, "0", 1) != 1)
			err(1, "fail-nth");

		printf("%s %d\n", left == '0' ? "injected" : "untouched", error);
		short_loads = left == '0' ? 0 : short_loads + 1;
		if (!error)
			unload();
		if (count_files() != before)
			errx(1, "sysfs is not restored after allocation %d has failed", nth);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: reload PARAMETERS [CYCLES]");
	map_module();
	if (argc > 2)
		cycle(argv[1], strtoul(argv[2], NULL, 10));
	else
		fail_in_turn(argv[1]);
	return 0;
}
