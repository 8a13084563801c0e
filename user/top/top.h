/* SPDX-License-Identifier: GPL-2.0 */
/* What oractl top shows, and how keys change it. top.c has the state, and draw.c the screen. */
#ifndef ORACTL_TOP_TOP_H
#define ORACTL_TOP_TOP_H

#include "top/disks.h"
#include "top/recent.h"

#define PROMPT_SIZE 128

enum pane_id {
	PANE_MAIN,
	PANE_DISKS,
	PANE_WAITS,
	PANE_SQL, /* commands, while no thread has SQL */
	PANES
};

struct pane {
	struct thread_groups groups; /* not for PANE_DISKS */
	size_t cursor, first_shown;
	size_t room; /* for rows, as last drawn; 0 if the pane did not fit */
};

struct grouping {
	char key;
	const char *name, *columns;
	char next; /* the key of the grouping that drilling down leads to */
	uint32_t identity; /* the columns that it narrows by; 0 for all */
};

/* Ends with a key of 0. */
extern const struct grouping top_groupings[];

/* Where to go back to. */
struct level {
	const struct grouping *grouping;
	struct column_list by;
	size_t conditions;
};

struct top {
	struct recent recent;
	struct disks disks;
	uint64_t interval_ns; /* of a step in the heat map */
	uint64_t span_ns; /* of the averages */
	const char *source;
	char *remarks; /* on the samples, one to a line */
	char *disk_remark; /* why the disks' numbers are missing, or not whole */

	struct pane panes[PANES];
	enum pane_id focus;
	const struct grouping *grouping; /* NULL for columns that were typed */
	struct thread_selection drill;
	struct level *levels;
	size_t depth;
	bool is_frozen, shows_help, hides_disks, is_prompting;
	char prompt[PROMPT_SIZE];
	char *complaint; /* about the last key */
};

/* Without columns, it starts with the sessions. */
void top_init(struct top *top, const struct column_list *by);
void top_free(struct top *top);

/* Brings the panes up to date with the samples. */
void top_regroup(struct top *top);

/* Takes the totals of a probe on diskio; see disks_update(). */
void top_update_disks(struct top *top, struct report *totals);

size_t top_row_count(const struct top *top, enum pane_id id);

/* Whether any row has a value in column by.items[position]. */
bool top_has_column(const struct thread_groups *groups, size_t position);

/* For a key from getch(). Gives false to quit. */
bool top_press(struct top *top, int key);

void top_draw(struct top *top);

#endif
