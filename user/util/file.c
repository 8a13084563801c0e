// SPDX-License-Identifier: GPL-2.0
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/alloc.h"

#define LINE_SIZE 4096

char *file_text_after(const char *path, const char *text)
{
	gzFile file = gzopen(path, "re");
	const char *found = NULL;
	char line[LINE_SIZE];

	if (!file)
		return NULL;
	while (!found && gzgets(file, line, sizeof(line)))
		found = strstr(line, text);
	gzclose(file);
	return found ? xstrndup(found + strlen(text), strcspn(found + strlen(text), "\n")) : NULL;
}

bool file_has(const char *path, const char *text)
{
	char *rest __free = file_text_after(path, text);

	return rest;
}

size_t file_read_prefix(const char *path, void *buffer, size_t size)
{
	struct stat status;
	int fd __close = -1;
	ssize_t length;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	length = fd < 0 ? 0 : read(fd, buffer, size);
	return length < 0 ? 0 : length;
}

bool file_is_same(const char *path, const char *other_path)
{
	struct stat status, other;

	return !stat(path, &status) && !stat(other_path, &other) && status.st_dev == other.st_dev &&
	       status.st_ino == other.st_ino;
}

static bool has_text(const char *path, const char *text)
{
	int fd __close = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = strlen(text);
	char *old __free = xcalloc(length + 1, 1);

	return fd >= 0 && read(fd, old, length + 1) == (ssize_t)length &&
	       !memcmp(old, text, length);
}

void make_parent_folders(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		char *folder __free = xstrndup(path, slash - path);

		mkdir(folder, 0755);
	}
}

static int keep_old(const char *path, char **kept)
{
	for (unsigned int number = 1;; number++) {
		char *name __free = xasprintf("%s.%u", path, number);

		if (!link(path, name)) {
			*kept = xstrdup(name);
			return 0;
		}
		if (errno != EEXIST)
			return errno == ENOENT ? 0 : -1;
	}
}

/* Without @kept the old file just goes. */
static int put_in_place(const char *path, const char *text, char **kept)
{
	char *temporary __free = xasprintf("%s.XXXXXX", path);
	int fd __close = mkostemp(temporary, O_CLOEXEC);

	if (fd >= 0 && dprintf(fd, "%s", text) >= 0 && !fchmod(fd, 0644) && !fsync(fd) &&
	    (!kept || !keep_old(path, kept)) && !rename(temporary, path))
		return 0;
	error_record("cannot write %s: %s", path, strerror(errno));
	if (fd >= 0)
		unlink(temporary);
	return -1;
}

int file_write(const char *path, const char *text)
{
	return put_in_place(path, text, NULL);
}

int file_replace(const char *path, const char *text, char **kept)
{
	if (has_text(path, text))
		return 0;
	make_parent_folders(path);
	return put_in_place(path, text, kept);
}

long allow_many_files(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) ? 0 : (long)limit.rlim_cur;
}
