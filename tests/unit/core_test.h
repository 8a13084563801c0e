/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of the module's core share. */
#ifndef TESTS_CORE_TEST_H
#define TESTS_CORE_TEST_H

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "core_random.h"
#include "core_rig.h"

#include <cmocka.h>

#define THREADS 4

struct worker {
	pthread_t thread;
	pthread_barrier_t *start;
	unsigned int number;
	void (*work)(unsigned int number);
};

static inline void *worker_main(void *data)
{
	struct worker *worker = data;

	pthread_barrier_wait(worker->start);
	worker->work(worker->number);
	return NULL;
}

/* cmocka's assertions are for the main thread alone. */
static inline void run_in_threads(void (*work)(unsigned int number))
{
	struct worker workers[THREADS];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, THREADS);
	for (unsigned int i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){ .start = &start, .number = i, .work = work };
		assert_false(pthread_create(&workers[i].thread, NULL, worker_main, &workers[i]));
	}
	for (unsigned int i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_barrier_destroy(&start);
}

/* NULL if the table has no such row. It lasts until the next call. */
static inline const struct ot_row_buffer *read_row(struct ot_table *table, const u64 *key)
{
	static struct ot_row_buffer buffer;
	struct ot_line *line = ot_table_find(table, key);

	return line && ot_table_read(table, line, &buffer) ? &buffer : NULL;
}

#endif
