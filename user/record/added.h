/* SPDX-License-Identifier: GPL-2.0 */
/* The probes from oractl add-probe. The recorder reads them, and never resets them. */
#ifndef ORACTL_RECORD_ADDED_H
#define ORACTL_RECORD_ADDED_H

#include "client/client.h"
#include "record/queue.h"

/* Set the first four members, and zero the rest. */
struct added_probes {
	struct client *client;
	struct queue *queue;
	unsigned int own; /* a bit for each enum own_kind whose name is taken */
	bool includes_private; /* else only the probes that the reader group sees are read */
	struct added_probe *probes;
	size_t count;
	uint64_t listed_at; /* on the module's clock */
};

/* Queues what each probe counted since the last reading. */
void added_read(struct added_probes *added);
void added_free(struct added_probes *added);

#endif
