/* SPDX-License-Identifier: GPL-2.0 */
/* The times at which each thread of a recording was sampled, regardless of any selection. */
#ifndef ORACTL_STORE_READ_THREAD_TIMES_H
#define ORACTL_STORE_READ_THREAD_TIMES_H

#include "store/read.h"

/* @thread_index is an index into the result of store_read_threads(). */
typedef void thread_time_visitor(void *context, int64_t time_ms, size_t thread_index);

void store_read_thread_times(struct source *source, struct period period,
			     thread_time_visitor *visit, void *context);

#endif
