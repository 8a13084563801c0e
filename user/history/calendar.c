// SPDX-License-Identifier: GPL-2.0
#include "history/calendar.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"

#define ZONE_FOLDER "/usr/share/zoneinfo"

long local_offset(time_t instant)
{
	struct tm local;

	return localtime_r(&instant, &local)->tm_gmtoff;
}

/* mktime() would pick one reading, and not say that there was another or none. */
int local_instants(time_t wall, time_t instants[2])
{
	time_t by_old_rule = wall - local_offset(wall - SECONDS_PER_DAY);
	time_t by_new_rule = wall - local_offset(wall + SECONDS_PER_DAY);
	int count = 0;

	instants[0] = by_old_rule;
	if (by_old_rule + local_offset(by_old_rule) == wall)
		count++;
	if (by_new_rule != by_old_rule && by_new_rule + local_offset(by_new_rule) == wall)
		instants[count++] = by_new_rule;
	return count;
}

/* The path of the folder's entry with that name in any letter case, or NULL. */
static char *entry_like(const char *folder, const char *name)
{
	DIR *entries = opendir(folder);
	const struct dirent *entry;
	char *path = NULL;

	if (!entries)
		return NULL;
	while (!path && (entry = readdir(entries)))
		if (!strcasecmp(entry->d_name, name))
			path = xasprintf("%s/%s", folder, entry->d_name);
	closedir(entries);
	return path;
}

int zone_enter(const char *region, char **before)
{
	char *path __free = xstrdup(ZONE_FOLDER), *names __free = xstrdup(region), *rest = names;
	const char *zone = getenv("TZ");
	struct stat status;

	while (path && rest) {
		char *folder __free = path;

		path = entry_like(folder, strsep(&rest, "/"));
	}
	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return fail("%s has no time zone '%s'; give an offset, such as +01:00", ZONE_FOLDER,
			    region);
	*before = zone ? xstrdup(zone) : NULL;
	setenv("TZ", path, 1);
	tzset();
	return 0;
}

void zone_leave(char *before)
{
	if (before)
		setenv("TZ", before, 1);
	else
		unsetenv("TZ");
	tzset();
	free(before);
}
