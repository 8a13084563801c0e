// SPDX-License-Identifier: GPL-2.0
/* The disks, and beside them the heat map of the one under the cursor. */
#include <math.h>
#include <sys/param.h>

#include "top/panes.h"
#include "util/alloc.h"

#define TABLE_WIDTH 40
#define AXIS_WIDTH 8
#define LEAST_STEPS 8
#define DARKEST 4

enum {
	NAME,
	RATE,
	MEAN,
	P99,
	DISK_COLUMNS
};

static const char *const shades[DARKEST + 1] = { " ", "░", "▒", "▓", "█" };

struct heat_map {
	const struct disk *disk;
	uint64_t now; /* the number of the step after the last */
	int steps, bands_per_line;
};

static void draw_line(int y, int x, const char *const cells[DISK_COLUMNS])
{
	static const int widths[DISK_COLUMNS] = { 14, 7, 8, 7 };

	for (int i = 0; i < DISK_COLUMNS; i++) {
		screen_text(y, x, widths[i], i == NAME ? FIT_LEFT : FIT_RIGHT, cells[i]);
		x += widths[i] + (i != NAME);
	}
}

static void draw_disk(int y, int x, const struct disk *disk)
{
	char *name __free = xasprintf("%s %s", disk->device, disk->op);
	char *rate __free = xasprintf("%.0f", disk->per_second);
	struct shown mean = show_duration(disk->mean), p99 = show_duration(disk->p99);
	bool is_idle = !disk->per_second;

	draw_line(y, x,
		  (const char *[]){ name, rate, is_idle ? "-" : mean.text,
				    is_idle ? "-" : p99.text });
}

/* Line 0 is the fastest, and age 0 the last step. */
static uint64_t count_at(const struct heat_map *map, int line, int age)
{
	const uint32_t *bands = map->disk->heat[(map->now - 1 - age) % HEAT_STEPS];
	uint64_t count = 0;

	for (int i = 0; i < map->bands_per_line; i++)
		count += bands[line * map->bands_per_line + i];
	return count;
}

/* Each line is named by where it begins, but the first by where it ends. */
static char *name_line(const struct heat_map *map, int line)
{
	uint64_t us = (HEAT_LEAST_NS / NS_PER_US) << (MAX(line, 1) * map->bands_per_line - 1);

	return xasprintf("%s%u %s", line ? "" : "<", (unsigned int)(us < 1000 ? us : us / 1000),
			 us < 1000 ? "us" : "ms");
}

/* Shades go by the logarithm, so that one slow I/O shows beside thousands of fast ones. */
static void draw_heat_map(const struct top *top, const struct disk *disk, struct area area)
{
	int room = MIN(area.width - AXIS_WIDTH, HEAT_STEPS), lines = area.height - 1;
	const struct heat_map map = { .disk = disk,
				      .now = top->disks.steps,
				      .steps = (int)MIN((uint64_t)room, top->disks.steps),
				      .bands_per_line = HEAT_BANDS / lines };
	char *title __free = NULL;
	uint64_t most = 1;

	for (int line = 0; line < lines; line++)
		for (int age = 0; age < map.steps; age++)
			most = MAX(most, count_at(&map, line, age));
	title = xasprintf("%s%s%s, %.0f s, █ %s I/Os", disk->device, *disk->op ? " " : "", disk->op,
			  (double)top->interval_ns * room / NS_PER_SECOND, show_count(most).text);
	attrset(STYLE_TITLE);
	screen_text(area.top, area.left, AXIS_WIDTH, FIT_LEFT, "LATENCY");
	screen_text(area.top, area.left + AXIS_WIDTH, area.width - AXIS_WIDTH, FIT_RIGHT, title);
	for (int line = 0; line < lines; line++) {
		char *name __free = name_line(&map, line);
		int y = area.top + lines - line;

		attrset(A_NORMAL);
		screen_text(y, area.left, AXIS_WIDTH - 1, FIT_RIGHT, name);
		addch(ACS_VLINE);
		attrset(STYLE_WAITING);
		for (int age = 0; age < map.steps; age++) {
			double share =
				log1p((double)count_at(&map, line, age)) / log1p((double)most);

			screen_text(y, area.left + area.width - 1 - age, 1, FIT_LEFT,
				    shades[(int)ceil(share * DARKEST)]);
		}
	}
}

void draw_disks(struct top *top, struct area area)
{
	const struct pane *pane = &top->panes[PANE_DISKS];
	struct area table = { area.top, area.left, area.height, TABLE_WIDTH - 2 };
	struct area map = { area.top, area.left + TABLE_WIDTH, area.height,
			    area.width - TABLE_WIDTH };
	size_t end = pane_scroll(top, PANE_DISKS, table);

	pane_begin_titles(top, PANE_DISKS, table);
	draw_line(area.top, area.left, (const char *[]){ "DISK", "IO/S", "MEAN", "P99" });
	for (size_t row = pane->first_shown; row < end; row++)
		draw_disk(pane_begin_row(top, PANE_DISKS, table, row), area.left,
			  top->disks.items[row]);
	if (map.width >= AXIS_WIDTH + LEAST_STEPS)
		draw_heat_map(top, top->disks.items[pane->cursor], map);
	attrset(A_NORMAL);
}
