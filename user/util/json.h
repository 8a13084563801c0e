/* SPDX-License-Identifier: GPL-2.0 */
/* Streams JSON, one document to a line. The name is NULL for anything but an object's member. */
#ifndef ORACTL_UTIL_JSON_H
#define ORACTL_UTIL_JSON_H

#include <stdbool.h>
#include <stdio.h>

/* Set out, and zero the rest. */
struct json {
	FILE *out;
	unsigned int depth;
	bool needs_comma;
};

void json_begin_object(struct json *json, const char *name);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *name);
void json_end_array(struct json *json);

/* NULL gives null. */
void json_string(struct json *json, const char *name, const char *text);
void json_bytes(struct json *json, const char *name, const char *bytes, size_t length);
void json_integer(struct json *json, const char *name, __int128 value);
void json_bool(struct json *json, const char *name, bool value);

/* A value that is JSON already. */
void json_raw(struct json *json, const char *name, const char *value);

#endif
