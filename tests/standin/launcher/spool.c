// SPDX-License-Identifier: GPL-2.0
/* What SQL*Plus would spool for the two queries of oractl layout. */
#include <stdio.h>

#include "launcher.h"

enum style {
	SCRIPT, /* with the script's SET lines */
	PLAIN, /* typed in without them: 80 columns, short pages */
	CSV
};

static const struct table {
	const char *query, *heading[3], *row[3];
} columns = {
	"SQL> select c.kqfconam, c.kqfcooff\n  2    from x$kqfco c, x$kqfta t\n  3  /\n",
	{ "KQFCONAM                         KQFCOOFF\n------------------------------ ----------\n",
	  "KQFCONAM\n%.80s\n  KQFCOOFF\n----------\n", "\"KQFCONAM\",\"KQFCOOFF\"\n" },
	{ "%-30s %10u\n", "%-80s\n%10u\n\n", "\"%s\",%u\n" },
}, events = {
	"SQL> select event#, name, wait_class from v$event_name order by event#;\n",
	{ "    EVENT# NAME                                                             WAIT_CLASS\n"
	  "---------- %1$.64s %1$.64s\n",
	  "    EVENT# NAME\n---------- %1$.64s\nWAIT_CLASS\n%1$.64s\n",
	  "\"EVENT#\",\"NAME\",\"WAIT_CLASS\"\n" },
	{ "%10u %-64s %s\n", "%10u %-69s\n%-80s\n\n", "%u,\"%s\",\"%s\"\n" },
};

static void begin_row(const struct table *table, enum style style, u32 row)
{
	char dashes[81] = "";

	if (!row && style == PLAIN)
		fputs(table->query, stdout);
	if (row && (style != PLAIN || row % 3))
		return;
	putchar('\n');
	printf(table->heading[style], memset(dashes, '-', sizeof(dashes) - 1));
}

static const char *wait_class(const char *event)
{
	static const char *const idle[] = { "SQL*Net message from client", "rdbms ipc message",
					    "pmon timer", "filler event 1000" };

	for (size_t i = 0; i < ARRAY_SIZE(idle); i++)
		if (!strcmp(event, idle[i]))
			return "Idle";
	return strstr(event, " read") ? "User I/O" : "Other";
}

void print_spool(const char *style_name)
{
	static const char *const styles[] = { "script", "plain", "csv" };
	enum style style = choose("style", style_name, styles, ARRAY_SIZE(styles));
	u32 row;

	for (row = 0; *sga->columns[row].name; row++) {
		begin_row(&columns, style, row);
		printf(columns.row[style], sga->columns[row].name, sga->columns[row].offset);
	}
	printf("\n%u rows selected.\n\n", row);
	for (row = 0; row < sga->event_count; row++) {
		begin_row(&events, style, row);
		printf(events.row[style], row, sga->event_names[row],
		       wait_class(sga->event_names[row]));
	}
	printf("\n%u rows selected.\n\n", row);
}
