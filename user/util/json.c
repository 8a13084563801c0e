// SPDX-License-Identifier: GPL-2.0
#include "util/json.h"

#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"
#include "util/units.h"

void json_raw(struct json *json, const char *name, const char *value)
{
	if (json->needs_comma)
		fputs_unlocked(", ", json->out);
	if (name) {
		char *quoted __free = escape_json(name, strlen(name));

		fputs_unlocked(quoted, json->out);
		fputs_unlocked(": ", json->out);
	}
	fputs_unlocked(value, json->out);
	json->needs_comma = true;
}

static void begin(struct json *json, const char *name, const char *bracket)
{
	json_raw(json, name, bracket);
	json->needs_comma = false;
	json->depth++;
}

static void end(struct json *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->depth--;
	json->needs_comma = json->depth > 0;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json_begin_object(struct json *json, const char *name)
{
	begin(json, name, "{");
}

void json_end_object(struct json *json)
{
	end(json, '}');
}

void json_begin_array(struct json *json, const char *name)
{
	begin(json, name, "[");
}

void json_end_array(struct json *json)
{
	end(json, ']');
}

void json_bytes(struct json *json, const char *name, const char *bytes, size_t length)
{
	char *quoted __free = bytes ? escape_json(bytes, length) : NULL;

	json_raw(json, name, quoted ? quoted : "null");
}

void json_string(struct json *json, const char *name, const char *text)
{
	json_bytes(json, name, text, text ? strlen(text) : 0);
}

void json_integer(struct json *json, const char *name, __int128 value)
{
	json_raw(json, name, show_integer(value).text);
}

void json_bool(struct json *json, const char *name, bool value)
{
	json_raw(json, name, value ? "true" : "false");
}
