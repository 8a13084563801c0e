// SPDX-License-Identifier: GPL-2.0
#include "store/names.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"

#define STAMP_FORMAT "%Y%m%dT%H%M%SZ"
#define STAMP_LENGTH (sizeof("20300131T090000Z") - 1)

static void write_stamp(char stamp[STAMP_LENGTH + 1], time_t seconds)
{
	struct tm utc;

	if (!strftime(stamp, STAMP_LENGTH + 1, STAMP_FORMAT, gmtime_r(&seconds, &utc)))
		stamp[0] = '\0';
}

char *store_name(const char *host, int64_t began_ms, unsigned int number, const char *suffix)
{
	char *plain __free = xstrdup(host);
	char stamp[STAMP_LENGTH + 1];

	for (char *c = plain; *c; c++)
		if (!isalnum((unsigned char)*c) && (c == plain || !strchr(".-", *c)))
			*c = '_';
	write_stamp(stamp, began_ms / 1000);
	if (number > 1)
		return xasprintf("%s-%s-%u%s", plain, stamp, number, suffix);
	return xasprintf("%s-%s%s", plain, stamp, suffix);
}

static const char *parse_from_stamp(const char *text, int64_t *began_ms)
{
	char stamp[STAMP_LENGTH + 1];
	struct tm utc = { 0 };
	const char *rest = strptime(text, STAMP_FORMAT, &utc);
	time_t seconds = timegm(&utc);

	if (rest != text + STAMP_LENGTH)
		return NULL;
	/* strptime() takes more than strftime() gives, such as February 31. */
	write_stamp(stamp, seconds);
	if (strncmp(stamp, text, STAMP_LENGTH) != 0)
		return NULL;
	if (rest[0] == '-' && isdigit((unsigned char)rest[1]))
		rest += 1 + strspn(rest + 1, "0123456789");
	*began_ms = (int64_t)seconds * 1000;
	return *rest == '.' ? rest : NULL;
}

const char *store_name_parse(const char *name, int64_t *began_ms)
{
	for (const char *dash = name; (dash = strchr(dash, '-'));) {
		const char *suffix = parse_from_stamp(++dash, began_ms);

		if (suffix)
			return suffix;
	}
	return NULL;
}
