// SPDX-License-Identifier: GPL-2.0-only
/* Lookups and sets, through the public header alone. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>

#include <pmutab/pmutab.h>

#include "kselftest_harness.h"

#define PAGES 2000
/* The sanitizers fault in pages of their own. */
#define EXPECT_FAULTS(set, pages)                                                  \
	do {                                                                       \
		double counted = first_value(set);                                 \
		EXPECT_TRUE(counted >= (pages) && counted < (pages) + PAGES * 0.5) \
		TH_LOG("counted %.0f", counted);                                   \
	} while (0)

static void *touch(void *unused)
{
	size_t size = (size_t)PAGES * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += getpagesize())
		memory[i] = 1;
	munmap(memory, size);
	return NULL;
}

static void touch_in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, touch, NULL);
	pthread_join(thread, NULL);
}

static int try_open(struct pmutab_set_opts opts, struct pmutab_set **set)
{
	opts.size = sizeof(opts);
	opts.events = opts.events ?: "page-faults:u";
	return pmutab_set_open(&opts, set);
}

static struct pmutab_set *open_set(struct pmutab_set_opts opts)
{
	struct pmutab_set *set;

	if (try_open(opts, &set)) {
		fprintf(stderr, "# %s\n", pmutab_error());
		abort();
	}
	return set;
}

static double first_value(struct pmutab_set *set)
{
	return pmutab_set_read(set) < 1 ? -1 : pmutab_set_value(set, 0)->value;
}

static struct pmutab_catalog *open_model(const char *model)
{
	struct pmutab_catalog_opts opts = { .size = sizeof(opts), .model = model };
	struct pmutab_catalog *catalog = NULL;

	pmutab_catalog_open(&opts, &catalog);
	return catalog;
}

TEST(lookup_works_for_any_table)
{
	struct pmutab_catalog *catalog = open_model("power7");
	struct pmutab_event event = { .size = sizeof(event) };

	EXPECT_EQ(1, pmutab_lookup(catalog, "PM_RUN_INST_CMPL", 0, &event));
	EXPECT_EQ(0x400fa, event.config);
	EXPECT_EQ(-ERANGE, pmutab_lookup(catalog, "PM_RUN_INST_CMPL", 1, &event));
	EXPECT_EQ(-ENOENT, pmutab_lookup(catalog, "PM_RUN_INST_CMP", 0, &event));
	EXPECT_EQ(-EINVAL, pmutab_lookup(catalog, "cs,faults", 0, &event));
	EXPECT_EQ(-EINVAL, pmutab_lookup(catalog, "PAPI_TOT_INS", 0, &event));
	EXPECT_EQ(1, pmutab_lookup(catalog, "task-clock", 0, &event));
	EXPECT_STREQ("msec", event.unit);
	EXPECT_STREQ("software", event.pmu);
	pmutab_catalog_close(catalog);
}

TEST(lookup_drops_no_term)
{
	struct pmutab_catalog_opts opts = {
		.size = sizeof(opts),
		.sysroot = FIXTURES "/saved/neither",
		.model = "amdzen3",
	};
	struct pmutab_event event = { .size = sizeof(event) };
	struct pmutab_catalog *catalog;

	ASSERT_EQ(0, pmutab_catalog_open(&opts, &catalog));
	EXPECT_EQ(1, pmutab_lookup(catalog, "ex_ret_cond", 0, &event));
	EXPECT_EQ(0xd1, event.config);
	EXPECT_EQ(PERF_TYPE_RAW, event.type);
	EXPECT_EQ(1, pmutab_lookup(catalog, "cycles", 0, &event));
	EXPECT_EQ(PERF_TYPE_HARDWARE, event.type);
	EXPECT_EQ(-EOPNOTSUPP, pmutab_lookup(catalog, "ex_ret_cond/cmask=2/", 0, &event));
	pmutab_catalog_close(catalog);
}

TEST(lookup_stays_within_an_older_struct)
{
	struct pmutab_catalog *catalog = open_model(NULL);
	struct pmutab_event event = { .size = offsetof(struct pmutab_event, pmu), .pmu = "mine" };

	EXPECT_EQ(1, pmutab_lookup(catalog, "cs", 0, &event));
	EXPECT_EQ(PERF_COUNT_SW_CONTEXT_SWITCHES, event.config);
	EXPECT_STREQ("mine", event.pmu);
	pmutab_catalog_close(catalog);
}

TEST(encode_fills_an_attr)
{
	struct pmutab_catalog *catalog = open_model(NULL);
	struct perf_event_attr attr;

	memset(&attr, 0xff, sizeof(attr));
	EXPECT_EQ(1, pmutab_encode(catalog, "page-faults:u", 0, &attr, sizeof(attr)));
	EXPECT_TRUE(attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_PAGE_FAULTS);
	EXPECT_TRUE(attr.exclude_kernel && !attr.exclude_user && !attr.sample_type);
	EXPECT_EQ(sizeof(attr), attr.size);
	EXPECT_EQ(-EINVAL, pmutab_encode(catalog, "page-faults", 0, &attr, 8));
	pmutab_catalog_close(catalog);
}

TEST(counts_add_up_while_started_until_a_reset)
{
	struct pmutab_set *set = open_set((struct pmutab_set_opts){});

	touch(NULL);
	EXPECT_TRUE(isnan(first_value(set)));
	EXPECT_EQ(PMUTAB_NOT_COUNTED, pmutab_set_value(set, 0)->state);
	for (int round = 1; round <= 2; round++) {
		EXPECT_EQ(0, pmutab_set_start(set));
		touch(NULL);
		EXPECT_EQ(0, pmutab_set_stop(set));
		touch(NULL);
		EXPECT_FAULTS(set, round * PAGES);
	}
	EXPECT_EQ(0, pmutab_set_start(set));
	EXPECT_EQ(0, pmutab_set_reset(set));
	touch(NULL);
	EXPECT_FAULTS(set, PAGES);
	EXPECT_EQ(PMUTAB_EXACT, pmutab_set_value(set, 0)->state);
	EXPECT_EQ(NULL, pmutab_set_value(set, 1));
	pmutab_set_close(set);
}

TEST(a_set_that_waits_for_an_exec_can_be_started_sooner)
{
	struct pmutab_set *set =
		open_set((struct pmutab_set_opts){ .flags = PMUTAB_START_ON_EXEC });

	touch(NULL);
	EXPECT_TRUE(isnan(first_value(set)));
	EXPECT_EQ(0, pmutab_set_start(set));
	touch(NULL);
	EXPECT_FAULTS(set, PAGES);
	pmutab_set_close(set);
}

TEST(a_process_includes_its_threads_and_a_thread_does_not)
{
	struct pmutab_set *thread = open_set((struct pmutab_set_opts){});
	struct pmutab_set *process = open_set((struct pmutab_set_opts){ .target = PMUTAB_PROCESS });

	pmutab_set_start(thread);
	pmutab_set_start(process);
	touch_in_thread();
	EXPECT_FAULTS(thread, 0);
	EXPECT_FAULTS(process, PAGES);
	pmutab_set_close(thread);
	pmutab_set_close(process);
}

TEST(a_cpu_is_counted)
{
	struct pmutab_set_opts opts = { .target = PMUTAB_CPU, .id = sched_getcpu() };
	struct pmutab_set *set;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(opts.id, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	if (try_open(opts, &set) == -EACCES)
		SKIP(return, "%s", pmutab_error());
	pmutab_set_start(set);
	touch_in_thread();
	EXPECT_TRUE(first_value(set) >= PAGES);
	pmutab_set_close(set);
}

TEST(ratios_follow_the_events)
{
	struct pmutab_set *set = open_set((struct pmutab_set_opts){
		.events = "task-clock:u,duration_time", .flags = PMUTAB_RATIOS });
	const struct pmutab_value *ratio = pmutab_set_value(set, 2);

	pmutab_set_start(set);
	touch(NULL);
	pmutab_set_stop(set);
	ASSERT_GE(pmutab_set_read(set), 3);
	EXPECT_STREQ("CPUs_utilized", ratio->name);
	EXPECT_TRUE(ratio->is_metric);
	EXPECT_TRUE(fabs(ratio->value * pmutab_set_value(set, 1)->value / 1e6 / first_value(set) -
			 1) < 1e-6);
	pmutab_set_close(set);
}

TEST(a_child_cannot_disturb_the_parent)
{
	struct pmutab_set *set = open_set((struct pmutab_set_opts){});
	int status;

	pmutab_set_start(set);
	if (!fork()) {
		status = pmutab_set_stop(set) != -ECHILD || pmutab_set_reset(set) != -ECHILD;
		touch(NULL);
		pmutab_set_close(set);
		_exit(status);
	}
	wait(&status);
	EXPECT_EQ(0, status);
	touch(NULL);
	EXPECT_FAULTS(set, PAGES);
	pmutab_set_close(set);
}

/* The library keeps its own above the program's. */
static int highest_descriptor(void)
{
	int fd = 4096;

	while (fcntl(fd, F_GETFD) < 0)
		fd--;
	return fd;
}

TEST(descriptors_close_on_exec_and_with_the_set)
{
	struct pmutab_set *set = open_set((struct pmutab_set_opts){});
	int fd = highest_descriptor();

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	pmutab_set_close(set);
	EXPECT_EQ(-1, fcntl(fd, F_GETFD));
}

TEST(bad_options_are_refused)
{
	const struct {
		struct pmutab_set_opts opts;
		int err;
	} cases[] = {
		{ { .events = "no-such-event" }, -ENOENT },
		{ { .metrics = "no_such_metric" }, -ENOENT },
		{ { .flags = 1ULL << 40 }, -EINVAL },
		{ { .target = 3 }, -EINVAL },
		{ { .id = -1 }, -EINVAL },
		{ { .id = INT32_MAX }, -ESRCH },
		{ { .target = PMUTAB_PROCESS, .id = INT32_MAX }, -ESRCH },
		{ { .target = PMUTAB_CPU, .id = INT32_MAX }, -ENODEV },
	};
	struct pmutab_set *set;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].err, try_open(cases[i].opts, &set));
		EXPECT_EQ(NULL, set);
	}
	EXPECT_EQ(-EINVAL, pmutab_set_open(NULL, &set));
}

TEST_HARNESS_MAIN
