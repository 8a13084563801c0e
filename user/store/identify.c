// SPDX-License-Identifier: GPL-2.0
#include "store/identify.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/file.h"
#include "store/names.h"
#include "store/recording.h"
#include "util/file.h"

#define APPLICATION_ID_OFFSET 68 /* in the header of an SQLite file */

static bool is_recording(const char *path)
{
	uint32_t header[APPLICATION_ID_OFFSET / sizeof(uint32_t) + 1];
	int64_t time_ms;
	const char *suffix = store_name_parse(basename(path), &time_ms);

	if (suffix && !access(path, F_OK) &&
	    (!strcmp(suffix, STORE_SUFFIX) || csv_read_first_time(path, suffix, &time_ms)))
		return true;
	return file_read_prefix(path, header, sizeof(header)) == sizeof(header) &&
	       be32toh(header[ARRAY_SIZE(header) - 1]) == STORE_APPLICATION_ID;
}

bool store_is_recorder_file(const char *path)
{
	char *real_path __free = realpath(path, NULL) ?: xstrdup(path);
	char *suffix = strrchr(real_path, '-');

	if (is_recording(real_path))
		return true;
	if (!suffix ||
	    !(!strcmp(suffix, "-wal") || !strcmp(suffix, "-shm") || !strcmp(suffix, "-journal")))
		return false;
	*suffix = '\0';
	return is_recording(real_path);
}
