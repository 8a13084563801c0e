/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACTL_UTIL_THREAD_H
#define ORACTL_UTIL_THREAD_H

#include <pthread.h>

/* Runs @run(@context) in a new thread that leaves asynchronous signals to the other threads. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

#endif
