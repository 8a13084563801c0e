/* SPDX-License-Identifier: GPL-2.0 */
/* From the queue to the store. */
#ifndef ORACTL_RECORD_WRITER_H
#define ORACTL_RECORD_WRITER_H

#include "record/queue.h"

/* Writes until the queue is closed, and then closes the store. Fails if it could not write then. */
int writer_run(struct queue *queue, struct store *store);

#endif
