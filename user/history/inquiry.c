// SPDX-License-Identifier: GPL-2.0
#include "history/inquiry.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

int inquiry_add_key(struct inquiry *inquiry, const char *text)
{
	const char *name = text + strspn(text, " "), *equals = strchr(name, '=');
	size_t length = equals ? equals - name : 0;

	while (length && name[length - 1] == ' ')
		length--;
	if (!length)
		return fail("'%s' is not NAME=GLOB, such as device=sda", text);
	*array_push(inquiry->keys, inquiry->nr_keys) =
		(struct key_filter){ xstrndup(name, length),
				     xstrdup(equals + strspn(equals, "= ")) };
	return 0;
}

uint32_t inquiry_columns(const struct inquiry *inquiry)
{
	const struct thread_selection *selection = &inquiry->selection;
	uint32_t columns = selection->pattern_count ? COLUMN_BIT(THREAD_COMM) : 0;

	if (!(selection_states(selection) & ACTIVE_THREADS) &&
	    selection->states != ALL_THREAD_STATES)
		columns |= COLUMN_BIT(THREAD_STATE);
	array_for_each(condition, selection->conditions, selection->condition_count)
		columns |= COLUMN_BIT(condition->column);
	return columns;
}

bool inquiry_wants_probe(const struct inquiry *inquiry, const char *name)
{
	return !inquiry->probe || !strcmp(inquiry->probe, name) ||
	       !fnmatch(inquiry->probe, name, FNM_CASEFOLD);
}

char *inquiry_selection_text(const struct inquiry *inquiry)
{
	const struct thread_selection *selection = &inquiry->selection;
	char *text __free = NULL;
	size_t length;
	FILE *out = checked_allocation(open_memstream(&text, &length));

	array_for_each(condition, selection->conditions, selection->condition_count)
		fprintf(out, ", %s %s", thread_columns[condition->column].name,
			condition->value ?: "none");
	array_for_each(pattern, selection->patterns, selection->pattern_count)
		fprintf(out, ", pattern %s", *pattern);
	for (size_t i = 0; THREAD_STATES[i] && selection->states < ALL_THREAD_STATES; i++)
		if (selection->states >> i & 1)
			fprintf(out, ", state %c", THREAD_STATES[i]);
	fclose(out);
	return xstrdup(length ? text + strlen(", ") : "");
}

void inquiry_remark(struct inquiry *inquiry, const char *format, ...)
{
	char *text __free = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	array_for_each(remark, inquiry->remarks, inquiry->nr_remarks)
		if (!strcmp(*remark, text))
			return;
	*array_push(inquiry->remarks, inquiry->nr_remarks) = xstrdup(text);
}

void inquiry_free(struct inquiry *inquiry)
{
	archive_free(&inquiry->archive);
	selection_free(&inquiry->selection);
	array_for_each(key, inquiry->keys, inquiry->nr_keys) {
		free(key->name);
		free(key->glob);
	}
	array_for_each(remark, inquiry->remarks, inquiry->nr_remarks)
		free(*remark);
	free(inquiry->keys);
	free(inquiry->remarks);
}
