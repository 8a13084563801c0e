// SPDX-License-Identifier: GPL-2.0
#include "threads/selection.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/units.h"

#define BLANKS " \t\r\n"

static const struct state_word {
	const char *word, *letters;
} state_words[] = {
	{ "running", "R" }, { "sleeping", "S" }, { "disk", "D" },	   { "stopped", "Tt" },
	{ "zombie", "Z" },  { "idle", "I" },	 { "all", THREAD_STATES },
};

/* Only 't' is a state of its own in lower case. 0 if it is no state. */
static uint32_t state_bit(char letter)
{
	static const char states[] = THREAD_STATES;
	const char *found = strchr(states, letter == 't' ? letter : toupper((unsigned char)letter));

	return letter && found ? 1U << (found - states) : 0;
}

/* 0 if the word names none. */
static uint32_t parse_states(const char *word)
{
	uint32_t states = 0;

	if (!strcasecmp(word, "active"))
		return ACTIVE_THREADS;
	array_for_each(known, state_words, ARRAY_SIZE(state_words))
		if (!strcasecmp(word, known->word))
			word = known->letters;
	for (; *word; word++) {
		if (!state_bit(*word))
			return 0;
		states |= state_bit(*word);
	}
	return states;
}

int selection_add_states(struct thread_selection *selection, const char *text)
{
	char *copy __free = xstrdup(text);
	char *rest, *word = strtok_r(copy, "," BLANKS, &rest);

	do {
		uint32_t states = word ? parse_states(word) : 0;

		if (!states)
			return fail(
				"'%s' is no state; use active, all, running, disk, sleeping, stopped, zombie, idle, or letters of " THREAD_STATES,
				word ?: "");
		selection->states |= states;
	} while ((word = strtok_r(NULL, "," BLANKS, &rest)));
	return 0;
}

void selection_add_pattern(struct thread_selection *selection, const char *pattern)
{
	*array_push(selection->patterns, selection->pattern_count) = xasprintf("*%s*", pattern);
}

void selection_add_value(struct thread_selection *selection, enum thread_column column,
			 const char *value)
{
	*array_push(selection->conditions, selection->condition_count) =
		(struct thread_condition){ column, value ? xstrdup(value) : NULL, false };
}

void selection_drop_last(struct thread_selection *selection)
{
	free(selection->conditions[--selection->condition_count].value);
}

static char *trimmed(const char *start, const char *end)
{
	while (start < end && strchr(BLANKS, *start))
		start++;
	while (start < end && strchr(BLANKS, end[-1]))
		end--;
	return xstrndup(start, end - start);
}

int selection_add_match(struct thread_selection *selection, const char *text)
{
	const char *equals = strchr(text, '=');
	char *name __free = NULL, *glob __free = NULL;
	enum thread_column column;

	if (!equals)
		return fail("'%s' is not COLUMN=GLOB, such as 'event=db file*'", text);
	name = trimmed(text, equals);
	if (thread_column_find(name, &column))
		return -1;
	glob = trimmed(equals + strspn(equals, "="), strchr(equals, '\0'));
	selection_add_value(selection, column, *glob ? glob : NULL);
	selection->conditions[selection->condition_count - 1].is_glob = true;
	return 0;
}

static uint32_t condition_columns(const struct thread_selection *selection)
{
	uint32_t columns = 0;

	array_for_each(condition, selection->conditions, selection->condition_count)
		columns |= COLUMN_BIT(condition->column);
	return columns;
}

uint32_t selection_columns(const struct thread_selection *selection)
{
	uint32_t names = COLUMN_BIT(THREAD_COMM) | COLUMN_BIT(THREAD_CMDLINE);

	return COLUMN_BIT(THREAD_STATE) | condition_columns(selection) |
	       (selection->pattern_count ? names : 0);
}

uint32_t selection_states(const struct thread_selection *selection)
{
	return selection->states ?: ACTIVE_THREADS;
}

static bool meets(const struct thread_condition *condition, const char *value)
{
	char *folded __free = NULL;

	if (!value || !condition->value)
		return value == condition->value;
	if (!strcmp(value, condition->value))
		return true;
	if (condition->is_glob)
		return !fnmatch(condition->value, value, FNM_CASEFOLD);
	if (condition->column != THREAD_COMM)
		return false;
	folded = fold_digits(value);
	return !strcmp(folded, condition->value);
}

bool selection_accepts_value(const struct thread_selection *selection, enum thread_column column,
			     const char *value)
{
	bool is_free = true;

	array_for_each(condition, selection->conditions, selection->condition_count) {
		if (condition->column != column)
			continue;
		if (meets(condition, value))
			return true;
		is_free = false;
	}
	return is_free;
}

static bool has_pattern(const struct thread_selection *selection, const char *text)
{
	array_for_each(pattern, selection->patterns, selection->pattern_count)
		if (text && !fnmatch(*pattern, text, FNM_CASEFOLD))
			return true;
	return false;
}

bool selection_accepts_part(const struct thread_selection *selection, const struct text_pool *texts,
			    const struct thread_sample *sample, uint32_t columns)
{
	const char *state = text_pool_get(texts, sample->cells[THREAD_STATE]);
	uint32_t states =
		(state ? state_bit(*state) : 0) | (sample->is_active ? ACTIVE_THREADS : 0);

	if (columns & COLUMN_BIT(THREAD_STATE) && !(states & selection_states(selection)))
		return false;
	for (uint32_t rest = condition_columns(selection) & columns; rest; rest &= rest - 1) {
		enum thread_column column = __builtin_ctz(rest);
		struct shown room;

		if (!selection_accepts_value(
			    selection, column,
			    thread_cell_text(texts, column, sample->cells[column], &room)))
			return false;
	}
	return !selection->pattern_count || !(columns & COLUMN_BIT(THREAD_COMM)) ||
	       has_pattern(selection, text_pool_get(texts, sample->cells[THREAD_COMM])) ||
	       has_pattern(selection, text_pool_get(texts, sample->cells[THREAD_CMDLINE]));
}

bool selection_accepts(const struct thread_selection *selection, const struct text_pool *texts,
		       const struct thread_sample *sample)
{
	return selection_accepts_part(selection, texts, sample, ALL_THREAD_COLUMNS);
}

void selection_free(struct thread_selection *selection)
{
	while (selection->condition_count)
		selection_drop_last(selection);
	free(selection->conditions);
	array_for_each(pattern, selection->patterns, selection->pattern_count)
		free(*pattern);
	free(selection->patterns);
	*selection = (struct thread_selection){ 0 };
}
