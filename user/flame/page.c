// SPDX-License-Identifier: GPL-2.0
#include "flame/page.h"

#include <string.h>

#include "util/alloc.h"
#include "util/embed.h"
#include "util/escape.h"

EMBED_TEXT(common_markup, "flame/page/common.html");
EMBED_TEXT(common_style, "flame/page/common.css");
EMBED_TEXT(common_script, "flame/page/common.js");

void page_begin(FILE *out, const char *markup, const char *style)
{
	fprintf(out, "%s%s<style>\n%s%s</style>\n", common_markup, markup, common_style, style);
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
}

void page_end(FILE *out, const char *const *scripts)
{
	fprintf(out, "</script>\n<script>\n%s", common_script);
	for (; *scripts; scripts++)
		fprintf(out, "\n%s", *scripts);
	fputs("</script>\n", out);
}

/* Without any "<", no text can end the script element that holds it. */
void page_put_json(FILE *out, const char *json)
{
	for (; *json; json++) {
		if (*json == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(*json, out);
	}
}

void page_put_text(FILE *out, const char *text)
{
	char *visible __free = escape_terminal(text, strlen(text));
	char *quoted __free = escape_json(visible, strlen(visible));

	page_put_json(out, quoted);
}
