// SPDX-License-Identifier: GPL-2.0
#include "flame/html.h"

#include <inttypes.h>

#include "flame/page.h"
#include "util/alloc.h"
#include "util/embed.h"
#include "util/units.h"

EMBED_TEXT(page_markup, "flame/page/page.html");
EMBED_TEXT(page_style, "flame/page/page.css");
EMBED_TEXT(page_tree, "flame/page/tree.js");
EMBED_TEXT(page_view, "flame/page/view.js");

static void put_frames(FILE *out, const struct flame *flame)
{
	array_for_each(frame, flame->frames, flame->nr_frames) {
		fputs(frame == flame->frames ? "[" : ",\n[", out);
		page_put_text(out, frame->name);
		fprintf(out, ",\"%s\",", frame_kind_names[frame->kind]);
		page_put_text(out, frame->layer ?: "");
		putc(']', out);
	}
}

/* Each is its total, count, least and greatest, the frames shared with the last, and the rest. */
static void put_stacks(FILE *out, const struct flame *flame)
{
	size_t *order __free = flame_in_order(flame);
	const struct flame_stack *last = NULL;

	array_for_each(position, order, flame->nr_stacks) {
		const struct flame_stack *stack = &flame->stacks[*position];
		const struct weight *weight = &stack->weight;
		size_t shared = 0;

		while (last && shared < last->depth &&
		       last->frames[shared] == stack->frames[shared])
			shared++;
		fprintf(out, "%s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%zu",
			last ? ",\n" : "", weight->total, weight->count, weight->least,
			weight->greatest, shared);
		for (size_t i = shared; i < stack->depth; i++)
			fprintf(out, ",%" PRIu32, stack->frames[i]);
		putc(']', out);
		last = stack;
	}
}

void html_write(FILE *out, const struct flame *flame)
{
	page_begin(out, page_markup, page_style);
	fputs("{\"title\":", out);
	page_put_text(out, flame->title ?: "Stacks");
	fprintf(out, ",\"unit\":\"%s\",\"time\":\"%s\",\"elapsed\":%" PRIu64 ",\"period\":%" PRIu64,
		flame->unit == FLAME_NS ? "ns" : "samples",
		flame->start_ns ? show_time(flame->start_ns).text : "", flame->elapsed_ns,
		flame->period_ns);
	fputs(",\n\"frames\":[", out);
	put_frames(out, flame);
	fputs("],\n\"stacks\":[", out);
	put_stacks(out, flame);
	fputs("]}\n", out);
	page_end(out, (const char *[]){ page_tree, page_view, NULL });
}
