// SPDX-License-Identifier: GPL-2.0
#include "threads/sample.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"

const struct thread_column_info thread_columns[THREAD_COLUMNS] = {
	[THREAD_STATE] = { "state", "STATE", false },
	[THREAD_USER] = { "user", "USER", false },
	[THREAD_COMM] = { "comm", "COMM", false },
	[THREAD_CMDLINE] = { "cmdline", "CMDLINE", false },
	[THREAD_PID] = { "pid", "PID", true },
	[THREAD_TID] = { "tid", "TID", true },
	[THREAD_SYSCALL] = { "syscall", "SYSCALL", false },
	[THREAD_FILE] = { "file", "FILE", false },
	[THREAD_WCHAN] = { "wchan", "WCHAN", false },
	[THREAD_KSTACK] = { "kstack", "KSTACK", false },
	[THREAD_WAIT] = { "wait", "WAIT", false },
	[THREAD_INSTANCE] = { "instance", "INSTANCE", false },
	[THREAD_EVENT] = { "event", "EVENT", false },
	[THREAD_SID] = { "sid", "SID", true },
	[THREAD_SERIAL] = { "serial", "SERIAL", true },
	[THREAD_DB_USER] = { "db_user", "DB_USER", false },
	[THREAD_SQL] = { "sql", "SQL", false },
};

static const struct alias {
	const char *name;
	enum thread_column column;
} aliases[] = {
	{ "username", THREAD_USER }, { "command", THREAD_COMM }, { "filename", THREAD_FILE },
	{ "stack", THREAD_KSTACK },  { "session", THREAD_SID },	 { "sql_id", THREAD_SQL },
	{ "process", THREAD_PID },   { "thread", THREAD_TID },
};

const char *thread_cell_text(const struct text_pool *texts, enum thread_column column,
			     uint32_t cell, struct shown *room)
{
	if (!cell || !thread_columns[column].is_number)
		return text_pool_get(texts, cell);
	*room = show_integer(cell);
	return room->text;
}

int thread_column_find(const char *name, enum thread_column *column)
{
	char *known __free = NULL;

	for (*column = 0; *column < THREAD_COLUMNS; ++*column)
		if (!strcasecmp(name, thread_columns[*column].name))
			return 0;
	array_for_each(alias, aliases, ARRAY_SIZE(aliases)) {
		*column = alias->column;
		if (!strcasecmp(name, alias->name))
			return 0;
	}
	known = column_mask_names(ALL_THREAD_COLUMNS);
	return fail("there is no column '%s'; these are: %s", name, known);
}

int column_list_parse(struct column_list *list, const char *text)
{
	static const char separators[] = ", \t\r\n";
	char *copy __free = xstrdup(text);
	char *rest, *name = strtok_r(copy, separators, &rest);
	enum thread_column column;

	if (!name)
		return thread_column_find("", &column);
	for (; name; name = strtok_r(NULL, separators, &rest)) {
		if (thread_column_find(name, &column))
			return -1;
		if (!(column_list_mask(list) & COLUMN_BIT(column)))
			list->items[list->count++] = column;
	}
	return 0;
}

uint32_t column_list_mask(const struct column_list *list)
{
	uint32_t mask = 0;

	array_for_each(column, list->items, list->count)
		mask |= COLUMN_BIT(*column);
	return mask;
}

char *column_mask_names(uint32_t mask)
{
	char *names = xstrdup("");

	for (int column = 0; column < THREAD_COLUMNS; column++) {
		if (mask & COLUMN_BIT(column)) {
			char *before __free = names;

			names = xasprintf("%s%s%s", before, *before ? ", " : "",
					  thread_columns[column].name);
		}
	}
	return names;
}

char *fold_digits(const char *name)
{
	char *folded = xstrdup(name), *out = folded;

	for (; *name; name++) {
		if (!isdigit((unsigned char)*name))
			*out++ = *name;
		else if (!isdigit((unsigned char)name[1]))
			*out++ = '*';
	}
	*out = '\0';
	return folded;
}
