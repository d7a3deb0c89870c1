// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base.h"
#include "sampler/output.h"
#include "util/containers.h"

int output_create(struct output *out, const char *path)
{
	struct stat st;
	bool special = !stat(path, &st) && !S_ISREG(st.st_mode);

	*out = (struct output){ .path = path };
	if (!strcmp(path, "-") || (special && S_ISFIFO(st.st_mode)))
		return pt_fail(-ESPIPE, "a recording must go to a file, not a pipe");
	if (special) {
		out->fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		/* Only its owner can read it, as it shows the layout of address spaces. */
		out->partial = format("%s.XXXXXX", path);
		out->fd = mkostemp(out->partial, O_CLOEXEC);
	}
	if (out->fd >= 0)
		return 0;
	free(out->partial);
	return pt_fail_errno("cannot write %s", path);
}

int output_commit(struct output *out)
{
	char *old = format("%s.old", out->path);
	int err = 0;

	if (close(out->fd))
		err = pt_fail_errno("cannot write %s", out->path);
	else if (out->partial && rename(out->path, old) && errno != ENOENT)
		err = pt_fail_errno("the recording is in %s, as %s cannot become %s", out->partial,
				    out->path, old);
	else if (out->partial && rename(out->partial, out->path))
		err = pt_fail_errno("the recording is in %s, as it cannot become %s", out->partial,
				    out->path);
	free(old);
	free(out->partial);
	return err;
}

void output_discard(struct output *out)
{
	close(out->fd);
	if (out->partial)
		unlink(out->partial);
	free(out->partial);
}
