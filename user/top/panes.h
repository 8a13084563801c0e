/* SPDX-License-Identifier: GPL-2.0 */
/* Inside top/: what draws each pane. Its first line has the titles. */
#ifndef ORACTL_TOP_PANES_H
#define ORACTL_TOP_PANES_H

#include "top/screen.h"
#include "top/top.h"

void draw_groups(struct top *top, enum pane_id id, struct area area);
void draw_disks(struct top *top, struct area area);

/* Scrolls the pane to its cursor, and gives the end of the rows to show. */
size_t pane_scroll(struct top *top, enum pane_id id, struct area area);

/* Clears a line of the area for its titles or for a row, and leaves that line's attributes set. */
void pane_begin_titles(const struct top *top, enum pane_id id, struct area area);
int pane_begin_row(const struct top *top, enum pane_id id, struct area area, size_t row);

#endif
