// SPDX-License-Identifier: LGPL-2.1-only
/* Naming each process's file of results, and writing it without destroying another's. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/region_thread.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/text.h"

#define MAX_SUFFIXES 16

void pt_region_warn(const char *fmt, ...)
{
	struct pt_strbuf line = {};
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	pt_buf_puts(&line, "pmutab regions: ");
	pt_escape_terminal(&line, text ?: "out of memory");
	pt_buf_putc(&line, '\n');
	pt_buf_write(&line, stderr);
	pt_buf_free(&line);
	free(text);
}

/* These may lead to a regular file, which the program's own output goes to as well. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
	       pt_starts_with(path, "/dev/fd/") || pt_starts_with(path, "/proc/self/fd/") ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static int make_path(struct pt_strbuf *path, const struct pt_region_report *report)
{
	const struct pt_region_settings *settings = report->settings;
	bool has_rank = false, has_host = false, has_pid = false;
	const struct pt_results *results = report->results;

	pt_buf_puts(path, settings->folder);
	for (const char *c = settings->pattern; *c; c++) {
		if (*c != '%' || *++c == '%') {
			pt_buf_putc(path, *c);
		} else if (*c == 'r') {
			pt_buf_u64(path, settings->rank < 0 ? 0 : settings->rank);
			has_rank = true;
		} else if (*c == 'h') {
			pt_buf_puts(path, settings->host);
			has_host = true;
		} else if (*c == 'p') {
			pt_buf_u64(path, results->pid);
			has_pid = true;
		} else {
			return pt_fail(-EINVAL,
				       "in PMUTAB_OUTPUT=%s, %% must come before r, h, p or %%",
				       settings->pattern);
		}
	}
	if (is_stream(pt_buf_str(path)))
		return 0;
	/* Add what the pattern left out, where another process would get the same name. */
	if (settings->rank > 0 && !has_rank && !(has_host && has_pid))
		pt_buf_printf(path, ".%d", settings->rank);
	for (int i = 0; i < (results->parent && !has_pid) + results->nr_suffixes; i++)
		pt_buf_printf(path, ".%d", results->pid);
	return path->failed ? pt_nomem() : 0;
}

/* Closes @fd. The file's identity is kept, to tell later whether it is still ours. */
static int print_to(const struct pt_region_report *report, int fd, const char *path)
{
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
	struct stat status;
	int err;

	if (!stream) {
		err = pt_fail_errno("cannot write %s", path);
		if (fd >= 0)
			close(fd);
		return err;
	}
	err = pt_region_print(report, stream);
	if (!fflush(stream) && !fstat(fd, &status)) {
		report->results->file_inode = status.st_ino;
		report->results->file_time = status.st_mtim;
	}
	if (fclose(stream) && !err)
		return pt_fail_errno("cannot write %s", path);
	return err ? pt_fail_within(err, "%s", path) : 0;
}

/* Whoever reads a server's file sees one flush or the next, and never half of one. */
static int replace_own(const struct pt_region_report *report, const char *path, mode_t mode)
{
	char *real = realpath(path, NULL), *beside;
	struct pt_results before = *report->results;
	int fd, err;

	if (!real ||
	    asprintf(&beside, "%.*s/.pmutab-XXXXXX", (int)(strrchr(real, '/') - real), real) < 0) {
		free(real);
		return pt_fail_errno("cannot write %s", path);
	}
	fd = mkostemp(beside, O_CLOEXEC);
	if (fd >= 0)
		fchmod(fd, mode);
	err = print_to(report, fd, path);
	if (!err && rename(beside, real))
		err = pt_fail_errno("cannot write %s", path);
	if (err && fd >= 0) {
		unlink(beside);
		report->results->file_inode = before.file_inode;
		report->results->file_time = before.file_time;
	}
	free(beside);
	free(real);
	return err;
}

static bool is_before(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? a->tv_sec < b->tv_sec : a->tv_nsec < b->tv_nsec;
}

/* Gives 1 if another process has written the file since this one started. */
static int write_file(const struct pt_region_report *report, const char *path)
{
	const struct pt_results *results = report->results;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), ret = 1;
	struct stat status;

	if (fd < 0)
		return pt_fail_errno("cannot write %s", path);
	/* Some file systems have no locks. Only two writers at the same moment need one. */
	TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	if (stat(path, &status)) {
		ret = pt_fail_errno("cannot write %s", path);
	} else if (status.st_ino == results->file_inode &&
		   !is_before(&results->file_time, &status.st_mtim)) {
		ret = replace_own(report, path, status.st_mode & ACCESSPERMS);
	} else if (!status.st_size || is_before(&status.st_mtim, &report->settings->load_time)) {
		if (status.st_size && report->settings->rank <= 0)
			pt_region_warn("replacing the earlier results in %s", path);
		ret = ftruncate(fd, 0) ? pt_fail_errno("cannot write %s", path) :
					 print_to(report, fcntl(fd, F_DUPFD_CLOEXEC, 0), path);
	}
	/* A child that was forked meanwhile would keep the lock. */
	flock(fd, LOCK_UN);
	close(fd);
	return ret;
}

static int write_path(const struct pt_region_report *report, struct pt_strbuf *path)
{
	struct pt_results *results = report->results;
	int ret = make_path(path, report), nr_before = results->nr_suffixes;

	if (ret)
		return ret;
	if (is_stream(pt_buf_str(path)))
		return print_to(report, open(pt_buf_str(path), O_WRONLY | O_APPEND | O_CLOEXEC),
				pt_buf_str(path));
	while ((ret = write_file(report, pt_buf_str(path))) > 0) {
		if (++results->nr_suffixes > MAX_SUFFIXES)
			return pt_fail(-EEXIST, "another process has written %s", pt_buf_str(path));
		pt_buf_printf(path, ".%d", results->pid);
	}
	if (!ret && results->nr_suffixes > nr_before)
		pt_region_warn(
			"another process has written PMUTAB_OUTPUT, so the results are in %s",
			pt_buf_str(path));
	return ret;
}

static void warn_of_refusals(struct pt_results *results)
{
	static const struct {
		char text[72];
		int limit;
	} reasons[PT_NR_REFUSALS] = {
		[PT_BAD_NAME] = { "a region's name must have 1 to %d bytes", PT_MAX_REGION_NAME },
		[PT_TOO_DEEP] = { "regions may be nested only %d deep", PT_MAX_REGION_DEPTH },
		[PT_TOO_MANY] = { "a thread may have only %d regions", PT_MAX_REGIONS },
		[PT_INTERRUPTED] = { "a signal handler interrupted another region call" },
		[PT_NO_MEMORY] = { "memory ran out" },
	};

	for (int i = 0; i < PT_NR_REFUSALS; i++) {
		uint64_t calls = __atomic_exchange_n(&results->refused[i], 0, __ATOMIC_RELAXED);
		char reason[sizeof(reasons->text) + 16];

		if (!calls)
			continue;
		snprintf(reason, sizeof(reason), reasons[i].text, reasons[i].limit);
		pt_region_warn("%" PRIu64 " %s not counted, because %s", calls,
			       calls == 1 ? "call was" : "calls were", reason);
	}
}

/* A number that changes whenever the results do, and is 0 if there are none. */
static uint64_t identify(const struct pt_region_report *report)
{
	uint64_t id = 0;

	for (const struct pt_region_table *table = report->tables; table; table = table->next) {
		for (const struct pt_region *region = table->first; region; region = region->next) {
			unsigned int faults = pt_region_faults(region);

			id = id * PT_GOLDEN_RATIO + region->last_end + region->first_begin +
			     (faults & PT_REGION_OPEN ? 2 * faults + report->is_final : faults);
		}
	}
	return id;
}

int pt_region_output(const struct pt_region_report *report)
{
	uint64_t id = identify(report);
	struct pt_strbuf path = {};
	int err = 0;

	warn_of_refusals(report->results);
	if (id == report->results->written_id)
		return 0;
	if (report->settings->pattern)
		err = write_path(report, &path);
	pt_buf_free(&path);
	/* A long job's results are not lost to a mistyped folder. */
	if (err)
		pt_region_warn("%s", pmutab_error());
	if (err || !report->settings->pattern)
		err = pt_region_print(report, stderr) ?: err;
	if (!err)
		report->results->written_id = id;
	report->results->nr_writes++;
	return err;
}
