// SPDX-License-Identifier: GPL-2.0-only
/* The checks of what the caller is allowed to do. */
#include <inttypes.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/sysroot.h"
#include "base/text.h"
#include "doctor.h"

/* What 'stat -a' opens on each CPU when given no events, and besides them. */
#define DEFAULT_EVENTS 10
#define OTHER_DESCRIPTORS 16

/* Unlike a file's capability, this reaches the commands in libexec and users of the library. */
#define SHELL_WITH_PERFMON "sudo capsh --user=\"$USER\" --iab=^cap_perfmon --"

enum call {
	CALL_WORKS,
	CALL_DENIED,
	CALL_FILTERED,
	CALL_FATAL,
	CALL_UNTRIED
};

struct rights {
	int64_t paranoid;
	bool has_paranoid;
	bool perfmon, sys_admin; /* whether or not they reach the kernel's own namespace */
	bool user_namespace, seccomp;
	enum call call;
};

static enum call try_call(void)
{
	if (pt_perf_is_filtered())
		return CALL_FILTERED;
	return pt_perf_may_count_self() ? CALL_WORKS : CALL_DENIED;
}

/* A filter may answer by killing the caller, as systemd's does. */
static enum call try_call_in_child(void)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	enum call call = CALL_UNTRIED;
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		_exit(try_call());
	}
	if (child > 0 && waitpid(child, &status, 0) == child)
		call = WIFEXITED(status) ? WEXITSTATUS(status) : CALL_FATAL;
	signal(SIGCHLD, inherited);
	return call;
}

static void read_rights(const struct doctor *doctor, struct rights *rights)
{
	char text[128];
	uint64_t held;

	rights->has_paranoid = !pt_sys_read_int(doctor->root, &rights->paranoid,
						"/proc/sys/kernel/perf_event_paranoid");
	read_field(doctor, "/proc/self/status", "CapEff", text, sizeof(text));
	held = strtoull(text, NULL, 16);
	rights->perfmon = held >> CAP_PERFMON & 1;
	rights->sys_admin = held >> CAP_SYS_ADMIN & 1;
	/* Only the first namespace maps every id. */
	rights->user_namespace =
		pt_sys_read(doctor->root, text, sizeof(text), "/proc/self/uid_map") >= 0 &&
		!strstr(text, "4294967295");
	read_field(doctor, "/proc/self/status", "Seccomp", text, sizeof(text));
	rights->seccomp = *text && *text != '0';
	rights->call = doctor->root ? CALL_UNTRIED : try_call_in_child();
}

static bool is_privileged(const struct rights *rights)
{
	return !rights->user_namespace && (rights->perfmon || rights->sys_admin);
}

/* Debian and Android give 3 this meaning, and exempt CAP_SYS_ADMIN alone. Others take it as 2. */
static bool paranoid_forbids_all(const struct rights *rights)
{
	return rights->paranoid > 2 && rights->call != CALL_WORKS &&
	       (rights->user_namespace || !rights->sys_admin);
}

static void check_paranoid(struct doctor *doctor, const struct rights *rights)
{
	const char *fix = "sudo sysctl kernel.perf_event_paranoid=0";
	const char *effect = "you may count your own processes, in user space only";
	enum status status = STATUS_NOTE;

	if (!rights->has_paranoid) {
		report(doctor, "paranoid", STATUS_SKIP, NULL,
		       "kernel.perf_event_paranoid cannot be read");
		return;
	}
	if (paranoid_forbids_all(rights)) {
		status = STATUS_FAIL;
		effect = "you may count nothing";
		fix = "sudo sysctl kernel.perf_event_paranoid=2";
	} else if (is_privileged(rights) || rights->paranoid <= 0) {
		status = STATUS_OK;
		effect = rights->paranoid <= 0 ? "anyone may count whole CPUs" :
						 "your capabilities let you count everything";
		fix = NULL;
	} else if (rights->paranoid == 1) {
		effect = "you may count your own processes, and no whole CPUs";
	}
	report(doctor, "paranoid", status, fix, "%" PRId64 ": %s", rights->paranoid, effect);
}

static void check_capabilities(struct doctor *doctor, const struct rights *rights)
{
	const char *name = "capabilities";

	if (is_privileged(rights))
		report(doctor, name, STATUS_OK, NULL, "%s",
		       rights->perfmon ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
	else if (rights->perfmon || rights->sys_admin)
		report(doctor, name, STATUS_NOTE,
		       "run the container without a user namespace: --userns=host",
		       "your capabilities hold only in a user namespace, where perf_event_open ignores them");
	else if (rights->has_paranoid && rights->paranoid <= 0)
		report(doctor, name, STATUS_OK, NULL, "you have none, and need none");
	else
		report(doctor, name, STATUS_NOTE, SHELL_WITH_PERFMON,
		       "you lack CAP_PERFMON, which overrides perf_event_paranoid up to 2");
}

static void check_syscall(struct doctor *doctor, const struct rights *rights)
{
	const char *allow = "docker run --cap-add PERFMON, or SystemCallFilter=perf_event_open";
	const char *name = "syscall";

	if (rights->call == CALL_WORKS)
		report(doctor, name, STATUS_OK, NULL, "perf_event_open works");
	else if (rights->call == CALL_UNTRIED)
		report(doctor, name, STATUS_SKIP, NULL, "not tried; %s seccomp filter is in force",
		       rights->seccomp ? "a" : "no");
	else if (rights->call == CALL_FATAL)
		report(doctor, name, STATUS_FAIL, allow,
		       "a seccomp filter kills whoever calls perf_event_open");
	else if (rights->call == CALL_FILTERED && rights->seccomp)
		report(doctor, name, STATUS_FAIL, allow,
		       "a seccomp filter, such as a container's, blocks perf_event_open");
	else if (rights->call == CALL_FILTERED)
		report(doctor, name, STATUS_FAIL, "boot a kernel with CONFIG_PERF_EVENTS",
		       "this kernel has no perf_event_open");
	else if (paranoid_forbids_all(rights))
		report(doctor, name, STATUS_SKIP, NULL,
		       "no filter blocks it, but perf_event_paranoid does");
	else
		report(doctor, name, STATUS_FAIL, "sudo dmesg | grep -i denied names the policy",
		       "%s", pt_perf_denial(-EACCES, 0));
}

void check_access(struct doctor *doctor)
{
	struct rights rights = { 0 };

	read_rights(doctor, &rights);
	check_paranoid(doctor, &rights);
	check_capabilities(doctor, &rights);
	check_syscall(doctor, &rights);
	if (doctor->root)
		doctor->no_probes = "this check cannot be made on a captured machine";
	else if (!doctor->cores->has_pmu)
		doctor->no_probes = "this check needs a core PMU";
	else if (rights.call != CALL_WORKS)
		doctor->no_probes = "this check needs perf_event_open";
}

/* Only the hard limit matters, as the commands raise the soft one themselves. */
void check_descriptors(struct doctor *doctor)
{
	struct pt_cpulist online;
	char text[128], fix[96];
	uint64_t limit, needed;
	char *hard;

	read_field(doctor, "/proc/self/limits", "Max open files", text, sizeof(text));
	strtoull(text, &hard, 10);
	limit = strtoull(hard, NULL, 10);
	if (!limit || pt_cpulist_online(&doctor->arena, doctor->root, &online) || !online.nr) {
		report(doctor, "descriptors", STATUS_SKIP, NULL,
		       "the limit or the number of CPUs is unknown");
		return;
	}
	needed = (uint64_t)online.nr * DEFAULT_EVENTS + OTHER_DESCRIPTORS;
	snprintf(fix, sizeof(fix), "sudo prlimit --pid $$ --nofile=:%" PRIu64, 4 * needed);
	if (limit < needed)
		report(doctor, "descriptors", STATUS_FAIL, fix,
		       "the hard limit is %" PRIu64 "; %d events on %d CPUs need %" PRIu64, limit,
		       DEFAULT_EVENTS, online.nr, needed);
	else
		report(doctor, "descriptors", STATUS_OK, NULL,
		       "the hard limit of %" PRIu64 " allows %" PRIu64 " events on %d CPUs", limit,
		       (limit - OTHER_DESCRIPTORS) / online.nr, online.nr);
}
