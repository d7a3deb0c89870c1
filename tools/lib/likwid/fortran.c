// SPDX-License-Identifier: LGPL-2.1-only
#include <string.h>

#include "fortran.h"
#include "include/likwid.h"

/* One more than a region's name may have, so that a longer one is refused and not cut short. */
#define TAG_MAX 4097

/* Drops the blanks with which Fortran pads a string. The result lasts until the next call. */
static const char *c_string(const char *tag, size_t len)
{
	static __thread char name[TAG_MAX + 1];

	while (len && tag[len - 1] == ' ')
		len--;
	*(char *)mempcpy(name, tag, len < TAG_MAX ? len : TAG_MAX) = '\0';
	return name;
}

void likwid_markerinit_(void)
{
	likwid_markerInit();
}

void likwid_markerthreadinit_(void)
{
	likwid_markerThreadInit();
}

void likwid_markerregisterregion_(const char *tag, size_t len)
{
	likwid_markerRegisterRegion(c_string(tag, len));
}

void likwid_markerstartregion_(const char *tag, size_t len)
{
	likwid_markerStartRegion(c_string(tag, len));
}

void likwid_markerstopregion_(const char *tag, size_t len)
{
	likwid_markerStopRegion(c_string(tag, len));
}

void likwid_markergetregion_(const char *tag, int *nr_events, double *events, double *seconds,
			     int *calls, size_t len)
{
	likwid_markerGetRegion(c_string(tag, len), nr_events, events, seconds, calls);
}

void likwid_markerresetregion_(const char *tag, size_t len)
{
	likwid_markerResetRegion(c_string(tag, len));
}

void likwid_markernextgroup_(void)
{
	likwid_markerNextGroup();
}

void likwid_markerclose_(void)
{
	likwid_markerClose();
}
