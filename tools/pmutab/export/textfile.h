/* SPDX-License-Identifier: GPL-2.0-only */
/* A file for node_exporter's textfile collector. */
#ifndef PMUTAB_EXPORT_TEXTFILE_H
#define PMUTAB_EXPORT_TEXTFILE_H

#include "base/strbuf.h"
#include "privileges.h"

struct textfile {
	const char *path, *name;
	int folder; /* kept open, since the way to it may be closed to the user that we become */
	struct identity owner; /* of the folder */
};

int textfile_open(struct textfile *file, const char *path);
/* A reader sees the old page or the new, whole. */
int textfile_write(const struct textfile *file, const struct pt_strbuf *page);

#endif /* PMUTAB_EXPORT_TEXTFILE_H */
