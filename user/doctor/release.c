// SPDX-License-Identifier: GPL-2.0
#include "doctor/release.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"

/* In RPM's order, so 553 < 553.el8 < 553.1.el8. */
enum segment_kind {
	SEGMENT_END,
	SEGMENT_LETTERS,
	SEGMENT_DIGITS
};

/* Advances @text past the next run of letters or of digits, and returns a copy of that run. */
static char *read_segment(const char **text, enum segment_kind *kind)
{
	const char *start = *text, *end;

	while (*start && !isalnum((unsigned char)*start))
		start++;
	*kind = !*start			       ? SEGMENT_END :
		isdigit((unsigned char)*start) ? SEGMENT_DIGITS :
						 SEGMENT_LETTERS;
	start += strspn(start, "0");
	for (end = start;
	     *kind == SEGMENT_DIGITS ? isdigit((unsigned char)*end) : isalpha((unsigned char)*end);)
		end++;
	*text = end;
	return xstrndup(start, end - start);
}

int compare_releases(const char *left, const char *right)
{
	enum segment_kind left_kind, right_kind;
	int order;

	do {
		char *left_segment __free = read_segment(&left, &left_kind);
		char *right_segment __free = read_segment(&right, &right_kind);

		order = (int)left_kind - (int)right_kind ?: strverscmp(left_segment, right_segment);
	} while (!order && left_kind != SEGMENT_END);
	return order;
}
