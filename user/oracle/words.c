// SPDX-License-Identifier: GPL-2.0
#include "oracle/words.h"

#include <strings.h>

#include "oracle/layout.h"
#include "oracle/plan.h"
#include "util/alloc.h"

#define MAX_WORD_KEYS 3

static size_t keys_of(struct plan *plan, const char *word, const char *keys[MAX_WORD_KEYS])
{
	size_t count = 0;

	if (!strcasecmp(word, "session")) {
		keys[count++] = "sid";
		if (oracle_has_field(plan, "serial"))
			keys[count++] = "serial";
		if (oracle_has_field(plan, "user"))
			keys[count++] = "user";
	} else if (!strcasecmp(word, "sql")) {
		keys[count++] = oracle_has_field(plan, "sql_id") ? "sql_id" : "sql_hash";
	} else if (!strcasecmp(word, "process")) {
		/* With threaded_execution, what Oracle calls a process is a thread. */
		keys[count++] = "pid";
		keys[count++] = "tid";
	} else {
		keys[count++] = word;
	}
	return count;
}

static int add_key(struct request *request, const char *key)
{
	array_for_each(earlier, request->by, request->by_count)
		if (!strcasecmp(*earlier, key))
			return 0;
	if (request->by_count == ARRAY_SIZE(request->by))
		return fail(
			"--by has too many keys; session stands for up to three, process for two");
	request->by[request->by_count++] = key;
	return 0;
}

int oracle_expand_words(struct plan *plan, struct request *request)
{
	const struct request typed = *request;

	request->by_count = 0;
	for (size_t i = 0; i < typed.by_count; i++) {
		const char *word = typed.by[i], *keys[MAX_WORD_KEYS];
		size_t count;

		if ((!strcasecmp(word, "session") || !strcasecmp(word, "sql")) &&
		    layouts_find(&plan->targets, plan->spec.group, true))
			return -1;
		count = keys_of(plan, word, keys);
		for (size_t key = 0; key < count; key++)
			if (add_key(request, keys[key]))
				return -1;
	}
	return 0;
}
