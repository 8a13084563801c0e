/* SPDX-License-Identifier: GPL-2.0 */
/* A question to recordings, and the remarks that go with its answer. */
#ifndef ORACTL_HISTORY_INQUIRY_H
#define ORACTL_HISTORY_INQUIRY_H

#include "store/read.h"
#include "util/error.h"

struct key_filter {
	char *name, *glob;
};

struct inquiry {
	struct archive archive;
	struct period period;
	struct thread_selection selection;
	struct column_list by;
	const char *probe; /* a glob, or NULL */
	struct key_filter *keys; /* for the rows of probes */
	size_t nr_keys;
	char **remarks; /* what the numbers lack: sentences without a capital or a stop */
	size_t nr_remarks;
};

/* "NAME=GLOB" */
int inquiry_add_key(struct inquiry *inquiry, const char *text);

/* The columns by which it selects. A pattern counts as comm, and states as state. */
uint32_t inquiry_columns(const struct inquiry *inquiry);

bool inquiry_wants_probe(const struct inquiry *inquiry, const char *name);

/* The selection in words: "user oracle, state D". Allocated, and empty if there is none. */
char *inquiry_selection_text(const struct inquiry *inquiry);

/* The same remark is kept once. */
void inquiry_remark(struct inquiry *inquiry, const char *format, ...) __printf_like(2, 3);

/* "" for no text. */
static inline const char *inquiry_text(const struct inquiry *inquiry, uint32_t id)
{
	return text_pool_get(&inquiry->archive.texts, id) ?: "";
}

void inquiry_free(struct inquiry *inquiry);

#endif
