// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <unistd.h>

#include "base/syscall.h"
#include "progress.h"

#define BAR "##############################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define LINE_WIDTH 72
/* Redrawing keeps the terminal busy during the next run. */
#define REDRAW_NSEC (100 * PT_NSEC_PER_MSEC)

static void draw(struct progress *progress)
{
	int done = progress->done, total = progress->total;
	char line[LINE_WIDTH], left[32] = "";

	progress->drawn = pt_now();
	if (done)
		snprintf(left, sizeof(left), ", %.0f s left",
			 (double)(progress->drawn - progress->start) / 1e9 * (total - done) / done);
	snprintf(line, sizeof(line), "[%-*.*s] %d/%d runs%s", BAR_WIDTH, BAR_WIDTH * done / total,
		 BAR, done, total, left);
	fprintf(stderr, "\r%-*s", LINE_WIDTH, line);
}

void progress_start(struct progress *progress, int total, bool wanted)
{
	*progress = (struct progress){
		.total = total,
		.visible = wanted && isatty(STDERR_FILENO),
		.start = pt_now(),
	};
	if (progress->visible)
		draw(progress);
}

void progress_step(struct progress *progress)
{
	progress->done++;
	if (progress->visible && pt_now() - progress->drawn >= REDRAW_NSEC)
		draw(progress);
}

void progress_erase(const struct progress *progress)
{
	if (progress->visible)
		fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
