// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/base.h"
#include "base/text.h"
#include "mca.h"

#define OLDEST_VERSION 14
#define INSTALL_HINT "install the package llvm, or set LLVM_MCA"
/* How llvm-mca names the source in its messages. */
#define STDIN_PREFIX "<stdin>:"

struct output {
	char *out;
	char *err;
	int status; /* from waitpid() */
};

static void output_release(struct output *output)
{
	free(output->out);
	free(output->err);
	*output = (struct output){};
}

static char *read_back(FILE *file)
{
	char *text = NULL;
	size_t size = 0;

	if (fseek(file, 0, SEEK_SET))
		return NULL;
	if (getdelim(&text, &size, '\0', file) >= 0)
		return text;
	free(text);
	return feof(file) ? strdup("") : NULL;
}

static int spawn_and_wait(const char *const *argv, FILE *const *streams, int *status)
{
	posix_spawn_file_actions_t actions;
	pid_t pid;
	int err;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&actions, fileno(streams[fd]), fd);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return pt_fail(-err, "cannot run %s: %s; " INSTALL_HINT, argv[0], strerror(err));
	if (waitpid(pid, status, 0) < 0)
		return pt_fail_errno("cannot wait for %s", argv[0]);
	return 0;
}

/* Files in memory stand in for pipes, so that no stream can fill while we wait on another. */
static int capture(const char *const *argv, const char *input, struct output *output)
{
	FILE *streams[3] = {};
	int err = 0;

	for (int i = 0; i < 3 && !err; i++) {
		streams[i] = fdopen(memfd_create("llvm-mca", MFD_CLOEXEC), "w+");
		if (!streams[i])
			err = pt_fail_errno("cannot make a file in memory");
	}
	if (!err && (fputs(input, streams[0]) == EOF || fseek(streams[0], 0, SEEK_SET)))
		err = pt_fail_errno("cannot write llvm-mca's input");
	if (!err)
		err = spawn_and_wait(argv, streams, &output->status);
	if (!err) {
		output->out = read_back(streams[1]);
		output->err = read_back(streams[2]);
		if (!output->out || !output->err)
			err = pt_nomem();
	}
	for (int i = 0; i < 3; i++)
		if (streams[i])
			fclose(streams[i]);
	return err;
}

static int version_in_name(const char *name)
{
	static const char stem[] = "llvm-mca-";
	char *end;
	long version;

	if (!pt_starts_with(name, stem))
		return 0;
	version = strtol(name + strlen(stem), &end, 10);
	return *end || version > 9999 ? 0 : (int)version;
}

static int newest_in_folder(const char *folder, int newest)
{
	DIR *dir = opendir(folder);
	struct dirent *entry;
	char path[PATH_MAX];

	if (!dir)
		return newest;
	while ((entry = readdir(dir))) {
		int version = version_in_name(entry->d_name);

		if (version <= newest)
			continue;
		snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name);
		if (!access(path, X_OK))
			newest = version;
	}
	closedir(dir);
	return newest;
}

/* Debian installs each version as llvm-mca-N. Returns the highest N, or 0. */
static int newest_numbered(void)
{
	char *path = strdup(getenv("PATH") ?: "/usr/bin"), *rest = path;
	int newest = 0;

	while (rest)
		newest = newest_in_folder(strsep(&rest, ":"), newest);
	free(path);
	return newest;
}

static void copy_word_after(const char *text, const char *label, char *word)
{
	const char *start = strstr(text, label);

	start = start ? start + strlen(label) : "";
	snprintf(word, MCA_NAME_SIZE, "%.*s", (int)strcspn(start, " \r\n"), start);
}

/* Returns its major version. */
static int identify(struct mca *mca)
{
	const char *const argv[] = { mca->program, "--version", NULL };
	struct output output = {};
	int err = capture(argv, "", &output);

	if (!err) {
		copy_word_after(output.out, "LLVM version ", mca->version);
		copy_word_after(output.out, "Host CPU: ", mca->host_cpu);
		copy_word_after(output.out, "Default target: ", mca->host_triple);
		if (output.status || !mca->version[0])
			err = pt_fail(-ENOEXEC, "%s --version names no LLVM; " INSTALL_HINT,
				      mca->program);
	}
	output_release(&output);
	return err ?: (int)strtol(mca->version, NULL, 10);
}

int mca_open(struct mca *mca)
{
	const char *chosen = getenv("LLVM_MCA");
	int version, numbered = 0;

	*mca = (struct mca){};
	if (!chosen || !chosen[0]) {
		chosen = "llvm-mca";
		numbered = newest_numbered();
	}
	snprintf(mca->program, sizeof(mca->program), "%s", chosen);
	version = identify(mca);
	/* A newer LLVM knows more CPUs, and knows them better. */
	if (numbered && numbered > version) {
		snprintf(mca->program, sizeof(mca->program), "llvm-mca-%d", numbered);
		version = identify(mca);
	}
	if (version < 0)
		return version;
	if (version < OLDEST_VERSION)
		return pt_fail(-ENOTSUP,
			       "%s is from LLVM %s, and %d or later is needed; " INSTALL_HINT,
			       mca->program, mca->version, OLDEST_VERSION);
	return 0;
}

static int simulate(const struct mca *mca, const struct mca_job *job, struct output *output)
{
	char iterations[16];
	const char *const argv[] = {
		mca->program,
		"-mtriple",
		job->triple,
		"-mcpu",
		job->cpu,
		"-iterations",
		iterations,
		job->may_alias ? "-noalias=false" : "-noalias=true",
		job->timeline ? "-timeline=true" : "-timeline=false",
		"-timeline-max-iterations=4",
		"-timeline-max-cycles=120",
		"-dispatch-stats",
		"-scheduler-stats",
		"-bottleneck-analysis",
		"-show-encoding",
		"-output-asm-variant=0",
		job->features ? "-mattr" : NULL,
		job->features,
		NULL,
	};

	snprintf(iterations, sizeof(iterations), "%d", job->iterations);
	output_release(output);
	return capture(argv, job->source, output);
}

static bool lacks_cpu(const struct output *output)
{
	return strstr(output->err, "is not a recognized processor") ||
	       strstr(output->err, "Available CPUs") || strstr(output->err, "unable to get target");
}

/* llvm-mca refuses another architecture's CPU before it reads any assembly. */
static int simulate_where_known(const struct mca *mca, struct mca_job *job, struct output *output)
{
	static const char *const others[] = { "x86_64", "aarch64", "powerpc64le", "riscv64" };
	const char *first = job->likely_triple ?: mca->host_triple;
	bool search = !job->triple;
	int err;

	if (search)
		job->triple = first;
	err = simulate(mca, job, output);
	for (size_t i = 0; search && !err && lacks_cpu(output) && i < ARRAY_SIZE(others); i++) {
		if (pt_starts_with(first, others[i]))
			continue;
		job->triple = others[i];
		err = simulate(mca, job, output);
	}
	if (!err && lacks_cpu(output))
		return pt_fail(-ENODEV, "LLVM %s has no CPU '%s'%s%s; '%s -mcpu=help' lists them",
			       mca->version, job->cpu, search ? "" : " for ",
			       search ? "" : job->triple, mca->program);
	return err;
}

/*
 * "<stdin>:2:1: error: invalid instruction mnemonic 'bogus'", and then the line itself. Before
 * version 19 llvm-mca goes on without that line, and exits with 0.
 */
static int fail_on_line(const struct mca_job *job, const char *message)
{
	int length = (int)strcspn(message, "\n");
	const char *line = message + length + strspn(message + length, "\n ");

	return pt_fail(-EINVAL, "%s:%.*s: %.*s", job->source_name, length, message,
		       (int)strcspn(line, "\n"), line);
}

static int check_messages(const struct mca *mca, const struct mca_job *job, struct output *output)
{
	static const char unsupported[] = "note: instruction: ";
	const char *detail = strstr(output->err, unsupported), *first_error = NULL;

	/* They quote the source, and a tab would be escaped. */
	for (char *tab = output->err; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	if (detail) {
		detail += strlen(unsupported);
		detail += strspn(detail, " ");
		return pt_fail(-ENOTSUP, "%s: LLVM %s's model of %s lacks this instruction: %.*s",
			       job->source_name, mca->version, job->cpu, (int)strcspn(detail, "\n"),
			       detail);
	}
	for (const char *line = output->err; *line; line += strspn(line, "\n")) {
		size_t length = strcspn(line, "\n");

		if (memmem(line, length, "error: ", strlen("error: "))) {
			if (pt_starts_with(line, STDIN_PREFIX))
				return fail_on_line(job, line + strlen(STDIN_PREFIX));
			first_error = first_error ?: line;
		}
		line += length;
	}
	if (WIFSIGNALED(output->status))
		return pt_fail(-ECHILD, "%s died on %s: %s", mca->program, job->source_name,
			       strsignal(WTERMSIG(output->status)));
	if (!first_error && !output->status)
		return 0;
	first_error = first_error ?: output->err;
	return pt_fail(-EINVAL, "%s: %s failed: %.*s", job->source_name, mca->program,
		       (int)strcspn(first_error, "\n"), first_error);
}

int mca_run(const struct mca *mca, struct mca_job *job, char **report, char **messages)
{
	struct output output = {};
	int err = simulate_where_known(mca, job, &output) ?: check_messages(mca, job, &output);

	*report = output.out;
	*messages = output.err;
	return err;
}
