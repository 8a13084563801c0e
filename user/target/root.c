// SPDX-License-Identifier: GPL-2.0
#include "target/root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/proc.h"
#include "util/alloc.h"

#define MAX_LINKS 40
#define MAX_DEPTH 128

/* openat2(RESOLVE_IN_ROOT) does this, but Enterprise Linux 8 lacks it. */
struct walk {
	int trail[MAX_DEPTH]; /* from the root to where the walk stands */
	size_t depth;
	unsigned int links;
	char *path, *rest;
};

char *root_read_link(int directory, const char *path)
{
	char text[PATH_MAX];
	ssize_t length = readlinkat(directory, path, text, sizeof(text));

	return length < 0 ? NULL : xstrndup(text, length);
}

static char *link_to(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

char *root_path_of(int fd)
{
	char *link __free = link_to(fd);

	return root_read_link(AT_FDCWD, link);
}

static void go_back(struct walk *walk, size_t depth)
{
	while (walk->depth > depth)
		close(walk->trail[--walk->depth]);
}

/* Gives 0 or an errno. */
static int step(struct walk *walk, const char *name)
{
	int here = walk->trail[walk->depth - 1], next;
	char *link __free = NULL;
	char *path;

	if (!*name || !strcmp(name, "."))
		return 0;
	if (!strcmp(name, "..")) {
		go_back(walk, walk->depth > 1 ? walk->depth - 1 : 1);
		return 0;
	}
	link = root_read_link(here, name);
	if (!link) {
		if (walk->depth == MAX_DEPTH)
			return ENAMETOOLONG;
		next = openat(here, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		if (next < 0)
			return errno;
		walk->trail[walk->depth++] = next;
		return 0;
	}
	if (++walk->links > MAX_LINKS)
		return ELOOP;
	if (*link == '/')
		go_back(walk, 1);
	path = xasprintf("%s/%s", link, walk->rest ? walk->rest : "");
	free(walk->path);
	walk->path = walk->rest = path;
	return 0;
}

int root_locate(pid_t pid, const char *path)
{
	struct walk walk = { .depth = 1 };
	char *root __free = NULL;
	int error = 0, fd;

	if (!pid)
		return open(path, O_PATH | O_CLOEXEC);
	root = proc_make_path(pid, "root");
	walk.trail[0] = open(root, O_PATH | O_CLOEXEC);
	if (walk.trail[0] < 0)
		return -1;
	walk.path = walk.rest = xstrdup(path);
	while (walk.rest && !error)
		error = step(&walk, strsep(&walk.rest, "/"));
	fd = error ? -1 : walk.trail[--walk.depth];
	go_back(&walk, 0);
	free(walk.path);
	errno = error;
	return fd;
}

static int fail_to_open(const char *path)
{
	int error = errno;

	return fail("cannot open %s: %s%s", path, strerror(error),
		    (error == EACCES || error == EPERM) && geteuid() ? "; use sudo" : "");
}

int root_open(pid_t pid, const char *path)
{
	int place __close = root_locate(pid, path);
	char *link __free = NULL;
	struct stat status;
	int fd;

	if (place < 0 || fstat(place, &status))
		return fail_to_open(path);
	if (!S_ISREG(status.st_mode))
		return fail("%s is %s", path,
			    S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
	link = link_to(place);
	/* Without O_NONBLOCK, the file's owner could stall us with a lease. */
	fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? fail_to_open(path) : fd;
}
