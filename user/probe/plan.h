/* SPDX-License-Identifier: GPL-2.0 */
/* A request, resolved and compiled: all that the module needs to be told. */
#ifndef ORACTL_PROBE_PLAN_H
#define ORACTL_PROBE_PLAN_H

#include "probe/request.h"
#include "target/identity.h"
#include "target/site.h"
#include "target/target.h"
#include "util/error.h"

/* What a caller adds to a request. All of it is optional. */
struct extension {
	const struct definition *definitions; /* they hide the site's own */
	size_t definition_count;
	const char *keys[OT_MAX_COLUMNS]; /* before those of --by, which may repeat them */
	const char *where; /* in addition to --where */
	const char *value; /* with .kind: unless --hist, --sum or --latency is given */
	enum ot_table_kind kind;
	unsigned int table; /* which of the probe's tables it fills, or the kind of its events */
	struct query_hooks hooks;
};

struct plan_site {
	struct ot_site_spec spec; /* but for the probe and the programs */
	struct program programs[OT_PHASES];
	const struct target *target; /* with .place, for a site in user space */
	struct site place;
	bool optional; /* one of a glob: the probe can do without it */
};

struct plan_label {
	uint64_t id;
	unsigned int flags;
	char *text;
	size_t length;
};

/* The sites that had to be left out, or the caveats of those that were kept. */
struct skipped {
	size_t count;
	char *reasons; /* the first few */
};

struct plan {
	struct ot_probe_spec spec;
	struct process_identity process; /* that of --pid, else zero */
	struct plan_site *sites;
	size_t site_count;
	struct plan_label *labels;
	size_t label_count;
	struct targets targets; /* complete before the first site points into it */
	struct extension defaults; /* for the sites of plan_what() */
	struct event_field fields[QUERY_MAX_KEYS]; /* of its events */
	size_t field_count;
	struct skipped skipped, caveats;
	unsigned int latency_tables; /* a bit for each table whose value is latency */
};

/*
 * A plan is made by plan_begin(), which fills the spec; plan_what() or a caller's own sites; and
 * plan_finish(), which checks them. Give it to plan_free() whether or not they succeeded.
 */
int plan_begin(const struct request *request, struct plan *plan);
int plan_what(struct plan *plan, const struct request *request);
int plan_finish(struct plan *plan, const struct request *request);
void plan_free(struct plan *plan);

/* What the probe is attached to, in one line. Allocated. */
char *plan_summary(const struct plan *plan);

/* Whether a task can have several of the source's events under way, and another may end them. */
static inline bool source_is_io(enum ot_source_kind source)
{
	return source == OT_SOURCE_BLOCK_REQUEST || source == OT_SOURCE_BLOCK_BIO ||
	       source == OT_SOURCE_AIO || source == OT_SOURCE_URING;
}

/* The rest is for those who make sites. */

/* Fills plan->targets by --binary, --pid or the command. @function helps --pid to pick a file. */
int plan_find_targets(struct plan *plan, const struct request *request, const char *function);

/*
 * Compiles the request for a function, glob or function+offset in one of plan->targets, and fills
 * the table's spec, which the caller may then adjust. @extension may be NULL.
 */
int plan_functions(struct plan *plan, const struct request *request, const struct target *target,
		   const char *pattern, const struct extension *extension);

/* A site at a function's entry. It takes the program. @flags: 0 or OT_SITE_STANDBY. */
int plan_handmade(struct plan *plan, const struct target *target, const char *function,
		  struct program *program, unsigned int flags);

/* @id is from ot_label_id(), and @flags may be OT_TEXT_HIDDEN. */
void plan_label(struct plan *plan, uint64_t id, const char *text, unsigned int flags);
void plan_label_bytes(struct plan *plan, uint64_t id, const void *bytes, size_t length,
		      unsigned int flags);

#endif
