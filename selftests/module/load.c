// SPDX-License-Identifier: GPL-2.0-only
/* load MODULE PARAMETERS: exits with the errno of one attempt. busybox's insmod makes two. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int module = argc == 3 ? open(argv[1], O_RDONLY) : -1;

	if (module < 0)
		errx(255, "usage: load MODULE PARAMETERS");
	return syscall(SYS_finit_module, module, argv[2], 0) ? errno : 0;
}
