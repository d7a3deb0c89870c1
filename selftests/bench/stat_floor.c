// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least that a counting tool can do, with no checks.
 *
 *   stat_floor COMMAND...            counts three software events from its exec
 *   stat_floor -I MS TICKS ROWS FILE reads a group of 80 on each CPU at each tick, and writes
 *                                    that many rows for each count
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NR_EVENTS 80
#define ROW_MAX 128

struct group {
	unsigned long long nr, enabled, running, counts[NR_EVENTS];
};

static int open_group(int nr, pid_t pid, int cpu)
{
	static const int configs[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
				       PERF_COUNT_SW_CONTEXT_SWITCHES,
				       PERF_COUNT_SW_CPU_MIGRATIONS };
	int leader = -1;

	for (int i = 0; i < nr; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof(attr),
			.config = configs[i % 4],
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
			.disabled = !i,
			.inherit = pid > 0,
			.enable_on_exec = pid > 0 && !i,
		};
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader, 0);

		if (fd < 0)
			exit(1);
		if (!i)
			leader = fd;
	}
	return leader;
}

static int count_command(char **argv)
{
	struct group group;
	int go[2], fd, status;
	pid_t pid;

	if (pipe(go))
		return 1;
	pid = fork();
	if (!pid) {
		if (read(go[0], &status, 1) == 1)
			execvp(*argv, argv);
		_exit(127);
	}
	fd = open_group(3, pid, -1);
	if (write(go[1], "", 1) != 1 || wait(&status) < 0 || read(fd, &group, sizeof(group)) < 0)
		return 1;
	fprintf(stderr, "%llu\n%llu\n%llu\n", group.counts[0], group.counts[1], group.counts[2]);
	return status;
}

static int count_ticks(long period, long ticks, long rows_a_count, const char *path)
{
	int nr_cpus = (int)sysconf(_SC_NPROCESSORS_ONLN), out = creat(path, 0644);
	char *rows = calloc(nr_cpus, rows_a_count * NR_EVENTS * ROW_MAX);
	int *fds = calloc(nr_cpus, sizeof(*fds)), failed = !rows || !fds;
	struct timespec next;

	for (int cpu = 0; !failed && cpu < nr_cpus; cpu++) {
		fds[cpu] = open_group(NR_EVENTS, -1, cpu);
		ioctl(fds[cpu], PERF_EVENT_IOC_ENABLE, 0);
	}
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long tick = 1; !failed && tick <= ticks; tick++) {
		struct group group;
		int len = 0;

		next.tv_nsec += period * 1000000;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		for (int cpu = 0; cpu < nr_cpus && read(fds[cpu], &group, sizeof(group)) > 0; cpu++)
			for (int i = 0; i < rows_a_count * NR_EVENTS; i++)
				len += snprintf(rows + len, ROW_MAX,
						"%ld,CPU%d,%llu,event%d,%llu,%llu\n", tick * period,
						cpu, group.counts[i % NR_EVENTS], i, group.enabled,
						group.running);
		failed = write(out, rows, len) != len;
	}
	free(rows);
	free(fds);
	return failed;
}

int main(int argc, char **argv)
{
	if (argc == 6 && !strcmp(argv[1], "-I"))
		return count_ticks(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10),
				   strtol(argv[4], NULL, 10), argv[5]);
	return argc > 1 ? count_command(argv + 1) : 2;
}
