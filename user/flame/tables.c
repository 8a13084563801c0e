// SPDX-License-Identifier: GPL-2.0
#include "flame/tables.h"

#include <stdlib.h>
#include <string.h>

#include "flame/folded.h"
#include "flame/shares.h"
#include "report/listing.h"
#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

#define SCREENFUL_OF_ROWS 20
#define SCREENFUL_OF_STACKS 10

struct page {
	FILE *out;
	const struct flame *flame;
	const struct table_options *options;
	enum format format;
	struct json json;
};

static struct shown show_weight(const struct flame *flame, uint64_t weight)
{
	return flame->unit == FLAME_NS ? show_duration(weight) : show_count(weight);
}

static struct shown show_percent(const struct flame *flame, uint64_t weight, const char *sign)
{
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%.*f%s", *sign ? 1 : 3,
		 flame->total ? 100.0 * weight / flame->total : 0, sign);
	return shown;
}

/* How many threads, on average, the weight stands for; "" if the times are unknown. */
static struct shown show_mean(const struct flame *flame, uint64_t weight)
{
	double ns = flame->unit == FLAME_NS ? 1 : flame->period_ns;
	struct shown shown = { "" };

	if (ns && flame->elapsed_ns)
		snprintf(shown.text, sizeof(shown.text), "%.3f", ns * weight / flame->elapsed_ns);
	return shown;
}

static size_t row_limit(const struct page *page, size_t screenful)
{
	return page->options->top ?: page->format == FORMAT_TEXT ? screenful : SIZE_MAX;
}

/* The first column is the time, which CSV alone needs on each row. */
static struct listing *begin_table(struct page *page, const char *name,
				   const struct listing_column *columns, size_t count)
{
	if (page->format == FORMAT_JSON)
		return listing_begin_member(&page->json, name, columns + 1, count - 1);
	if (page->format == FORMAT_CSV && page->options->is_repeated)
		return listing_continue_csv(page->out, columns, count);
	if (page->format == FORMAT_TEXT)
		putc('\n', page->out);
	return listing_begin(page->out, page->format, name, columns, count);
}

static void begin_row(const struct page *page, struct listing *listing)
{
	uint64_t start = page->flame->start_ns;

	if (page->format != FORMAT_JSON)
		listing_text(listing, start ? show_time(start).text : NULL);
}

static void add_weight(const struct page *page, struct listing *listing, uint64_t weight)
{
	const struct flame *flame = page->flame;

	listing_quantity(listing, show_integer(weight).text, show_weight(flame, weight).text);
	listing_quantity(listing, show_percent(flame, weight, "").text,
			 show_percent(flame, weight, "%").text);
}

static void say_omitted(const struct page *page, size_t count, size_t limit)
{
	if (page->format == FORMAT_TEXT && count > limit)
		fprintf(page->out, "(%s more; --top all shows them)\n",
			show_count(count - limit).text);
}

/* Keys have no self time to speak of, and text leaves that column out. */
static void write_shares(struct page *page, const char *name, const char *title,
			 const struct share *shares, size_t count)
{
	bool has_self = false, has_layers = false, has_kinds = false;
	size_t limit = row_limit(page, SCREENFUL_OF_ROWS);
	struct listing *listing;

	if (!count && page->format == FORMAT_TEXT)
		return;
	array_for_each(share, shares, count) {
		has_self |= share->frame->kind != FRAME_KEY;
		has_layers |= share->frame->layer != NULL;
		has_kinds |= share->frame->kind != shares->frame->kind;
	}

	const struct listing_column columns[] = {
		{ "time", NULL, false },
		{ "self", has_self ? "SELF" : NULL, true },
		{ "self_percent", has_self ? "%" : NULL, true },
		{ "total", "TOTAL", true },
		{ "total_percent", "%", true },
		{ "kind", has_kinds ? "KIND" : NULL, false },
		{ "name", title, false },
		{ "layer", has_layers ? "LAYER" : NULL, false },
	};

	listing = begin_table(page, name, columns, ARRAY_SIZE(columns));
	array_for_each(share, shares, count < limit ? count : limit) {
		begin_row(page, listing);
		add_weight(page, listing, share->self);
		add_weight(page, listing, share->total);
		listing_text(listing, frame_kind_names[share->frame->kind]);
		listing_text(listing, share->frame->name);
		listing_text(listing, share->frame->layer);
	}
	listing_end(listing);
	say_omitted(page, count, limit);
}

static int by_total(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return (a->total < b->total) - (a->total > b->total) ?:
							       strcmp(a->frame->name, b->frame->name);
}

static void write_functions(struct page *page)
{
	size_t count, nr_functions = 0, nr_keys = 0;
	struct share *shares __free = shares_of_frames(page->flame, &count);
	struct share *keys __free = xcalloc(count, sizeof(*keys));

	array_for_each(share, shares, count) {
		if (share->frame->kind == FRAME_KEY && page->format != FORMAT_CSV)
			keys[nr_keys++] = *share;
		else
			shares[nr_functions++] = *share;
	}
	write_shares(page, "functions", "FUNCTION", shares, nr_functions);
	qsort(keys, nr_keys, sizeof(*keys), by_total);
	if (page->format != FORMAT_CSV)
		write_shares(page, "keys", "KEY", keys, nr_keys);
}

static void write_layers(struct page *page)
{
	struct flame layers __flame = shares_by_layer(page->flame);
	size_t count;
	struct share *shares __free = shares_of_frames(&layers, &count);

	write_shares(page, "layers", "ORACLE LAYER", shares, count);
}

static void write_inside(struct page *page)
{
	const struct flame *flame = page->flame;
	const struct inside_weights split = split_by_function(flame, page->options->inside);
	const char *places[] = { "inside", "elsewhere", "other processes", "unknown" };
	const uint64_t weights[] = { split.inside, split.elsewhere, flame->others, split.unknown };
	const bool is_shown[] = { true, true, flame->has_others, split.unknown != 0 };
	bool is_time = flame->unit == FLAME_NS, has_mean = *show_mean(flame, 0).text;
	const char *mean_title = is_time ? "MEAN THREADS" : "MEAN CPUS";
	const struct listing_column columns[] = {
		{ "time", NULL, false },
		{ "where", "WHERE", false },
		{ "function", "FUNCTION", false },
		{ "total", is_time ? "TIME" : "SAMPLES", true },
		{ is_time ? "threads" : "cpus", has_mean ? mean_title : NULL, true },
	};
	struct listing *listing = begin_table(page, "inside", columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct shown mean = show_mean(flame, weights[i]);

		if (!is_shown[i])
			continue;
		begin_row(page, listing);
		listing_text(listing, places[i]);
		listing_text(listing, i ? NULL : page->options->inside);
		listing_quantity(listing, show_integer(weights[i]).text,
				 show_weight(flame, weights[i]).text);
		if (has_mean)
			listing_quantity(listing, mean.text, mean.text);
		else
			listing_text(listing, NULL);
	}
	listing_end(listing);
}

static void print_escaped(FILE *out, const char *before, const char *text, const char *after)
{
	char *safe __free = escape_terminal(text, strlen(text));

	fprintf(out, "%s%s%s", before, safe, after);
}

static void print_stack(const struct page *page, const struct flame_stack *stack)
{
	const struct weight *weight = &stack->weight;
	const struct flame *flame = page->flame;

	fprintf(page->out, "\n%s  %s", show_percent(flame, weight->total, "%").text,
		show_weight(flame, weight->total).text);
	if (flame->unit == FLAME_SAMPLES)
		fprintf(page->out, " sample%s", plural(weight->total));
	if (weight->count)
		fprintf(page->out, ", %s time%s, from %s to %s", show_count(weight->count).text,
			plural(weight->count), show_duration(weight->least).text,
			show_duration(weight->greatest).text);
	for (size_t i = stack->depth; i--;) {
		const struct frame *frame = &flame->frames[stack->frames[i]];

		print_escaped(page->out, frame->kind == FRAME_KEY ? "\n  " : "\n    ", frame->name,
			      "");
		if (frame->layer || frame->kind == FRAME_KERNEL)
			print_escaped(page->out, " [", frame->layer ?: "kernel", "]");
	}
	putc('\n', page->out);
}

static void list_stack(const struct page *page, struct listing *listing,
		       const struct flame_stack *stack)
{
	const struct weight *weight = &stack->weight;
	const uint64_t durations[] = { weight->count, weight->least, weight->greatest };
	char *text __free = NULL;
	size_t size;
	FILE *memory = checked_allocation(open_memstream(&text, &size));

	for (size_t i = 0; i < stack->depth; i++) {
		char *name __free = folded_frame(&page->flame->frames[stack->frames[i]]);

		fprintf(memory, "%s%s", i ? ";" : "", name);
	}
	fclose(memory);
	begin_row(page, listing);
	add_weight(page, listing, weight->total);
	array_for_each(number, durations, ARRAY_SIZE(durations)) {
		if (weight->count)
			listing_number(listing, *number);
		else
			listing_text(listing, NULL);
	}
	listing_text(listing, text);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct flame_stack *a = *(const struct flame_stack *const *)left;
	const struct flame_stack *b = *(const struct flame_stack *const *)right;

	return (a->weight.total < b->weight.total) - (a->weight.total > b->weight.total) ?:
		       (a > b) - (a < b);
}

static void write_stacks(struct page *page)
{
	static const struct listing_column columns[] = {
		{ .name = "time" },  { .name = "total" }, { .name = "total_percent" },
		{ .name = "count" }, { .name = "min" },	  { .name = "max" },
		{ .name = "stack" },
	};
	size_t count = page->flame->nr_stacks, limit = row_limit(page, SCREENFUL_OF_STACKS);
	const struct flame_stack **stacks __free = xcalloc(count, sizeof(*stacks));
	struct listing *listing = NULL;

	for (size_t i = 0; i < count; i++)
		stacks[i] = &page->flame->stacks[i];
	qsort(stacks, count, sizeof(*stacks), heaviest_first);
	if (page->format != FORMAT_TEXT)
		listing = begin_table(page, "stacks", columns, ARRAY_SIZE(columns));
	array_for_each(stack, stacks, count < limit ? count : limit) {
		if (listing)
			list_stack(page, listing, *stack);
		else
			print_stack(page, *stack);
	}
	if (listing)
		listing_end(listing);
	say_omitted(page, count, limit);
}

static void print_heading(const struct page *page)
{
	const struct flame *flame = page->flame;
	struct shown mean = show_mean(flame, flame->total);
	FILE *out = page->out;

	print_escaped(out, page->options->is_repeated ? "\n" : "", flame->title ?: "Stacks", ": ");
	fputs(show_weight(flame, flame->total).text, out);
	if (flame->unit == FLAME_SAMPLES)
		fprintf(out, " sample%s", plural(flame->total));
	if (flame->elapsed_ns)
		fprintf(out, " in %s", show_duration(flame->elapsed_ns).text);
	if (flame->start_ns)
		fprintf(out, " from %s", show_time(flame->start_ns).text);
	if (*mean.text)
		fprintf(out, ", %s %s on average", mean.text,
			flame->unit == FLAME_NS ? "threads" : "CPUs");
	putc('\n', out);
}

static void write_text(struct page *page)
{
	print_heading(page);
	if (page->options->inside)
		write_inside(page);
	if (page->options->by_stack) {
		write_stacks(page);
	} else {
		write_functions(page);
		write_layers(page);
	}
}

static void write_json(struct page *page)
{
	const struct flame *flame = page->flame;
	struct json *json = &page->json;

	json_begin_object(json, NULL);
	json_integer(json, "format", JSON_FORMAT_VERSION);
	json_string(json, "title", flame->title);
	json_string(json, "time", flame->start_ns ? show_time(flame->start_ns).text : NULL);
	json_string(json, "unit", flame->unit == FLAME_NS ? "ns" : "samples");
	json_integer(json, "total", flame->total);
	if (flame->elapsed_ns)
		json_integer(json, "elapsed_ns", flame->elapsed_ns);
	if (flame->period_ns)
		json_integer(json, "period_ns", flame->period_ns);
	if (page->options->inside)
		write_inside(page);
	write_functions(page);
	write_layers(page);
	if (page->options->by_stack)
		write_stacks(page);
	json_end_object(json);
}

void tables_write(FILE *out, const struct flame *flame, const struct table_options *options)
{
	struct page page = { out, flame, options, options->format, { .out = out } };

	if (options->format == FORMAT_TEXT)
		write_text(&page);
	else if (options->format == FORMAT_JSON)
		write_json(&page);
	else if (options->inside)
		write_inside(&page);
	else if (options->by_stack)
		write_stacks(&page);
	else
		write_functions(&page);
}
