// SPDX-License-Identifier: GPL-2.0-only
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/text.h"
#include "privileges.h"

int identity_of_user(const char *user, struct identity *identity)
{
	const struct passwd *entry = getpwnam(user);
	uint64_t number;

	if (!entry && pt_parse_u64(user, &number) && number < (uid_t)-1) {
		entry = getpwuid(number);
		*identity = (struct identity){ number, number };
	} else if (!entry) {
		return pt_fail(-ENOENT, "there is no user '%s'", user);
	}
	if (entry)
		*identity = (struct identity){ entry->pw_uid, entry->pw_gid };
	return 0;
}

/* Leaves the process with CAP_PERFMON alone, or with nothing. */
static int set_perfmon(bool permitted, bool effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		[CAP_TO_INDEX(CAP_PERFMON)] = {
			.permitted = permitted ? CAP_TO_MASK(CAP_PERFMON) : 0,
			.effective = effective ? CAP_TO_MASK(CAP_PERFMON) : 0,
		},
	};

	return syscall(SYS_capset, &header, sets) ? pt_fail_errno("cannot drop capabilities") : 0;
}

static bool may_count_cpus(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	int fd = pt_perf_open(&attr, -1, sched_getcpu(), -1, 0);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int switch_user(const struct identity *to)
{
	if (to->uid == geteuid())
		return 0;
	if (prctl(PR_SET_KEEPCAPS, 1) || setgroups(0, NULL) ||
	    setresgid(to->gid, to->gid, to->gid) || setresuid(to->uid, to->uid, to->uid) ||
	    prctl(PR_SET_KEEPCAPS, 0))
		return pt_fail_errno("cannot become user %u; choose another with --user", to->uid);
	return 0;
}

int privileges_drop(const struct identity *identity, bool open_more)
{
	int err = switch_user(identity);

	if (err)
		return err;
	/* Or user 0 would get every capability back from an exec. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return pt_fail_errno("cannot forbid new privileges");
	if (open_more && !set_perfmon(true, false) && !may_count_cpus() &&
	    !set_perfmon(true, true) && may_count_cpus())
		return 1;
	return set_perfmon(false, false) ?: open_more && may_count_cpus();
}
