/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to threads/: the reads of other processes' memory. Any of them can wait without end, for
 * an address space lock or for a page, so helper threads make them and the sampler walks away.
 */
#ifndef ORACTL_THREADS_PEEK_H
#define ORACTL_THREADS_PEEK_H

#include "oracle/session.h"
#include "oratrace/census.h"

/* How to get at an Oracle thread's session. It holds until the thread executes another program. */
struct oracle_link {
	uint64_t landmark, fsbase;
	struct file_id binary;
};

struct peek {
	enum peek_kind {
		PEEK_CMDLINE,
		PEEK_LINK, /* the cmdline, and the rest of .link from its landmark */
		PEEK_SESSION, /* by .link and .layout */
	} kind;
	struct ot_census_entry thread;
	struct oracle_link link;
	struct layout layout;
	/* What came of it. */
	bool is_done; /* else it was late, and nothing did */
	bool is_denied, has_session, is_on_cpu;
	char *cmdline; /* to free() */
	struct session session;
};

void peek_run(struct peek *peek);

struct peekers;

struct peekers *peekers_open(void);

/* Returns when all are done, or the rest are late. A process with a read under way gets no other.
 */
void peekers_run(struct peekers *peekers, struct peek *peeks, size_t count);

/* Does not wait: a helper that is stuck goes when its read returns, or with the process. */
void peekers_close(struct peekers *peekers);

#endif
