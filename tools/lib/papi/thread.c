// SPDX-License-Identifier: LGPL-2.1-only
/* The threads that PAPI knows, their pointers, and the program's two locks. */
#include <stdlib.h>
#include <unistd.h>

#include "eventset.h"

struct thread {
	struct thread *next, **link;
	unsigned long id;
	void *pointers[PAPI_NUM_TLS];
};

static struct thread *threads;
static unsigned long (*identify_thread)(void);
static pthread_mutex_t user_locks[PAPI_NUM_LOCK];

/* PAPI_shutdown() frees every thread's entry, so each thread checks that its own is current. */
static unsigned int generation = 1;
static __thread unsigned int self_generation;
static __thread struct thread *self;

static struct thread *this_thread(void)
{
	return self_generation == generation ? self : NULL;
}

static void remove_thread(struct thread *thread)
{
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	free(thread);
}

int register_thread(void)
{
	if (!library.level)
		return PAPI_ENOINIT;
	if (this_thread())
		return PAPI_OK;
	self = calloc(1, sizeof(*self));
	if (!self)
		return PAPI_ENOMEM;
	self->id = identify_thread ? identify_thread() : (unsigned long)getpid();
	lock();
	self_generation = generation;
	self->link = &threads;
	self->next = threads;
	if (threads)
		threads->link = &self->next;
	threads = self;
	return unlock(PAPI_OK);
}

void forget_threads(void)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		free(thread);
	}
	threads = NULL;
	identify_thread = NULL;
	generation++;
}

void threads_after_fork(void)
{
	for (struct thread *thread = threads, *next; thread; thread = next) {
		next = thread->next;
		if (thread != this_thread())
			remove_thread(thread);
	}
	if (this_thread() && !identify_thread)
		self->id = getpid();
}

int PAPI_thread_init(unsigned long (*identify)(void))
{
	if (!library.level)
		return report(PAPI_ENOINIT);
	if (!identify)
		return report(PAPI_EINVAL);
	lock();
	identify_thread = identify;
	library.level |= PAPI_THREAD_LEVEL_INITED;
	if (this_thread())
		self->id = identify();
	return unlock(PAPI_OK);
}

unsigned long PAPI_thread_id(void)
{
	return identify_thread ? identify_thread() : (unsigned long)report(PAPI_EMISC);
}

int PAPI_register_thread(void)
{
	return report(register_thread());
}

int PAPI_unregister_thread(void)
{
	if (!this_thread())
		return report(explain(PAPI_EMISC, "the thread is not registered"));
	lock();
	destroy_own_eventsets();
	remove_thread(self);
	self = NULL;
	return unlock(PAPI_OK);
}

/* Either array may be NULL. With neither, gives the number of all threads. */
static int list_threads(unsigned long *ids, void **pointers, int tag, int room)
{
	int nr = 0;

	lock();
	for (struct thread *thread = threads; thread; thread = thread->next, nr++) {
		if ((ids || pointers) && nr == room)
			break;
		if (ids)
			ids[nr] = thread->id;
		if (pointers)
			pointers[nr] = thread->pointers[tag];
	}
	return unlock(nr);
}

int PAPI_list_threads(unsigned long *ids, int *nr)
{
	if (!nr || (ids && *nr <= 0))
		return report(PAPI_EINVAL);
	*nr = list_threads(ids, NULL, 0, *nr);
	return PAPI_OK;
}

int PAPI_get_thr_specific(int tag, void **pointer)
{
	PAPI_all_thr_spec_t *all = (PAPI_all_thr_spec_t *)pointer;
	int index = tag & ~PAPI_TLS_ALL_THREADS, err;

	if (!pointer || index < 0 || index >= PAPI_NUM_TLS)
		return report(PAPI_EINVAL);
	err = register_thread();
	if (err)
		return report(err);
	if (tag & PAPI_TLS_ALL_THREADS)
		all->num = list_threads(all->id, all->data, index, all->num);
	else
		*pointer = self->pointers[index];
	return PAPI_OK;
}

int PAPI_set_thr_specific(int tag, void *pointer)
{
	int err = tag < 0 || tag >= PAPI_NUM_TLS ? PAPI_EINVAL : register_thread();

	if (err)
		return report(err);
	lock();
	self->pointers[tag] = pointer;
	return unlock(PAPI_OK);
}

int PAPI_lock(int number)
{
	if (number < 0 || number >= PAPI_NUM_LOCK)
		return report(PAPI_EINVAL);
	pthread_mutex_lock(&user_locks[number]);
	return PAPI_OK;
}

int PAPI_unlock(int number)
{
	if (number < 0 || number >= PAPI_NUM_LOCK)
		return report(PAPI_EINVAL);
	pthread_mutex_unlock(&user_locks[number]);
	return PAPI_OK;
}
