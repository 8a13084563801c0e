/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the per-CPU event rings as one stream in time order:
 *
 *	ring_poll(ring, is_last);
 *	while ((event = ring_next(ring, &cpu)))
 *		...
 */
#ifndef ORACTL_CLIENT_RING_H
#define ORACTL_CLIENT_RING_H

#include <stdbool.h>

#include "client/client.h"

struct ring;

/* Call it before creating the probes that emit. The size is each CPU's, a power of two. */
struct ring *ring_open(struct client *client, uint32_t size);
void ring_close(struct ring **ring);
#define __ring __attribute__((cleanup(ring_close)))

/*
 * Begins a batch. The newest events are held back for the next one, as another CPU may still be
 * writing an older event. The last batch, after the probes have stopped, holds nothing back.
 */
int ring_poll(struct ring *ring, bool is_last);

/* Between batches: whether no event is waiting. It takes no system call. */
bool ring_is_empty(const struct ring *ring);

/* The batch's next event, or NULL. It lies in the ring, and is valid until the next call. */
const struct ot_event *ring_next(struct ring *ring, unsigned int *cpu);

static inline const __s64 *event_values(const struct ot_event *event)
{
	return (const __s64 *)(event + 1);
}

static inline const char *event_text_bytes(const struct ot_event_text *text)
{
	return (const char *)(text + 1);
}

/* The index is below event->nr_texts. */
static inline const struct ot_event_text *event_text(const struct ot_event *event,
						     unsigned int index)
{
	const struct ot_event_text *text = (const void *)(event_values(event) + event->nr_values);

	while (index--)
		text = (const void *)(event_text_bytes(text) + ((text->length + 7) & ~7U));
	return text;
}

#endif
