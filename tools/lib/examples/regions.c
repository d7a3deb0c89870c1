// SPDX-License-Identifier: GPL-2.0-only
/* cc regions.c $(pkg-config --cflags --libs pmutab) */
#include <stdio.h>

#include <pmutab/region.h>

#define N 1024

static double grid[N][N];

int main(void)
{
	double sum = 0;

	pmutab_region_begin("fill");
	for (int row = 0; row < N; row++)
		for (int column = 0; column < N; column++)
			grid[row][column] = row + column;
	pmutab_region_end("fill");

	pmutab_region_begin("solve");
	for (int column = 0; column < N; column++) {
		pmutab_region_begin("column");
		for (int row = 0; row < N; row++)
			sum += grid[row][column];
		pmutab_region_end("column");
	}
	pmutab_region_end("solve");

	printf("%.0f\n", sum);
	return 0;
}
