// SPDX-License-Identifier: GPL-2.0-only
/* Saves the part of sysfs and procfs that pmutab reads. Only what is listed here is saved. */
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sysroot.h"
#include "common/cli.h"
#include "doctor.h"

#define CPU_DIR "/sys/devices/system/cpu"

/* Of a file with keys, only the lines that start with one of them are saved, and empty ones. */
static const struct item {
	char pattern[72];
	enum {
		WHOLE,
		CPUINFO,
		STATUS,
		LIMITS,
		NO_LINES
	} keys;
} items[] = {
	{ PT_PMU_DIR "/*/type" },
	{ PT_PMU_DIR "/*/cpus" },
	{ PT_PMU_DIR "/*/cpumask" },
	{ PT_PMU_DIR "/*/identifier" },
	{ PT_PMU_DIR "/*/rdpmc" },
	{ PT_PMU_DIR "/*/caps/*" },
	{ PT_PMU_DIR "/*/events/*" },
	{ PT_PMU_DIR "/*/format/*" },
	{ CPU_DIR "/online" },
	{ CPU_DIR "/possible" },
	{ CPU_DIR "/present" },
	{ CPU_DIR "/smt/active" },
	{ CPU_DIR "/cpu[0-9]*/node[0-9]*" },
	{ CPU_DIR "/cpu[0-9]*/regs/identification/midr_el1" },
	{ CPU_DIR "/cpu[0-9]*/topology/*_id" },
	{ CPU_DIR "/cpu[0-9]*/topology/*_list" },
	{ "/sys/class/dmi/id/product_name" },
	{ "/sys/class/dmi/id/sys_vendor" },
	{ "/sys/devices/system/clocksource/clocksource0/available_clocksource" },
	{ "/sys/firmware/acpi/tables/NFIT", NO_LINES },
	{ "/sys/firmware/devicetree/base/compatible" },
	{ "/sys/hypervisor/type" },
	{ "/sys/kernel/security/lockdown" },
	{ "/sys/module/module/parameters/sig_enforce" },
	{ "/sys/module/pmutab/pmus/*/*" },
	{ "/proc/cpuinfo", CPUINFO },
	{ "/proc/self/limits", LIMITS },
	{ "/proc/self/status", STATUS },
	{ "/proc/self/uid_map" },
	{ "/proc/sys/kernel/modules_disabled" },
	{ "/proc/sys/kernel/nmi_watchdog" },
	{ "/proc/sys/kernel/osrelease" },
	{ "/proc/sys/kernel/perf_*" },
};

struct capture {
	const char *root, *folder;
	struct pt_arena arena;
	int nr_files;
};

static bool is_kept(const struct item *item, const char *line)
{
	static const char keys[][160] = {
		[CPUINFO] = ("processor|vendor_id|cpu|CPU|model|stepping|microcode|flags|Features|"
			     "revision|platform|MMU|hart|isa|uarch|mvendorid|marchid|mimpid|\n"),
		[STATUS] = "CapEff|Seccomp",
		[LIMITS] = "Max open files",
		[NO_LINES] = "",
	};

	for (const char *key = keys[item->keys]; *key; key += strspn(key, "|")) {
		size_t len = strcspn(key, "|");

		if (!strncmp(line, key, len))
			return true;
		key += len;
	}
	return item->keys == WHOLE;
}

static int copy_lines(const struct item *item, FILE *source, const char *path)
{
	FILE *copy = fopen(path, "wxe");
	char *line = NULL;
	size_t room = 0;
	bool lost = false;
	ssize_t len;

	if (!copy)
		return pt_fail_errno("cannot write %s", path);
	while ((len = getline(&line, &room, source)) > 0)
		if (is_kept(item, line))
			lost |= fwrite(line, len, 1, copy) != 1;
	free(line);
	return fclose(copy) || lost ? pt_fail_errno("cannot write %s", path) : 0;
}

/* What is missing, or not for this user to read, is left out. A folder is saved empty. */
static int save(struct capture *capture, const struct item *item, const char *path)
{
	int fd = pt_sys_open(capture->root, "%s", path);
	char target[PATH_MAX];
	struct stat about;
	bool is_folder;
	FILE *source;
	int err;

	if (fd < 0)
		return fd == -ENOENT || fd == -ENOTDIR || fd == -EACCES || fd == -EPERM ? 0 : fd;
	source = fdopen(fd, "r");
	if (!source) {
		close(fd);
		return pt_nomem();
	}
	is_folder = !fstat(fd, &about) && S_ISDIR(about.st_mode);
	if (snprintf(target, sizeof(target), "%s%s%s", capture->folder, path,
		     is_folder ? "/" : "") >= (int)sizeof(target))
		err = pt_fail(-ENAMETOOLONG, "%.64s...: the path is too long", target);
	else
		err = cli_make_parents(target);
	if (!err && !is_folder) {
		err = copy_lines(item, source, target);
		capture->nr_files++;
	}
	fclose(source);
	return err;
}

/* Expands the first wildcard in @rest, the part of the pattern that follows @path. */
static int save_matches(struct capture *capture, const struct item *item, const char *path,
			const char *rest)
{
	const char *wildcard = strpbrk(rest, "*["), *start, *end, *glob;
	struct pt_arena *arena = &capture->arena;
	const char **names;
	int nr, err = 0;

	if (!wildcard) {
		path = pt_sprintf(arena, "%s%s", path, rest);
		return path ? save(capture, item, path) : -ENOMEM;
	}
	start = memrchr(rest, '/', wildcard - rest);
	end = strchrnul(wildcard, '/');
	path = pt_sprintf(arena, "%s%.*s", path, (int)(start - rest), rest);
	glob = pt_strndup(arena, start + 1, end - start - 1);
	nr = path && glob ? pt_sys_list(capture->root, arena, &names, "%s", path) : -ENOMEM;
	for (int i = 0; !err && i < nr; i++) {
		const char *match;

		if (fnmatch(glob, names[i], 0) != 0)
			continue;
		match = pt_sprintf(arena, "%s/%s", path, names[i]);
		err = match ? save_matches(capture, item, match, end) : -ENOMEM;
	}
	return nr == -ENOMEM ? nr : err;
}

int capture_machine(const char *root, const char *folder)
{
	struct capture capture = { .root = root, .folder = folder };
	const struct item *item;
	const char **names;
	int ret;

	if (mkdir(folder, 0777) && errno != EEXIST)
		return pt_fail_errno("cannot make %s", folder);
	ret = pt_sys_list(folder, &capture.arena, &names, "/");
	if (ret > 0)
		ret = pt_fail(-ENOTEMPTY, "%s is not empty; name a new folder", folder);
	pt_for_each(item, items, ARRAY_SIZE(items))
		ret = ret ?: save_matches(&capture, item, "", item->pattern);
	pt_arena_free(&capture.arena);
	return ret ?: capture.nr_files;
}
