// SPDX-License-Identifier: LGPL-2.1-only
/* Naming each process's file of results. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/region_report.h"
#include "base/text.h"

enum {
	HAS_RANK = 1 << 0,
	HAS_HOST = 1 << 1,
	HAS_PID = 1 << 2,
};

/* Slurm's comes last, because mpirun inside a job leaves it the same for all ranks of a host. */
static int launcher_rank(void)
{
	static const char variables[][24] = {
		"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK",    "PMI_RANK",
		"PALS_RANKID",		"FLUX_TASK_RANK",      "SLURM_PROCID",
	};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *text = getenv(variables[i]);
		uint64_t rank;

		if (text && pt_parse_u64(text, &rank) && rank <= INT_MAX)
			return (int)rank;
	}
	return -1;
}

/* Gives the HAS_ flags of what it replaced. */
static int expand(struct pt_strbuf *path, const char *pattern,
		  const struct pt_region_output *output)
{
	int used = 0;

	for (const char *c = pattern; *c; c++) {
		if (*c != '%') {
			pt_buf_putc(path, *c);
			continue;
		}
		switch (*++c) {
		case 'r':
			pt_buf_u64(path, output->rank < 0 ? 0 : output->rank);
			used |= HAS_RANK;
			break;
		case 'h':
			pt_buf_puts(path, output->host);
			used |= HAS_HOST;
			break;
		case 'p':
			pt_buf_u64(path, output->pid);
			used |= HAS_PID;
			break;
		case '%':
			pt_buf_putc(path, '%');
			break;
		default:
			return pt_fail(-EINVAL,
				       "PMUTAB_OUTPUT=%s: %% must come before r, h, p or %%",
				       pattern);
		}
	}
	return used;
}

/* Adds what the pattern left out, where another process would otherwise get the same name. */
static void make_unique(struct pt_strbuf *path, int used, const struct pt_region_output *output,
			bool forked)
{
	bool names_process = (used & HAS_HOST) && (used & HAS_PID);

	if (output->rank > 0 && !(used & HAS_RANK) && !names_process)
		pt_buf_printf(path, ".%d", output->rank);
	if (forked && !(used & HAS_PID))
		pt_buf_printf(path, ".%d", output->pid);
}

static bool is_stream(const char *pattern)
{
	static const char names[][12] = { "/dev/stdout", "/dev/stderr", "/dev/null", "/dev/tty" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(pattern, names[i]))
			return true;
	return false;
}

static int choose_path(struct pt_region_output *output, struct pt_arena *arena, const char *pattern,
		       bool forked)
{
	/* The program may change its folder before it exits. */
	char *folder = *pattern == '/' ? NULL : realpath(".", NULL);
	struct pt_strbuf path = {};
	int used;

	if (folder)
		pt_buf_printf(&path, "%s/", folder);
	free(folder);
	used = expand(&path, pattern, output);
	if (used >= 0) {
		output->append = is_stream(pattern);
		if (!output->append)
			make_unique(&path, used, output, forked);
		output->path = path.failed ? NULL : pt_strdup(arena, pt_buf_str(&path));
		used = output->path ? 0 : pt_nomem();
	}
	pt_buf_free(&path);
	return used;
}

static int choose_format(struct pt_region_output *output, const char *name)
{
	output->format = output->path ? PT_FORMAT_JSON : PT_FORMAT_TEXT;
	return name && *name ? pt_format_parse("PMUTAB_FORMAT", name, &output->format) : 0;
}

int pt_region_output_init(struct pt_region_output *output, struct pt_arena *arena, bool forked)
{
	const char *pattern = secure_getenv("PMUTAB_OUTPUT");
	int err = 0;

	output->rank = launcher_rank();
	output->pid = getpid();
	gethostname(output->host, sizeof(output->host) - 1);
	if (pattern && *pattern)
		err = choose_path(output, arena, pattern, forked);
	return err ?: choose_format(output, secure_getenv("PMUTAB_FORMAT"));
}
