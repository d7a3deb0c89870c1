// SPDX-License-Identifier: GPL-2.0-only
/* The file that a command writes its results to. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"

/* A file that held something when it was opened. */
struct replaced_file {
	int fd;
	bool emptied;
};

static ssize_t replace_and_write(void *cookie, const char *bytes, size_t size)
{
	struct replaced_file *file = cookie;
	size_t done = 0;

	if (!file->emptied && ftruncate(file->fd, 0))
		return 0;
	file->emptied = true;
	while (done < size) {
		ssize_t written = write(file->fd, bytes + done, size - done);

		if (written <= 0)
			break;
		done += written;
	}
	return (ssize_t)done;
}

static int close_if_written(void *cookie)
{
	struct replaced_file *file = cookie;

	return file->emptied ? close(file->fd) : 0;
}

/* A command that succeeds with nothing to say must not leave older results to pass for its own. */
static void empty_after_success(int status, void *cookie)
{
	struct replaced_file *file = cookie;

	if (!status && !file->emptied && ftruncate(file->fd, 0)) {
		cli_message("cannot empty the output: %m");
		_exit(EXIT_FAILURE);
	}
}

static FILE *open_for_replacing(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	struct replaced_file *file;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return fdopen(fd, "w");
	file = calloc(1, sizeof(*file));
	if (!file || on_exit(empty_after_success, file)) {
		free(file);
		close(fd);
		return NULL;
	}
	file->fd = fd;
	return fopencookie(
		file, "w",
		(cookie_io_functions_t){ .write = replace_and_write, .close = close_if_written });
}

int cli_open_output(const char *path, bool append, FILE *fallback, FILE **stream)
{
	if (!path)
		*stream = fallback;
	else if (!strcmp(path, "-"))
		*stream = stdout;
	else
		*stream = append ? fopen(path, "ae") : open_for_replacing(path);
	return *stream ? 0 : pt_fail_errno("cannot write %s", path);
}

int cli_close_output(FILE *stream)
{
	bool lost_earlier = ferror(stream);

	if (stream == stdout || stream == stderr ? fflush(stream) : fclose(stream))
		return pt_fail_errno("cannot write the output");
	return lost_earlier ? pt_fail(-EIO, "some of the output could not be written") : 0;
}
