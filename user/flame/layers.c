// SPDX-License-Identifier: GPL-2.0
#include "flame/layers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/embed.h"
#include "util/settings.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define UNMAPPED UINT32_MAX
#define MAX_PLAN_SEARCH 256 /* operations between a callback and its row source */

EMBED_TEXT(built_in_frames, "flame/frames.ini");

enum section {
	STACK,
	LAYERS,
	ROW_SOURCES,
	STATEMENTS,
	SECTIONS
};

struct rule {
	char *prefix;
	enum section section;
	char *meaning;
};

struct layers {
	struct rule *rules;
	size_t nr_rules;
	struct index index;
	size_t longest;
};

/* What the rules say of one frame, and where its copies are in the new flame. */
struct meaning {
	const char *of[SECTIONS];
	bool proves_oracle, enters_kernel;
	bool enters_row_source; /* as opposed to a helper, or a callback that is given its rows */
	uint32_t plain, in_oracle;
};

static int take_rule(void *context, const char *section, const char *key, const char *value)
{
	static const char *const names[SECTIONS] = { "stack", "layers", "row sources",
						     "statements" };
	size_t length = strspn(key, NAME_LETTERS);
	struct layers *layers = context;
	enum section found = 0;

	while (found < SECTIONS && strcasecmp(section, names[found]) != 0)
		found++;
	if (found == SECTIONS)
		return fail("this belongs under [layers], [row sources], [statements] or [stack]");
	if (!length || (key[length] && strcmp(key + length, "*") != 0))
		return fail("'%s' is not the start of a function's name", key);
	if (!*value)
		return fail("%s has no meaning; write - to take one away", key);
	if (found == STACK && strcasecmp(value, "oracle") != 0 &&
	    strcasecmp(value, "kernel") != 0 && strcmp(value, "-") != 0)
		return fail("[stack] takes oracle, kernel or -, and not '%s'", value);
	index_add(&layers->index, index_hash(key, length), layers->nr_rules);
	*array_push(layers->rules, layers->nr_rules) =
		(struct rule){ xstrndup(key, length), found, xstrdup(value) };
	if (length > layers->longest)
		layers->longest = length;
	return 0;
}

static int read_rules(struct layers *layers, FILE *file, const char *path)
{
	int result = settings_read(file, path, take_rule, layers);

	fclose(file);
	return result;
}

static int read_site_rules(struct layers *layers)
{
	const char *chosen = getenv("ORATRACE_FRAMES"), *path = chosen ?: SITE_FRAMES;
	FILE *file = fopen(path, "re");

	if (file)
		return read_rules(layers, file, path);
	return errno == ENOENT && !chosen ? 0 : fail("cannot open %s: %s", path, strerror(errno));
}

struct layers *layers_load(void)
{
	FILE *built_in = fmemopen((void *)built_in_frames, strlen(built_in_frames), "r");
	struct layers *layers = xcalloc(1, sizeof(*layers));

	if (!read_rules(layers, checked_allocation(built_in), "frames.ini") &&
	    !read_site_rules(layers))
		return layers;
	layers_free(layers);
	return NULL;
}

void layers_free(struct layers *layers)
{
	if (!layers)
		return;
	array_for_each(rule, layers->rules, layers->nr_rules) {
		free(rule->prefix);
		free(rule->meaning);
	}
	free(layers->rules);
	index_free(&layers->index);
	free(layers);
}

/* The longest prefix wins, and of equal ones the last. */
static void look_up(const struct layers *layers, const char *name, const char *of[SECTIONS])
{
	const struct rule *best[SECTIONS] = { 0 };

	for (size_t length = strnlen(name, layers->longest); length; length--) {
		uint64_t hash = index_hash(name, length);
		size_t cursor = 0, position;

		while (index_next(&layers->index, hash, &cursor, &position)) {
			const struct rule *rule = &layers->rules[position];
			const struct rule **held = &best[rule->section];

			if (strlen(rule->prefix) == length &&
			    !strncmp(name, rule->prefix, length) &&
			    (!*held || (strlen((*held)->prefix) == length && rule > *held)))
				*held = rule;
		}
	}
	for (size_t i = 0; i < SECTIONS; i++)
		of[i] = best[i] && strcmp(best[i]->meaning, "-") != 0 ? best[i]->meaning : NULL;
}

static struct meaning *meanings_of(const struct layers *layers, const struct flame *flame)
{
	struct meaning *meanings = xcalloc(flame->nr_frames, sizeof(*meanings));

	for (size_t i = 0; i < flame->nr_frames; i++) {
		const struct frame *frame = &flame->frames[i];
		struct meaning *meaning = &meanings[i];

		meaning->plain = meaning->in_oracle = UNMAPPED;
		if (frame->kind != FRAME_USER)
			continue;
		look_up(layers, frame->name, meaning->of);
		meaning->proves_oracle = !strcasecmp(meaning->of[STACK] ?: "", "oracle");
		meaning->enters_kernel = !strcasecmp(meaning->of[STACK] ?: "", "kernel");
		meaning->enters_row_source = strstr(frame->name, "Fetch") ||
					     strstr(frame->name, "Start") ||
					     strstr(frame->name, "Close");
	}
	return meanings;
}

/* How many of the stack's frames, from the outermost, may be Oracle's. */
static size_t oracle_depth(const struct meaning *meanings, const struct flame_stack *stack)
{
	bool is_oracle = false;
	size_t depth = 0;

	for (; depth < stack->depth && !meanings[stack->frames[depth]].enters_kernel; depth++)
		is_oracle |= meanings[stack->frames[depth]].proves_oracle;
	return is_oracle ? depth : 0;
}

/* Folded stacks that were annotated before have the layer in the name already. */
static uint32_t annotated(struct flame *flame, const struct frame *frame, const char *layer)
{
	char *mark __free = xasprintf(" [%s]", layer);
	const char *found = strstr(frame->name, mark);
	char *name __free = xstrndup(frame->name, found ? (size_t)(found - frame->name) : SIZE_MAX);

	return flame_intern(flame, &(struct frame){ name, frame->kind, (char *)layer });
}

static uint32_t copied(struct flame *copy, const struct frame *frame, struct meaning *meaning)
{
	if (meaning->plain == UNMAPPED)
		meaning->plain = flame_intern(copy, frame);
	return meaning->plain;
}

struct flame layers_annotate(const struct layers *layers, const struct flame *flame)
{
	struct meaning *meanings __free = meanings_of(layers, flame);
	struct flame copy = flame_like(flame);

	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		uint32_t *frames __free = xcalloc(stack->depth, sizeof(*frames));
		size_t depth = oracle_depth(meanings, stack);

		for (size_t i = 0; i < stack->depth; i++) {
			const struct frame *frame = &flame->frames[stack->frames[i]];
			struct meaning *meaning = &meanings[stack->frames[i]];
			bool has_layer = i < depth && meaning->of[LAYERS];

			if (has_layer && meaning->in_oracle == UNMAPPED)
				meaning->in_oracle = annotated(&copy, frame, meaning->of[LAYERS]);
			frames[i] = has_layer ? meaning->in_oracle : copied(&copy, frame, meaning);
		}
		flame_add(&copy, frames, stack->depth, stack->weight);
	}
	return copy;
}

/* The operations that are open at some point of a stack. */
struct plan_path {
	uint32_t *frames;
	const struct meaning **openers; /* the function that began each */
	size_t depth;
	size_t floor; /* below it are keys and other statements */
};

/*
 * A row source hands each row to its parent by calling it, so the parent's functions appear again
 * further in. That time is the parent's, and what they fetch is the parent's next child.
 */
static void follow_row_source(struct plan_path *path, uint32_t operation, const struct meaning *by)
{
	size_t open = path->depth;

	while (open > path->floor && path->frames[open - 1] != operation &&
	       path->depth - open < MAX_PLAN_SEARCH)
		open--;
	if (open > path->floor && path->frames[open - 1] == operation &&
	    (!by->enters_row_source || (open == path->depth && path->openers[open - 1] != by))) {
		path->depth = open;
		return;
	}
	path->openers[path->depth] = by;
	path->frames[path->depth++] = operation;
}

static void follow_stack(struct flame *plan, const struct flame *flame, struct meaning *meanings,
			 const struct flame_stack *stack, struct plan_path *path)
{
	size_t depth = oracle_depth(meanings, stack);
	bool has_plan = false;

	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = &flame->frames[stack->frames[i]];
		struct meaning *meaning = &meanings[stack->frames[i]];
		const char *operation = meaning->of[STATEMENTS] ?: meaning->of[ROW_SOURCES];

		if (frame->kind == FRAME_KEY) {
			path->frames[path->depth++] = copied(plan, frame, meaning);
			path->floor = path->depth;
		}
		if (!operation || i >= depth)
			continue;
		has_plan = true;
		if (meaning->in_oracle == UNMAPPED)
			meaning->in_oracle = flame_frame(plan, operation, FRAME_USER);
		if (!meaning->of[STATEMENTS]) {
			follow_row_source(path, meaning->in_oracle, meaning);
		} else if (!path->depth || path->frames[path->depth - 1] != meaning->in_oracle) {
			path->frames[path->depth++] = meaning->in_oracle;
			path->floor = path->depth;
		}
	}
	if (!has_plan)
		path->frames[path->depth++] = flame_frame(plan, FRAME_NO_PLAN, FRAME_USER);
}

struct flame layers_reduce_to_plan(const struct layers *layers, const struct flame *flame)
{
	struct meaning *meanings __free = meanings_of(layers, flame);
	struct flame plan = flame_like(flame);

	array_for_each(stack, flame->stacks, flame->nr_stacks) {
		const struct meaning **openers __free = xcalloc(stack->depth, sizeof(*openers));
		uint32_t *frames __free = xcalloc(stack->depth + 1, sizeof(*frames));
		struct plan_path path = { .frames = frames, .openers = openers };

		follow_stack(&plan, flame, meanings, stack, &path);
		flame_add(&plan, frames, path.depth, stack->weight);
	}
	return plan;
}
