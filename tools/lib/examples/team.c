// SPDX-License-Identifier: GPL-2.0-only
/* Three ways to mark an OpenMP loop. cc -fopenmp team.c $(pkg-config --cflags --libs pmutab) */
#include <stdlib.h>

#include <pmutab/region.h>

#pragma GCC diagnostic ignored "-Wunknown-pragmas" /* without -fopenmp, it has one thread */

#define PAGES 4000
#define PAGE_SIZE 4096

/* Each thread of the team that calls this takes a share of the loop. */
static void fill(volatile char **pages)
{
#pragma omp for
	for (int i = 0; i < PAGES; i++) {
		pages[i] = malloc(PAGE_SIZE);
		if (pages[i])
			pages[i][0] = 1;
	}
}

int main(void)
{
	static volatile char *pages[3][PAGES];

	pmutab_region_begin_team("team");
#pragma omp parallel
	fill(pages[0]);
	pmutab_region_end("team");

#pragma omp parallel
	{
		pmutab_region_begin("each");
		fill(pages[1]);
		pmutab_region_end("each");
	}

	/* This counts only the thread that makes the calls, and the report says so. */
	pmutab_region_begin("master");
#pragma omp parallel
	fill(pages[2]);
	pmutab_region_end("master");
	return 0;
}
