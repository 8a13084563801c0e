// SPDX-License-Identifier: GPL-2.0
/* Shares the screen among the panes, and draws the lines above and below them. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "top/panes.h"
#include "util/alloc.h"

#define LEAST_COLUMNS 40
#define LEAST_LINES 6
#define LEAST_MAIN 4 /* this and the other heights count the titles */
#define LEAST_SUMMARY 4
#define MOST_SUMMARY 9
#define LINES_FOR_GAPS 30
#define LINES_FOR_FINE_HEAT 40
#define MOST_REMARK_LINES 3

#define KEYS "Enter drill  Esc back  Tab pane  s sessions  w waits  l SQL  ? help  q quit"
#define FEW_KEYS "Enter drill  Esc back  ? help  q quit"

static const char help[] =
	"ACTIVE is the average number of threads that were working, or waiting for something other "
	"than work.\n"
	"Up, Down    choose a row; PgUp, PgDn, Home and End too\n"
	"Tab         go to the next pane; among disks, the row picks the heat map\n"
	"Enter       drill down: show only the threads of this row\n"
	"Esc         back up; Backspace too\n"
	"+ -         average over a longer or shorter time, from 2 to 60 seconds\n"
	"Space       freeze the samples, to look around in them; again to go on\n"
	"d           hide or show the disks\n"
	"q           quit\n"
	"g           group by columns that you type, or by:\n";

size_t pane_scroll(struct top *top, enum pane_id id, struct area area)
{
	struct pane *pane = &top->panes[id];
	size_t count = top_row_count(top, id);

	pane->room = area.height - 1;
	if (pane->cursor >= pane->first_shown + pane->room)
		pane->first_shown = pane->cursor + 1 - pane->room;
	pane->first_shown = MIN(pane->first_shown, pane->cursor);
	pane->first_shown = MIN(pane->first_shown, count - MIN(count, pane->room));
	return MIN(count, pane->first_shown + pane->room);
}

void pane_begin_titles(const struct top *top, enum pane_id id, struct area area)
{
	attrset(STYLE_TITLE | (top->focus == id ? STYLE_WAITING : 0));
	screen_text(area.top, area.left, area.width, FIT_LEFT, "");
}

int pane_begin_row(const struct top *top, enum pane_id id, struct area area, size_t row)
{
	int y = area.top + 1 + (int)(row - top->panes[id].first_shown);

	attrset(top->focus == id && top->panes[id].cursor == row ? A_REVERSE : A_NORMAL);
	screen_text(y, area.left, area.width, FIT_LEFT, "");
	return y;
}

/* Each cuts lines off the area, and gives them. */
static struct area take_top(struct area *area, int height)
{
	area->top += height;
	area->height -= height;
	return (struct area){ area->top - height, area->left, height, area->width };
}

static struct area take_bottom(struct area *area, int height)
{
	area->height -= height;
	return (struct area){ area->top + area->height, area->left, height, area->width };
}

static void draw_line(struct area line, attr_t style, enum fit fit, const char *text)
{
	attrset(style);
	screen_text(line.top, line.left, line.width, fit, text);
	attrset(A_NORMAL);
}

static void draw_heading(const struct top *top, struct area line)
{
	const struct thread_groups *groups = &top->panes[PANE_MAIN].groups;
	const struct recent *recent = &top->recent;
	uint64_t time = recent->count ? recent->snapshots[recent->count - 1].time_ns : 0;
	char *state __free = NULL, *place __free = NULL;
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	state = xasprintf("%s %s  %.2f active in the last %.0f s",
			  show_local("%T", time / NS_PER_SECOND).text,
			  top->is_frozen ? "FROZEN" : "", groups_average(groups, groups->weight_ns),
			  (double)groups->sampled_ns / NS_PER_SECOND);
	place = xasprintf("%.*s, %ld CPUs, from %s", (int)strcspn(host, "."), host,
			  sysconf(_SC_NPROCESSORS_ONLN),
			  strcmp(top->source, "proc") ? "the module" : "/proc");
	draw_line(line, A_REVERSE, FIT_LEFT, state);
	line.left += (int)strlen(state) + 2;
	line.width -= line.left;
	if (screen_text_width(place) <= line.width)
		draw_line(line, A_REVERSE, FIT_RIGHT, place);
}

static void draw_trail(const struct top *top, struct area line)
{
	char *trail __free = xstrdup("Only");

	array_for_each(condition, top->drill.conditions, top->drill.condition_count) {
		char *start __free = trail;

		trail = xasprintf("%s%s %s = %s", start,
				  condition == top->drill.conditions ? "" : ",",
				  thread_columns[condition->column].name, condition->value ?: "-");
	}
	draw_line(line, A_BOLD, FIT_TAIL, trail);
}

static void draw_keys(const struct top *top, struct area line)
{
	char *prompt __free = xasprintf("Group by: %s_", top->prompt);

	if (top->is_prompting)
		draw_line(line, A_BOLD, FIT_TAIL, prompt);
	else if (top->shows_help)
		draw_line(line, A_REVERSE, FIT_LEFT, "Any key goes back");
	else
		draw_line(line, A_REVERSE, FIT_LEFT,
			  line.width >= (int)strlen(KEYS) ? KEYS : FEW_KEYS);
}

static void draw_help(struct area area)
{
	char *text __free = xstrdup(help);

	for (const struct grouping *grouping = top_groupings; grouping->key; grouping++) {
		char *start __free = text;

		text = xasprintf("%s%-12c%-15s%s\n", start, grouping->key, grouping->name,
				 grouping->columns);
	}
	screen_paragraph(area, text);
}

static char *remarks_of(const struct top *top)
{
	char *columns __free = column_mask_names(ALL_THREAD_COLUMNS);
	const char *on_disks = top->hides_disks ? NULL : top->disk_remark;

	if (top->complaint)
		return xstrdup(top->complaint);
	if (top->is_prompting)
		return xasprintf("Columns: %s", columns);
	return xasprintf("%s%s%s", on_disks ?: "", on_disks ? "\n" : "", top->remarks ?: "");
}

static void draw_remarks(const struct top *top, struct area *rest)
{
	char *remarks __free = remarks_of(top);
	int needed = screen_paragraph((struct area){ .width = rest->width }, remarks);
	int most = MIN(MAX(MOST_REMARK_LINES, rest->height / 5), rest->height - LEAST_MAIN);

	attrset(STYLE_REMARK);
	screen_paragraph(take_bottom(rest, MAX(0, MIN(needed, most))), remarks);
	attrset(A_NORMAL);
}

static void draw_summaries(struct top *top, struct area area)
{
	struct area waits = area, sql = area;

	waits.width = area.width * 3 / 5 - 2;
	sql.left += waits.width + 2;
	sql.width -= waits.width + 2;
	draw_groups(top, PANE_WAITS, waits);
	draw_groups(top, PANE_SQL, sql);
}

/* What does not fit is left out: first the disks, then the waits and SQL. */
static void draw_panes(struct top *top, struct area rest)
{
	int disks = 1 + (LINES >= LINES_FOR_FINE_HEAT ? HEAT_BANDS : HEAT_BANDS / 2);
	int summary = MAX(LEAST_SUMMARY, MIN(LINES / 6 + 1, MOST_SUMMARY));
	bool has_summary = rest.height >= LEAST_MAIN + summary;
	bool has_disks = top->disks.count && !top->hides_disks &&
			 rest.height >= LEAST_MAIN + summary + disks;

	array_for_each(pane, top->panes, PANES)
		pane->room = 0;
	if (!(top->focus == PANE_DISKS ? has_disks : has_summary))
		top->focus = PANE_MAIN;
	if (has_summary)
		draw_summaries(top, take_top(&rest, summary));
	if (has_disks)
		draw_disks(top, take_bottom(&rest, disks));
	if (LINES >= LINES_FOR_GAPS) {
		take_top(&rest, 1);
		take_bottom(&rest, 1);
	}
	draw_groups(top, PANE_MAIN, rest);
}

static void draw_all(struct top *top, struct area rest)
{
	draw_heading(top, take_top(&rest, 1));
	draw_keys(top, take_bottom(&rest, 1));
	if (top->shows_help) {
		draw_help(rest);
		return;
	}
	if (top->depth)
		draw_trail(top, take_top(&rest, 1));
	draw_remarks(top, &rest);
	draw_panes(top, rest);
}

void top_draw(struct top *top)
{
	struct area all = { .height = LINES, .width = COLS };
	char *plea __free = xasprintf("Too small: it takes %dx%d.", LEAST_COLUMNS, LEAST_LINES);

	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES)
		screen_paragraph(all, plea);
	else
		draw_all(top, all);
	refresh();
}
