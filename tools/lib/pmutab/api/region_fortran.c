// SPDX-License-Identifier: LGPL-2.1-only
#include "api/region_fortran.h"
#include "api/region_table.h"

static void give(int *status, int result)
{
	if (status)
		*status = result;
}

static int call_with_text(int (*call)(const char *), const char *name, size_t len)
{
	/* A name that is too long must stay so, to be refused. */
	char text[PT_MAX_REGION_NAME + 2];

	while (len && name[len - 1] == ' ')
		len--;
	*(char *)mempcpy(text, name, len < sizeof(text) ? len : sizeof(text) - 1) = '\0';
	return call(text);
}

void pmutab_region_begin_(const char *name, int *status, size_t len)
{
	give(status, call_with_text(pmutab_region_begin, name, len));
}

void pmutab_region_begin_team_(const char *name, int *status, size_t len)
{
	give(status, call_with_text(pmutab_region_begin_team, name, len));
}

void pmutab_region_end_(const char *name, int *status, size_t len)
{
	give(status, call_with_text(pmutab_region_end, name, len));
}

void pmutab_region_flush_(int *status)
{
	give(status, pmutab_region_flush());
}
