// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "textfile.h"

int textfile_open(struct textfile *file, const char *path)
{
	const char *slash = strrchr(path, '/');
	char folder[PATH_MAX] = ".";
	struct stat status;

	file->path = path;
	file->name = slash ? slash + 1 : path;
	if (slash)
		snprintf(folder, sizeof(folder), "%.*s", (int)(file->name - path), path);
	file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file->folder < 0 || fstat(file->folder, &status))
		return pt_fail_errno("cannot write %s", path);
	file->owner = (struct identity){ status.st_uid, status.st_gid };
	if (!*file->name || (!fstatat(file->folder, file->name, &status, AT_SYMLINK_NOFOLLOW) &&
			     !S_ISREG(status.st_mode)))
		return pt_fail(-EINVAL, "%s is not a regular file, so it cannot be replaced", path);
	return 0;
}

static int write_page(int fd, const struct pt_strbuf *page)
{
	FILE *stream = fdopen(fd, "w");

	if (!stream) {
		close(fd);
		return pt_nomem();
	}
	/* node_exporter runs as another user, whatever our umask. */
	fchmod(fd, 0644);
	fwrite(page->data, 1, page->len, stream);
	return cli_close_output(stream);
}

int textfile_write(const struct textfile *file, const struct pt_strbuf *page)
{
	char draft[NAME_MAX];
	int fd, err;

	/* The collector reads only names that end in .prom. */
	snprintf(draft, sizeof(draft), ".pmutab-export.%d", getpid());
	unlinkat(file->folder, draft, 0);
	fd = openat(file->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return pt_fail_errno("cannot write %s as user %u", file->path, geteuid());
	err = write_page(fd, page);
	if (err)
		err = pt_fail_within(err, "%s", file->path);
	else if (renameat(file->folder, draft, file->folder, file->name))
		err = pt_fail_errno("cannot replace %s", file->path);
	if (err)
		unlinkat(file->folder, draft, 0);
	return err;
}
