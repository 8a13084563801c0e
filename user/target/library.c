// SPDX-License-Identifier: GPL-2.0
#include "target/library.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/image.h"
#include "target/root.h"
#include "util/alloc.h"
#include "util/prefix.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_MAX_SIZE (8 << 20)
#define CACHE_X86_64_LIBRARY 0x0303
#define MAX_NEEDED_LIBRARIES 256
#define MAX_MATCHING_LIBRARIES 64
#define DEFAULT_PATH "/bin:/usr/bin"
#define LIBRARY_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

/* Strings are given as offsets from the header. */
struct cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t processor_features;
};

bool library_name_matches(const char *name, const char *path)
{
	const char *file = basename(path), *rest;

	if (!starts_with(file, name))
		return false;
	rest = file + strlen(name);
	if (!*rest)
		return true;
	return strstr(file, ".so") &&
	       (*rest == '.' || (*rest == '-' && isdigit((unsigned char)rest[1])));
}

void path_list_free(struct path_list *paths)
{
	array_for_each(path, paths->items, paths->count)
		free(*path);
	free(paths->items);
}

/* A NUL follows the @size bytes of @cache. */
static void search_cache(const char *cache, size_t size, const char *name, bool is_exact,
			 struct path_list *paths)
{
	struct cache_header header;
	struct cache_entry entry;

	if (size < sizeof(header))
		return;
	memcpy(&header, cache, sizeof(header));
	if (header.count > (size - sizeof(header)) / sizeof(entry))
		return;
	for (size_t i = 0; i < header.count && paths->count < MAX_MATCHING_LIBRARIES; i++) {
		memcpy(&entry, cache + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.flags != CACHE_X86_64_LIBRARY || entry.name >= size || entry.path >= size)
			continue;
		if (is_exact ? !strcmp(name, cache + entry.name) :
			       library_name_matches(name, cache + entry.name))
			*array_push(paths->items, paths->count) = xstrdup(cache + entry.path);
	}
}

static void find_in_cache(pid_t pid, const char *name, struct path_list *paths)
{
	int fd __close = root_open(pid, "/etc/ld.so.cache");
	char *bytes __free = NULL;
	struct stat status;
	const char *cache;

	if (fd < 0 || fstat(fd, &status) || status.st_size > CACHE_MAX_SIZE)
		return;
	bytes = xcalloc(status.st_size + 1, 1);
	if (read(fd, bytes, status.st_size) != status.st_size)
		return;
	/* Before glibc 2.32 a table in an older format comes first. */
	cache = memmem(bytes, status.st_size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	if (cache)
		search_cache(cache, bytes + status.st_size - cache, name, true, paths);
	if (cache && !paths->count)
		search_cache(cache, bytes + status.st_size - cache, name, false, paths);
}

/* The first regular file @name in the list @folders that has one of the bits of @mode. */
static char *find_in_folders(pid_t pid, const char *folders, const char *name, mode_t mode)
{
	char *list __free = xstrdup(folders);

	for (char *rest = list; rest;) {
		const char *folder = strsep(&rest, ":");
		char *path __free = xasprintf("%s/%s", *folder ? folder : ".", name);
		int fd __close = *folder == '/' || !pid ? root_locate(pid, path) : -1;
		struct stat status;

		if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		    status.st_mode & mode)
			return xstrdup(path);
	}
	return NULL;
}

void library_find_all(pid_t pid, const char *name, struct path_list *paths)
{
	char *path;

	find_in_cache(pid, name, paths);
	path = paths->count ? NULL : find_in_folders(pid, LIBRARY_FOLDERS, name, ACCESSPERMS);
	if (path)
		*array_push(paths->items, paths->count) = path;
}

char *library_find_command(pid_t pid, const char *name)
{
	if (strchr(name, '/'))
		return xstrdup(name);
	return find_in_folders(pid, getenv("PATH") ?: DEFAULT_PATH, name,
			       S_IXUSR | S_IXGRP | S_IXOTH);
}

static char *find_first_library(pid_t pid, const char *name)
{
	struct path_list paths __path_list = { 0 };

	library_find_all(pid, name, &paths);
	return paths.count ? xstrdup(paths.items[0]) : NULL;
}

char *library_next_needed(const struct binary *binary, size_t *cursor)
{
	const struct image *image = binary->image;
	const Elf64_Dyn *needed;
	char *path = NULL;

	while (!path && *cursor < MAX_NEEDED_LIBRARIES &&
	       (needed = image_next_dynamic(image, DT_NEEDED, cursor)))
		path = find_first_library(image->owner, image_dynamic_string(image, needed));
	return path;
}
