// SPDX-License-Identifier: LGPL-2.1-only
#include <stdio.h>
#include <stdlib.h>

#include "base/import_file.h"

static bool trusts_environment;

void pt_imported_trust_environment(void)
{
	trusts_environment = true;
}

static const char *read_environment(const char *name)
{
	return trusts_environment ? getenv(name) : secure_getenv(name);
}

int pt_imported_path(char path[PATH_MAX])
{
	const char *data = read_environment("XDG_DATA_HOME"), *home = read_environment("HOME");
	bool use_data = data && *data == '/';

	if (!use_data && (!home || !*home))
		return pt_fail(-ENOENT, "there is no data folder: set HOME or XDG_DATA_HOME");
	if (snprintf(path, PATH_MAX, "%s%s/pmutab/imported.bin", use_data ? data : home,
		     use_data ? "" : "/.local/share") >= PATH_MAX)
		return pt_fail(-ENAMETOOLONG, "the data folder's path is too long");
	return 0;
}
