// SPDX-License-Identifier: GPL-2.0
/* A table of thread groups: the average, a bar, and as much of each column as fits. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "top/panes.h"
#include "util/alloc.h"

#define AVERAGE_WIDTH 6
#define MOST_BAR 20
#define LEAST_WIDTH 2
#define NOTHING "-"

struct table {
	const struct thread_groups *groups;
	struct area area;
	int widths[THREAD_COLUMNS]; /* 0 for a column that is left out */
	int gap, bar;
};

static const char *cell(const struct table *table, size_t row, size_t position, struct shown *room)
{
	return groups_cell(table->groups, groups_row(table->groups, row), position, room) ?:
											    NOTHING;
}

static const struct thread_column_info *column_at(const struct table *table, size_t position)
{
	return &thread_columns[table->groups->by.items[position]];
}

/* A column without any value is left out, unless all are like that. Gives how many remain. */
static int measure(struct table *table, size_t first, size_t end)
{
	const struct thread_groups *groups = table->groups;
	bool has_values = false;
	struct shown room;
	int count = 0;

	for (size_t i = 0; i < groups->by.count; i++)
		has_values |= top_has_column(groups, i);
	for (size_t i = 0; i < groups->by.count; i++) {
		int width = (int)strlen(column_at(table, i)->title);

		if (has_values && !top_has_column(groups, i))
			continue;
		for (size_t row = first; row < end; row++) {
			int needed = screen_text_width(cell(table, row, i, &room));

			width = MAX(width, MIN(needed, table->area.width));
		}
		table->widths[i] = width;
		count++;
	}
	return count;
}

/* The gaps give way first, then the bar, and then the widest text. A number is never cut. */
static void share_width(struct table *table, int count)
{
	int spare = table->area.width - AVERAGE_WIDTH - count;
	/* It does not take all that is spare, or the columns would move with each longer name. */
	int bar = MIN(table->area.width / 8 + 1, MOST_BAR);

	array_for_each(width, table->widths, THREAD_COLUMNS)
		spare -= *width;
	table->bar = spare > bar ? bar : 0;
	table->gap = spare > bar + count ? 2 : 1;
	for (; spare < 0; spare++) {
		int *widest = NULL;

		for (size_t i = 0; i < table->groups->by.count; i++)
			if (!column_at(table, i)->is_number &&
			    table->widths[i] > (widest ? *widest : LEAST_WIDTH))
				widest = &table->widths[i];
		if (!widest)
			return;
		--*widest;
	}
}

static enum fit fit_of(const struct table *table, size_t position)
{
	enum thread_column column = table->groups->by.items[position];

	if (column == THREAD_KSTACK || column == THREAD_FILE)
		return FIT_TAIL;
	return thread_columns[column].is_number ? FIT_RIGHT : FIT_LEFT;
}

static void draw_line(const struct table *table, int y, const char *average,
		      const char *const *cells)
{
	int x = table->area.left + AVERAGE_WIDTH + (table->bar ? table->bar + 1 : 0);
	int right = table->area.left + table->area.width;

	screen_text(y, table->area.left, AVERAGE_WIDTH, FIT_RIGHT, average);
	for (size_t i = 0; i < table->groups->by.count; i++) {
		if (!table->widths[i])
			continue;
		x += table->gap;
		screen_text(y, x, MIN(table->widths[i], right - x), fit_of(table, i), cells[i]);
		x += table->widths[i];
	}
}

/* A whole bar is the heaviest row, or one thread if that is more. */
static void draw_bar(const struct table *table, int y, size_t row, bool is_on_cpu)
{
	const struct thread_groups *groups = table->groups;
	double whole = (double)MAX(groups_row(groups, 0)->weight_ns, groups->sampled_ns);
	int halves = (int)ceil(2 * table->bar * (double)groups_row(groups, row)->weight_ns / whole);
	int x = table->area.left + AVERAGE_WIDTH + 1;

	attrset(is_on_cpu ? STYLE_BUSY : STYLE_WAITING);
	for (int i = 0; i < table->bar; i++, halves -= 2)
		screen_text(y, x + i, 1, FIT_LEFT, halves > 1 ? "█" : halves > 0 ? "▌" : " ");
}

static void draw_row(const struct table *table, int y, size_t row)
{
	double average = groups_average(table->groups, groups_row(table->groups, row)->weight_ns);
	char *number __free = xasprintf("%.*f", average < 999 ? 2 : 0, average);
	const char *cells[THREAD_COLUMNS];
	struct shown rooms[THREAD_COLUMNS];
	bool is_on_cpu = false;

	for (size_t i = 0; i < table->groups->by.count; i++) {
		cells[i] = cell(table, row, i, &rooms[i]);
		is_on_cpu |= table->groups->by.items[i] == THREAD_WAIT && !strcmp(cells[i], ON_CPU);
	}
	draw_line(table, y, number, cells);
	draw_bar(table, y, row, is_on_cpu);
}

void draw_groups(struct top *top, enum pane_id id, struct area area)
{
	struct table table = { .groups = &top->panes[id].groups, .area = area };
	size_t end = pane_scroll(top, id, area), first = top->panes[id].first_shown;
	const char *titles[THREAD_COLUMNS];

	share_width(&table, measure(&table, first, end));
	for (size_t i = 0; i < table.groups->by.count; i++)
		titles[i] = column_at(&table, i)->title;
	pane_begin_titles(top, id, area);
	draw_line(&table, area.top, "ACTIVE", titles);
	for (size_t row = first; row < end; row++)
		draw_row(&table, pane_begin_row(top, id, area, row), row);
	attrset(A_NORMAL);
	if (!table.groups->count && id == PANE_MAIN)
		screen_text(area.top + 1, area.left, area.width, FIT_LEFT,
			    top->depth ? "No such thread was active in this time." :
					 "No thread was active in this time.");
}
