// SPDX-License-Identifier: GPL-2.0
#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define FOLDER_MODE (S_ISGID | 0750)
#define FILE_MODE 0640
#define MOST_LINKS 8
#define WRITABLE_BY_OTHERS (S_IWGRP | S_IWOTH)

static int check_route(const char *path, unsigned int links);

/* All before the part's last name has been checked. What is missing will be made by root. */
static int check_part(const char *part, unsigned int links)
{
	char target[PATH_MAX] = "", *route __free = NULL;
	struct stat status;

	if (lstat(part, &status))
		return 0;
	if (status.st_uid || (S_ISDIR(status.st_mode) && status.st_mode & WRITABLE_BY_OTHERS &&
			      !(status.st_mode & S_ISVTX)))
		return fail("another user can change %s", part);
	if (readlink(part, target, sizeof(target) - 1) < 0)
		return 0;
	route = xasprintf("%.*s%s", *target == '/' ? 0 : (int)(strrchr(part, '/') + 1 - part), part,
			  target);
	return links < MOST_LINKS ? check_route(route, links + 1) :
				    fail("too many links lead on from %s", part);
}

static int check_route(const char *path, unsigned int links)
{
	for (const char *end = path; *end;) {
		char *part __free = NULL;

		end = strchrnul(end + 1, '/');
		part = xstrndup(path, end - path);
		if (check_part(part, links))
			return -1;
	}
	return 0;
}

/* SQLite opens its files by path, so whoever can change a part of it could steer root's writes. */
static int check_for_root(const char *path)
{
	char *here __free = NULL, *whole __free = NULL;

	if (geteuid())
		return 0;
	here = *path == '/' ? NULL : getcwd(NULL, 0);
	whole = here ? xasprintf("%s/%s", here, path) : xstrdup(path);
	if (*whole != '/')
		return fail("cannot record into %s: the current folder is gone", path);
	if (!check_route(whole, 0))
		return 0;
	return fail("will not record into %s as root: %s; choose a folder that only root controls",
		    path, error_text());
}

static int check_folder(const char *path)
{
	struct stat status;

	if (lstat(path, &status) || !S_ISDIR(status.st_mode))
		return fail("cannot record into %s: it is not a folder", path);
	if (status.st_uid != geteuid())
		return fail("cannot record into %s: it belongs to another user; "
			    "name a folder of your own with --dir",
			    path);
	if (status.st_mode & S_IWOTH || (!geteuid() && status.st_mode & S_IWGRP))
		return fail("will not record into %s: other users can write to it; "
			    "name a new folder with --dir, or run chmod go-w on this one",
			    path);
	return 0;
}

static int lock_folder(struct folder *folder)
{
	char *path __free = xasprintf("%s/.lock", folder->path);
	int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return fail("cannot write to %s: %s", folder->path, strerror(errno));
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close(fd);
		return fail("another oractl is recording into %s: stop it, or name another folder "
			    "with --dir",
			    folder->path);
	}
	folder->lock = fd;
	return 0;
}

static int make_folder(const char *path)
{
	make_parent_folders(path);
	if (!mkdir(path, FOLDER_MODE))
		return 1;
	if (errno == EEXIST)
		return 0;
	return fail("cannot make %s: %s%s", path, strerror(errno),
		    errno == EACCES ? "; name a folder of your own with --dir" : "");
}

int folder_claim(struct folder *folder, const char *path)
{
	struct stat status;
	int is_new;

	if (folder->lock >= 0 && !fstat(folder->lock, &status) && status.st_nlink)
		return 0;
	folder_release(folder);
	/* Checked twice, since in /tmp another user may make a missing part first. */
	is_new = check_for_root(path) ?: make_folder(path);
	if (is_new < 0 || check_for_root(path))
		return -1;
	folder->path = realpath(path, NULL);
	if (!folder->path)
		return fail("cannot record into %s: %s", path, strerror(errno));
	if (check_folder(folder->path))
		return -1;
	/* mkdir() drops the set-group-id bit, by which SQLite's own files get the group too. */
	if (is_new)
		chmod(folder->path, FOLDER_MODE);
	return lock_folder(folder);
}

void folder_release(struct folder *folder)
{
	cleanup_descriptor(&folder->lock);
	free(folder->path);
	*folder = (struct folder){ .lock = -1 };
}

int folder_open_file(const struct folder *folder, const char *path, int flags)
{
	int fd = open(path, flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct stat status;

	if (fd < 0)
		return fail("cannot write %s: %s", path, strerror(errno));
	/* If the folder's group cannot be had, no other group reads in its place. */
	if (!stat(folder->path, &status) && !fchown(fd, -1, status.st_gid))
		fchmod(fd, FILE_MODE);
	return fd;
}

uint64_t folder_capacity(const struct folder *folder)
{
	struct statvfs system;

	return statvfs(folder->path, &system) ? 0 : (uint64_t)system.f_blocks * system.f_frsize;
}

uint64_t folder_shortage(const struct folder *folder, uint64_t wanted_free)
{
	struct statvfs system;
	uint64_t available;

	if (statvfs(folder->path, &system) || !system.f_blocks)
		return 0;
	available = (uint64_t)system.f_bavail * system.f_frsize;
	return available < wanted_free ? wanted_free - available : 0;
}
