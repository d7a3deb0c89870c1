// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "fetch.h"

static void do_nothing(int number)
{
}

/* As with system(), an interrupt ends only apt, so that its files can be removed afterwards. */
static int run_apt(const char *const *argv, const char *folder, int output)
{
	struct sigaction wait_on = { .sa_handler = do_nothing, .sa_flags = SA_RESTART }, before;
	posix_spawn_file_actions_t actions;
	int status = 0, err;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (folder)
		posix_spawn_file_actions_addchdir_np(&actions, folder);
	sigaction(SIGINT, &wait_on, &before);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	if (!err && waitpid(pid, &status, 0) < 0)
		err = errno;
	sigaction(SIGINT, &before, NULL);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return pt_fail(
			-err,
			"--fetch needs apt, and cannot run %s: %s; name a Linux tree or tarball instead",
			argv[0], strerror(err));
	return status ? pt_fail(-EIO, "'%s %s %s' failed", argv[0], argv[1], argv[2]) : 0;
}

int fetch_choose(char package[NAME_MAX])
{
	static const char *const argv[] = { "apt-cache", "pkgnames", PACKAGE_PREFIX, NULL };
	FILE *names = tmpfile();
	char name[NAME_MAX];
	int err;

	if (!names)
		return pt_fail_errno("cannot make a temporary file");
	err = run_apt(argv, NULL, fileno(names));
	rewind(names);
	*package = '\0';
	while (!err && fgets(name, sizeof(name), names))
		if (strverscmp(pt_trim(name), package) > 0)
			snprintf(package, NAME_MAX, "%s", name);
	fclose(names);
	if (!err && !*package)
		err = pt_fail(-ENOENT, "apt knows no " PACKAGE_PREFIX
				       "* package; run 'sudo apt-get update' first");
	return err;
}

/* Gives a descriptor of the folder's .deb, or -ENOENT. */
static int take_and_remove(const char *folder)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;
	int fd = -1;

	while (listing && (entry = readdir(listing))) {
		if (fd < 0 && !strcmp(strrchr(entry->d_name, '.') ?: "", ".deb"))
			fd = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC);
		unlinkat(dirfd(listing), entry->d_name, 0);
	}
	if (listing)
		closedir(listing);
	rmdir(folder);
	return fd < 0 ? -ENOENT : fd;
}

int fetch_package(const char *package)
{
	const char *const argv[] = { "apt-get", "download", package, NULL };
	char folder[PATH_MAX];
	int fd, err;

	/* The package has 150 MB, and /tmp is often in memory. */
	snprintf(folder, sizeof(folder), "%s/pmutab-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	if (!mkdtemp(folder))
		return pt_fail_errno("cannot make a folder like %s", folder);
	err = run_apt(argv, folder, STDERR_FILENO);
	fd = take_and_remove(folder);
	if (err && fd >= 0)
		close(fd);
	return err ?: fd >= 0 ? fd : pt_fail(fd, "apt-get downloaded no package for %s", package);
}
