/* SPDX-License-Identifier: GPL-2.0-only */
/* Running llvm-mca. */
#ifndef PMUTAB_PREDICT_MCA_H
#define PMUTAB_PREDICT_MCA_H

#include <limits.h>
#include <stdbool.h>

#define MCA_NAME_SIZE 64

struct mca {
	char program[PATH_MAX];
	char version[MCA_NAME_SIZE];
	char host_cpu[MCA_NAME_SIZE];
	char host_triple[MCA_NAME_SIZE];
};

struct mca_job {
	const char *source;
	const char *source_name; /* for messages */
	const char *cpu;
	const char *features; /* or NULL */
	const char *triple; /* NULL to use, and be set to, whichever knows the CPU */
	const char *likely_triple; /* to try first, or NULL for the host's */
	int iterations;
	bool may_alias;
	bool timeline;
};

/* Finds $LLVM_MCA, or else the newest llvm-mca in $PATH. */
int mca_open(struct mca *mca);

/* The caller frees the report and llvm-mca's messages, even after a failure. */
int mca_run(const struct mca *mca, struct mca_job *job, char **report, char **messages);

#endif
