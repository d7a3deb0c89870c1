// SPDX-License-Identifier: GPL-2.0-only
/*
 * load MODULE PARAMETERS [N]
 *
 * Loads a module once, where busybox's insmod would try twice, and exits with
 * the errno. With N, the kernel's Nth allocation fails; "injected" is printed
 * if loading got that far.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_FAILURE 255

static int arm_fault(const char *nth)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);

	if (fd < 0 || write(fd, nth, strlen(nth)) < 0)
		err(OWN_FAILURE, "fail-nth");
	return fd;
}

static void disarm_fault(int fd)
{
	char left;

	if (pread(fd, &left, 1, 0) != 1 || write(fd, "0", 1) != 1)
		err(OWN_FAILURE, "fail-nth");
	if (left == '0')
		puts("injected");
}

int main(int argc, char **argv)
{
	int module, result, fault = -1;
	struct stat file;
	void *image;

	if (argc < 3)
		errx(OWN_FAILURE, "usage: load MODULE PARAMETERS [N]");

	module = open(argv[1], O_RDONLY);
	if (module < 0 || fstat(module, &file))
		err(OWN_FAILURE, "%s", argv[1]);
	image = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, module, 0);
	if (image == MAP_FAILED)
		err(OWN_FAILURE, "%s", argv[1]);

	if (argc > 3)
		fault = arm_fault(argv[3]);
	result = syscall(SYS_init_module, image, (unsigned long)file.st_size, argv[2]) ? errno : 0;
	if (fault >= 0)
		disarm_fault(fault);
	return result;
}
