// SPDX-License-Identifier: GPL-2.0-only
/* Requests, plans, sessions and rows, through their public headers alone. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <pmutab/session.h>

#include "kselftest_harness.h"

#define PAGES 200
#define LIMIT 1024

FIXTURE(session)
{
	struct pmutab_request *request;
	struct pmutab_plan *plan;
	struct pmutab_session *session;
	struct pmutab_rows *rows;
};

FIXTURE_SETUP(session)
{
	ASSERT_EQ(0, pmutab_request_new(&self->request));
}

FIXTURE_TEARDOWN(session)
{
	pmutab_rows_free(self->rows);
	pmutab_session_free(self->session);
	pmutab_plan_free(self->plan);
	pmutab_request_free(self->request);
}

static void touch_pages(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (int i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap(memory, PAGES * page);
}

static int prepare(FIXTURE_DATA(session) * self, const char *events,
		   const struct pmutab_session_opts *opts)
{
	return pmutab_request_add(self->request, PMUTAB_EVENTS, events)	    ?:
		       pmutab_plan_build(NULL, self->request, &self->plan)  ?:
		       pmutab_session_new(self->plan, opts, &self->session) ?:
		       pmutab_session_new_rows(self->session, PMUTAB_AGGR_GLOBAL, &self->rows);
}

static const struct pmutab_value *first_row(FIXTURE_DATA(session) * self, unsigned int flags)
{
	pmutab_session_read(self->session);
	pmutab_session_fill(self->session, self->rows, flags);
	return pmutab_rows_next(self->rows);
}

static void set_limit(rlim_t soft)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = soft;
	setrlimit(RLIMIT_NOFILE, &limit);
}

TEST_F(session, an_interval_leaves_out_what_came_before_the_mark)
{
	ASSERT_EQ(0, prepare(self, "page-faults:u", NULL));
	ASSERT_EQ(0, pmutab_session_start(self->session));
	touch_pages();
	touch_pages();
	ASSERT_EQ(0, pmutab_session_read(self->session));
	pmutab_session_mark(self->session);
	touch_pages();
	ASSERT_EQ(0, pmutab_session_stop(self->session));
	touch_pages();
	EXPECT_EQ(1, first_row(self, PMUTAB_FILL_INTERVAL)->raw / PAGES);
	EXPECT_EQ(3, first_row(self, 0)->raw / PAGES);
	EXPECT_EQ(NULL, pmutab_rows_next(self->rows));
}

TEST_F(session, the_callers_counts_get_the_same_evaluation)
{
	struct pmutab_scope scopes[] = { { "first" }, { "second" } };
	const struct pmutab_value *row;
	struct pmutab_table *table;

	ASSERT_EQ(0, pmutab_request_add(self->request, PMUTAB_EVENTS, "faults:u,cs:u"));
	ASSERT_EQ(0, pmutab_request_add(self->request, PMUTAB_FORMULA, "each = faults:u / cs:u"));
	ASSERT_EQ(0, pmutab_plan_build(NULL, self->request, &self->plan));
	ASSERT_EQ(0, pmutab_rows_new(self->plan, scopes, 2, &self->rows));
	table = pmutab_rows_table(self->rows);
	for (int i = 0; i < 4; i++)
		table->counts[i] = (struct pmutab_count){ .value = i % 2 ? 4 : 10, .sources = 1 };
	table->counts[3].state = PMUTAB_NOT_COUNTED;
	table->counts[3].reason = "it slept";
	pmutab_rows_evaluate(self->rows);
	for (int i = 0; i < 3; i++)
		row = pmutab_rows_next(self->rows);
	EXPECT_STREQ("each", row->name);
	EXPECT_TRUE(row->value == 2.5);
	for (int i = 0; i < 3; i++)
		row = pmutab_rows_next(self->rows);
	EXPECT_STREQ("second", row->scope);
	EXPECT_EQ(PMUTAB_UNDEFINED, row->state);
	EXPECT_STREQ("cs:u: it slept", row->reason);
}

TEST_F(session, an_unknown_name_can_be_kept_beside_good_ones)
{
	const struct pmutab_plan_info *plan;

	ASSERT_EQ(0, pmutab_request_add(self->request, PMUTAB_EVENTS,
					"software/config=2,name=f/u,page-fauts,{cs:u,faults:u}"));
	ASSERT_EQ(-ENOENT, pmutab_plan_build(NULL, self->request, &self->plan));
	ASSERT_EQ(0, pmutab_request_set(self->request, PMUTAB_REQUEST_KEEP_UNKNOWN));
	ASSERT_EQ(0, pmutab_plan_build(NULL, self->request, &self->plan));
	plan = pmutab_plan_info(self->plan);
	ASSERT_EQ(4, plan->nr_events);
	EXPECT_EQ(NULL, plan->events[0]->unsupported);
	EXPECT_NE(NULL, strstr(plan->events[1]->unsupported, "page-faults"));
	EXPECT_EQ(NULL, plan->events[3]->unsupported);
}

TEST_F(session, pass_0_forgets_the_time_too)
{
	ASSERT_EQ(0, prepare(self, "duration_time", NULL));
	ASSERT_EQ(0, pmutab_session_start(self->session));
	touch_pages();
	EXPECT_EQ(PMUTAB_EXACT, first_row(self, 0)->state);
	ASSERT_EQ(0, pmutab_session_open(self->session, 0, 0));
	pmutab_session_fill(self->session, self->rows, 0);
	EXPECT_EQ(PMUTAB_NOT_COUNTED, pmutab_rows_next(self->rows)->state);
}

TEST_F(session, an_unknown_aggregation_is_refused)
{
	const int cpu = 0;
	struct pmutab_session_opts opts = { sizeof(opts), &cpu, .nr_cpus = 1 };
	struct pmutab_rows *rows;

	ASSERT_EQ(0, prepare(self, "page-faults:u", &opts));
	EXPECT_EQ(-EINVAL, pmutab_session_new_rows(self->session, 1000, &rows));
}

TEST_F(session, misuse_is_refused)
{
	const int backwards[] = { 1, 0 };
	struct pmutab_session_opts opts = { sizeof(opts), backwards, .nr_cpus = 2 };
	struct pmutab_session *other;
	struct pmutab_rows *rows;

	EXPECT_EQ(-EINVAL, pmutab_request_add(self->request, 1000, "x"));
	EXPECT_EQ(-EINVAL, pmutab_request_set(self->request, UINT64_C(1) << 60));
	ASSERT_EQ(0, prepare(self, "page-faults:u", NULL));
	EXPECT_EQ(-EBADF, pmutab_session_read(self->session));
	EXPECT_EQ(-EINVAL, pmutab_session_open(self->session, 1, 0));
	EXPECT_EQ(-EINVAL, pmutab_session_new_rows(self->session, PMUTAB_AGGR_CPU, &rows));
	EXPECT_EQ(-EINVAL, pmutab_session_new(self->plan, &opts, &other));
}

TEST_F(session, descriptors_that_the_program_reuses_are_left_alone)
{
	const struct pmutab_value *row;
	int last = -1;

	set_limit(LIMIT);
	ASSERT_EQ(0, prepare(self, "page-faults:u,cs:u", NULL));
	ASSERT_EQ(0, pmutab_session_start(self->session));
	ASSERT_EQ(PMUTAB_EXACT, first_row(self, 0)->state);
	closefrom(3);
	ASSERT_EQ(3, open("/proc/self/exe", O_RDONLY));
	for (int fd = dup(3); fd >= 0; fd = dup(3))
		last = fd;
	row = first_row(self, 0);
	EXPECT_EQ(PMUTAB_NOT_COUNTED, row->state);
	EXPECT_NE(NULL, strstr(row->reason, "closed"));
	EXPECT_EQ(0, pmutab_session_stop(self->session));
	pmutab_session_close(self->session);
	EXPECT_EQ(0, lseek(3, 0, SEEK_CUR));
	for (int fd = 3; fd <= last; fd++)
		ASSERT_EQ(0, close(fd));
}

TEST_F(session, the_program_keeps_descriptors_of_its_own)
{
	static struct pmutab_session *sessions[LIMIT];
	int nr = 0, err = 0, own = 0;

	set_limit(LIMIT);
	ASSERT_EQ(0, prepare(self, "page-faults:u,cs:u", NULL));
	while (!err && nr < LIMIT)
		err = pmutab_session_new(self->plan, NULL, &sessions[nr]) ?:
			      pmutab_session_start(sessions[nr++]);
	EXPECT_EQ(-EMFILE, err);
	EXPECT_GT(nr, LIMIT / 3);
	while (dup(0) >= 0)
		own++;
	EXPECT_GT(own, LIMIT / 8);
	while (nr)
		pmutab_session_free(sessions[--nr]);
	closefrom(3);
}

static void *wait_for_pipe(void *fd)
{
	char byte;

	return read(*(int *)fd, &byte, 1) < 0 ? fd : NULL;
}

TEST_F(session, a_thread_that_comes_before_the_counters_is_owned_up_to)
{
	const pid_t own = 0;
	struct pmutab_session_opts opts = { sizeof(opts), .processes = &own, .nr_processes = 1,
					    .flags = PMUTAB_SESSION_INHERIT };
	const struct pmutab_value *row;
	pthread_t thread;
	int fds[2];

	ASSERT_EQ(0, pipe(fds));
	ASSERT_EQ(0, prepare(self, "page-faults:u", &opts));
	ASSERT_EQ(0, pthread_create(&thread, NULL, wait_for_pipe, fds));
	ASSERT_EQ(0, pmutab_session_start(self->session));
	close(fds[1]);
	pthread_join(thread, NULL);
	row = first_row(self, 0);
	EXPECT_EQ(PMUTAB_SCALED, row->state);
	EXPECT_NE(NULL, strstr(row->reason, "a thread started"));
}

TEST_HARNESS_MAIN
