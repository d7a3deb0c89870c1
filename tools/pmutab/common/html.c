// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"
#include "common/cli.h"
#include "common/html.h"

#define MAX_COMMAND_LINE (4 << 20)

static int check_writable(const char *path)
{
	char folder[PATH_MAX];
	struct stat st;

	snprintf(folder, sizeof(folder), "%s", path);
	if (stat(path, &st))
		return errno != ENOENT || !*path || access(dirname(folder), W_OK) ?
			       pt_fail_errno("cannot write %s", path) :
			       0;
	if (S_ISDIR(st.st_mode))
		return pt_fail(-EISDIR, "cannot write %s: it is a folder", path);
	return access(path, W_OK) ? pt_fail_errno("cannot write %s", path) : 0;
}

static void add_text(FILE *rows, const char *kind, const char *field, const char *text)
{
	const struct pt_column columns[] = { { "kind" }, { field } };
	const struct pt_cell cells[] = { pt_text(kind), pt_text(text) };
	struct pt_rows printer;

	pt_rows_init(&printer, rows, PT_FORMAT_JSON, columns, ARRAY_SIZE(columns));
	pt_rows_add(&printer, cells);
	pt_rows_finish(&printer);
}

void html_add_note(FILE *rows, const char *note)
{
	add_text(rows, "note", "reason", note);
}

/* The command line, as the user typed it: the program of "pmutab report" is pmutab-report. */
static void add_title(FILE *rows)
{
	const char *command = strrchr(program_invocation_short_name, '-');
	struct pt_strbuf words = {}, title = {};

	pt_buf_printf(&title, "pmutab%s%s", command ? " " : "", command ? command + 1 : "");
	if (!pt_read_file("/proc/self/cmdline", MAX_COMMAND_LINE, &words)) {
		const char *all = pt_buf_str(&words);

		for (size_t at = strlen(all) + 1; at < words.len; at += strlen(all + at) + 1) {
			pt_buf_putc(&title, ' ');
			pt_escape_shell(&title, all + at);
		}
		pt_buf_free(&words);
	}
	add_text(rows, "title", "text", pt_buf_str(&title));
	pt_buf_free(&title);
}

void html_add_tree(FILE *rows, const struct pmutab_plan_info *plan)
{
	static const struct pt_column columns[] = {
		{ "kind" }, { "name" }, { "label" }, { "level" }
	};
	struct pt_rows printer;

	pt_rows_init(&printer, rows, PT_FORMAT_JSON, columns, ARRAY_SIZE(columns));
	for (int i = 0; i < plan->nr_metrics; i++) {
		const struct pmutab_plan_metric *metric = plan->metrics[i];
		const struct pt_cell cells[] = { pt_text("node"), pt_text(metric->name),
						 pt_text(metric->title), pt_int(metric->level) };

		if (metric->level)
			pt_rows_add(&printer, cells);
	}
	pt_rows_finish(&printer);
}

int html_open(struct html_page *page, const char *path)
{
	char program[PATH_MAX];
	int err;

	*page = (struct html_page){ .path = path };
	if (!path)
		return 0;
	err = check_writable(path) ?: cli_command_path("html", program);
	if (err)
		return err;
	page->rows = tmpfile();
	if (!page->rows)
		return pt_fail_errno("cannot create a temporary file for --html");
	fcntl(fileno(page->rows), F_SETFD, FD_CLOEXEC);
	add_title(page->rows);
	return 0;
}

static int run_program(const struct html_page *page)
{
	char *argv[3] = { NULL, (char *)page->path };
	int status;
	pid_t pid;

	if (fflush(page->rows) || ferror(page->rows) || lseek(fileno(page->rows), 0, SEEK_SET))
		return pt_fail_errno("cannot keep the rows for --html in /tmp");
	/* While it is ignored, children leave no status. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		dup2(fileno(page->rows), STDIN_FILENO);
		cli_exec_command("html", argv);
		_exit(cli_fail(EXIT_FAILURE));
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return pt_fail_errno("cannot run pmutab-html");
	return status ? pt_fail(-EIO, "the page %s was not written", page->path) : 0;
}

int html_close(struct html_page *page, int err)
{
	if (!page->rows)
		return err;
	if (!err)
		err = run_program(page);
	fclose(page->rows);
	page->rows = NULL;
	return err;
}
