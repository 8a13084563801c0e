// SPDX-License-Identifier: GPL-2.0
/* Gathers the site's profiles and those that are built in. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "oracle/profile.h"
#include "util/alloc.h"
#include "util/embed.h"

#define BUILT_IN(X) \
	X(v23ai, "23ai") X(v19c, "19c") X(v12_1, "12.1") X(v11_2, "11.2") X(common, "common")

#define EMBED(symbol, name) EMBED_TEXT(profile_##symbol, "profiles/" name ".ini");
#define LIST(symbol, name) { name, profile_##symbol },

BUILT_IN(EMBED)

struct profiles profiles;

const char *profile_folder(void)
{
	return getenv("ORATRACE_PROFILES") ?: PROFILE_FOLDER;
}

static bool has_rule(const struct ot_group_rule *rule)
{
	for (size_t i = 0; i < profiles.rule_count; i++)
		if (!memcmp(&profiles.rules[i], rule, sizeof(*rule)))
			return true;
	return false;
}

static int add(FILE *file, const char *path, bool is_built_in)
{
	struct profile *profile;
	int result;

	if (!file)
		return fail("cannot open %s: %s", path, strerror(errno));
	profile = array_push(profiles.items, profiles.count);
	result = profile_parse(file, path, profile);
	fclose(file);
	profile->is_built_in = is_built_in;
	for (size_t i = 0; !result && i < profile->rule_count; i++) {
		if (has_rule(&profile->rules[i]))
			continue;
		if (profiles.rule_count == OT_MAX_GROUP_RULES)
			return fail("%s: all profiles together have at most %d process prefixes",
				    path, OT_MAX_GROUP_RULES);
		profiles.rules[profiles.rule_count++] = profile->rules[i];
	}
	return result;
}

static int is_profile(const struct dirent *entry)
{
	return !fnmatch("*.ini", entry->d_name, FNM_PERIOD | FNM_CASEFOLD);
}

static int add_site_profiles(void)
{
	struct dirent **entries __free = NULL;
	int count = scandir(profile_folder(), &entries, is_profile, alphasort), result = 0;

	if (count < 0 && errno != ENOENT)
		return fail("cannot read %s: %s", profile_folder(), strerror(errno));
	for (int i = 0; i < count; i++) {
		char *path __free = xasprintf("%s/%s", profile_folder(), entries[i]->d_name);

		result = result ?: add(fopen(path, "re"), path, false);
		free(entries[i]);
	}
	return result;
}

int profiles_load(void)
{
	static const struct {
		const char *name, *text;
	} built_in[] = { BUILT_IN(LIST) };
	int result;

	if (profiles.count)
		return 0;
	result = add_site_profiles();
	for (size_t i = 0; !result && i < ARRAY_SIZE(built_in); i++)
		result = add(fmemopen((void *)built_in[i].text, strlen(built_in[i].text), "r"),
			     built_in[i].name, true);
	if (result) {
		array_for_each(profile, profiles.items, profiles.count)
			profile_free(profile);
		free(profiles.items);
		profiles = (struct profiles){ 0 };
	}
	return result;
}
