/* SPDX-License-Identifier: GPL-2.0-only */
/* The recording's file. It takes its name only when complete, so a failure costs no old one. */
#ifndef PMUTAB_SAMPLER_OUTPUT_H
#define PMUTAB_SAMPLER_OUTPUT_H

struct output {
	const char *path;
	char *partial; /* NULL when writing to a device */
	int fd;
};

int output_create(struct output *out, const char *path);
/* Keeps any file of that name as NAME.old. */
int output_commit(struct output *out);
void output_discard(struct output *out);

#endif
