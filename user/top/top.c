// SPDX-License-Identifier: GPL-2.0
#include "top/top.h"

#include <ctype.h>
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"

#define ESCAPE 27
#define DELETE 127

const struct grouping top_groupings[] = {
	{ 's', "sessions", "sid,db_user,pid,comm,sql,wait", 'f',
	  COLUMN_BIT(THREAD_SID) | COLUMN_BIT(THREAD_PID) },
	{ 'w', "waits", "state,wait", 's', 0 },
	{ 'l', "SQL", "instance,sql,wait", 's',
	  COLUMN_BIT(THREAD_INSTANCE) | COLUMN_BIT(THREAD_SQL) },
	{ 'u', "users", "user,instance,db_user", 's', 0 },
	{ 'c', "commands", "user,comm", 's', 0 },
	{ 'f', "files", "wait,syscall,file", 'k', 0 },
	{ 'k', "kernel stacks", "state,kstack", 's', 0 },
	{ 0 },
};

static const uint64_t spans[] = { 2 * NS_PER_SECOND, 5 * NS_PER_SECOND, 10 * NS_PER_SECOND,
				  30 * NS_PER_SECOND, RECENT_NS };

static void group_by(struct top *top, const struct grouping *grouping, const struct column_list *by)
{
	top->grouping = grouping;
	top->panes[PANE_MAIN].groups.by = *by;
	top->panes[PANE_MAIN].cursor = 0;
	top->focus = PANE_MAIN;
}

static void choose_grouping(struct top *top, int key)
{
	for (const struct grouping *grouping = top_groupings; grouping->key; grouping++) {
		struct column_list by = { 0 };

		if (grouping->key == key && !column_list_parse(&by, grouping->columns))
			group_by(top, grouping, &by);
	}
}

void top_init(struct top *top, const struct column_list *by)
{
	*top = (struct top){ .span_ns = 10 * NS_PER_SECOND, .drill.states = ALL_THREAD_STATES };
	top->panes[PANE_WAITS].groups.by =
		(struct column_list){ .items = { THREAD_WAIT }, .count = 1 };
	if (by->count)
		group_by(top, NULL, by);
	else
		choose_grouping(top, 's');
}

void top_free(struct top *top)
{
	array_for_each(pane, top->panes, PANES)
		groups_free(&pane->groups);
	recent_free(&top->recent);
	disks_free(&top->disks);
	selection_free(&top->drill);
	free(top->levels);
	free(top->remarks);
	free(top->disk_remark);
	free(top->complaint);
}

size_t top_row_count(const struct top *top, enum pane_id id)
{
	return id == PANE_DISKS ? top->disks.count : top->panes[id].groups.count;
}

bool top_has_column(const struct thread_groups *groups, size_t position)
{
	groups_for_each(row, groups, groups->count)
		if (row->key[position])
			return true;
	return false;
}

static void group_sql(struct top *top)
{
	struct thread_groups *groups = &top->panes[PANE_SQL].groups;

	groups->by = (struct column_list){ .items = { THREAD_SQL }, .count = 1 };
	recent_group(&top->recent, top->span_ns, &top->drill, groups);
	groups_drop_empty(groups);
	groups_rank(groups);
	if (groups->count)
		return;
	groups->by.items[0] = THREAD_COMM;
	recent_group(&top->recent, top->span_ns, &top->drill, groups);
}

/* A cursor that was moved stays with its row as the ranks change. */
static void regroup_pane(struct top *top, enum pane_id id)
{
	struct pane *pane = &top->panes[id];
	struct thread_groups *groups = &pane->groups;
	bool follows = pane->cursor && pane->cursor < groups->count;
	uint32_t chosen[THREAD_COLUMNS + 1] = { 0 };

	if (follows)
		memcpy(chosen, groups_row(groups, pane->cursor)->key,
		       groups->row_size - sizeof(struct thread_group));
	if (id == PANE_SQL)
		group_sql(top);
	else
		recent_group(&top->recent, top->span_ns, &top->drill, groups);
	for (size_t i = 0; follows && i < groups->count; i++)
		if (!memcmp(groups_row(groups, i)->key, chosen, groups->by.count * sizeof(*chosen)))
			pane->cursor = i;
	pane->cursor = MIN(pane->cursor, MAX(groups->count, 1) - 1);
}

void top_regroup(struct top *top)
{
	recent_tidy(&top->recent);
	for (int id = 0; id < PANES; id++)
		if (id != PANE_DISKS)
			regroup_pane(top, id);
}

void top_update_disks(struct top *top, struct report *totals)
{
	size_t *cursor = &top->panes[PANE_DISKS].cursor;
	const struct disk *chosen = *cursor ? top->disks.items[*cursor] : NULL;

	disks_update(&top->disks, totals);
	for (size_t i = 0; i < top->disks.count; i++)
		if (top->disks.items[i] == chosen)
			*cursor = i;
}

/* Two conditions on one column would widen the selection. */
static void narrow(struct top *top, const struct pane *pane, uint32_t identity)
{
	const struct thread_groups *groups = &pane->groups;
	uint32_t wanted = identity ?: ALL_THREAD_COLUMNS;
	struct shown room;

	array_for_each(condition, top->drill.conditions, top->drill.condition_count)
		wanted &= ~COLUMN_BIT(condition->column);
	for (size_t i = 0; i < groups->by.count; i++)
		if (wanted & COLUMN_BIT(groups->by.items[i]) && top_has_column(groups, i))
			selection_add_value(
				&top->drill, groups->by.items[i],
				groups_cell(groups, groups_row(groups, pane->cursor), i, &room));
}

static void drill_down(struct top *top)
{
	const struct grouping *grouping = top->focus == PANE_MAIN ? top->grouping : NULL;
	struct level level = { top->grouping, top->panes[PANE_MAIN].groups.by,
			       top->drill.condition_count };

	if (top->focus == PANE_DISKS || !top_row_count(top, top->focus))
		return;
	narrow(top, &top->panes[top->focus], grouping ? grouping->identity : 0);
	if (top->drill.condition_count > level.conditions)
		*array_push(top->levels, top->depth) = level;
	choose_grouping(top, grouping ? grouping->next : 's');
}

static void go_back(struct top *top)
{
	const struct level *level;

	if (!top->depth)
		return;
	level = &top->levels[--top->depth];
	while (top->drill.condition_count > level->conditions)
		selection_drop_last(&top->drill);
	group_by(top, level->grouping, &level->by);
}

static void move_cursor(struct top *top, long rows)
{
	struct pane *pane = &top->panes[top->focus];
	long last = (long)top_row_count(top, top->focus) - 1;

	pane->cursor = MAX(0, MIN((long)pane->cursor + rows, last));
}

static void move_focus(struct top *top, int step)
{
	do
		top->focus = (top->focus + step) % PANES;
	while (top->focus != PANE_MAIN && !top->panes[top->focus].room);
}

static void change_span(struct top *top, int step)
{
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		if (spans[i] == top->span_ns && i + step < ARRAY_SIZE(spans)) {
			top->span_ns = spans[i + step];
			return;
		}
	}
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static bool is_backspace(int key)
{
	return key == KEY_BACKSPACE || key == DELETE || key == '\b';
}

static void type_columns(struct top *top, int key)
{
	size_t length = strlen(top->prompt);
	struct column_list by = { 0 };

	if (is_backspace(key) && length)
		top->prompt[length - 1] = '\0';
	else if (isascii(key) && isprint(key) && length + 1 < sizeof(top->prompt))
		top->prompt[length] = (char)key;
	top->is_prompting = key != ESCAPE && !is_enter(key);
	if (!is_enter(key) || !length)
		return;
	if (column_list_parse(&by, top->prompt))
		top->complaint = xstrdup(error_text());
	else
		group_by(top, NULL, &by);
}

static bool navigate(struct top *top, int key)
{
	long page = (long)top->panes[top->focus].room;

	if (key == KEY_UP || key == KEY_DOWN)
		move_cursor(top, key == KEY_UP ? -1 : 1);
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		move_cursor(top, key == KEY_PPAGE ? -page : page);
	else if (key == KEY_HOME || key == KEY_END)
		move_cursor(top, key == KEY_HOME ? -INT_MAX : INT_MAX);
	else if (key == '\t' || key == KEY_BTAB)
		move_focus(top, key == '\t' ? 1 : PANES - 1);
	else
		return false;
	return true;
}

static void obey(struct top *top, int key)
{
	if (is_enter(key) || key == KEY_RIGHT) {
		drill_down(top);
	} else if (is_backspace(key) || key == KEY_LEFT || key == ESCAPE) {
		go_back(top);
	} else if (key == '+' || key == '=' || key == '-') {
		change_span(top, key == '-' ? -1 : 1);
	} else if (key == 'g') {
		memset(top->prompt, 0, sizeof(top->prompt));
		top->is_prompting = true;
	} else if (key == ' ') {
		top->is_frozen = !top->is_frozen;
	} else if (key == 'd') {
		top->hides_disks = !top->hides_disks;
	} else if (key == '?' || key == 'h') {
		top->shows_help = true;
	} else {
		choose_grouping(top, key);
	}
}

bool top_press(struct top *top, int key)
{
	free(top->complaint);
	top->complaint = NULL;
	if (top->shows_help) {
		top->shows_help = false;
		return true;
	}
	if (top->is_prompting)
		type_columns(top, key);
	else if (key == 'q' || key == 'Q')
		return false;
	else if (navigate(top, key))
		return true;
	else
		obey(top, isascii(key) ? tolower(key) : key);
	top_regroup(top);
	return true;
}
