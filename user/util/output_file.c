// SPDX-License-Identifier: GPL-2.0
#include "util/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

static const char *volatile path_to_unlink;

static int fail_to_write(const struct output_file *file)
{
	return fail("cannot write %s: %s", file->path, strerror(errno));
}

static void unlink_pending_file(void)
{
	if (path_to_unlink)
		unlink(path_to_unlink);
}

/* SA_RESETHAND has restored the default action, which terminates the process. */
static void handle_fatal_signal(int number)
{
	unlink_pending_file();
	raise(number);
}

static void set_pending_path(struct output_file *file, const char *path)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ };
	const struct sigaction action = { .sa_handler = handle_fatal_signal,
					  .sa_flags = SA_RESETHAND };
	struct sigaction current;

	path_to_unlink = file->pending_path = xstrdup(path);
	atexit(unlink_pending_file);
	array_for_each(number, signals, ARRAY_SIZE(signals))
		if (!sigaction(*number, NULL, &current) && current.sa_handler == SIG_DFL)
			sigaction(*number, &action, NULL);
}

static void clear_paths(struct output_file *file)
{
	path_to_unlink = NULL;
	free(file->pending_path);
	free(file->target_path);
	file->pending_path = file->target_path = NULL;
}

/* Returns the descriptor of a new file beside the old one, with the old one's owner and mode. */
static int create_replacement(struct output_file *file, const struct stat *old)
{
	char *temporary_path __free = NULL;
	const char *target;
	bool has_old_group;
	int fd;

	target = file->target_path = realpath(file->path, NULL);
	if (!target)
		return fail_to_write(file);
	temporary_path =
		xasprintf("%.*s/.oractl-XXXXXX", (int)(strrchr(target, '/') - target), target);
	fd = mkostemp(temporary_path, O_CLOEXEC);
	if (fd < 0)
		return fail(
			"cannot replace %s: cannot create a temporary file in its directory: %s",
			file->path, strerror(errno));
	set_pending_path(file, temporary_path);
	has_old_group = !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, -1, old->st_gid);
	fchmod(fd, old->st_mode & (has_old_group ? ACCESSPERMS : S_IRWXU));
	return fd;
}

static bool is_stdout(const struct stat *status)
{
	struct stat other;

	return !fstat(STDOUT_FILENO, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

/*
 * In a directory such as /tmp, another user may have put a link or a pipe at the path. O_CREAT
 * makes the kernel apply fs.protected_regular.
 */
static int open_existing_file(struct output_file *file)
{
	struct stat status;
	int fd __close = -1;

	if (lstat(file->path, &status))
		return fail_to_write(file);
	if (!S_ISREG(status.st_mode) && status.st_uid && status.st_uid != geteuid())
		return fail("cannot write %s: it is another user's, and no regular file",
			    file->path);
	fd = open(file->path,
		  O_WRONLY | O_CREAT | O_CLOEXEC | (S_ISLNK(status.st_mode) ? 0 : O_NOFOLLOW),
		  0666);
	if (fd < 0 || fstat(fd, &status))
		return fail_to_write(file);
	if (S_ISREG(status.st_mode) && !is_stdout(&status))
		return create_replacement(file, &status);
	return fcntl(is_stdout(&status) ? STDOUT_FILENO : fd, F_DUPFD_CLOEXEC, 0);
}

int output_file_open(struct output_file *file, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	*file = (struct output_file){ .path = path };
	if (fd >= 0)
		set_pending_path(file, path);
	else
		fd = errno == EEXIST ? open_existing_file(file) : fail_to_write(file);
	if (fd < 0) {
		clear_paths(file);
		return -1;
	}
	file->stream = checked_allocation(fdopen(fd, "w"));
	return 0;
}

int output_file_commit(struct output_file *file)
{
	if (fflush(file->stream) || ferror(file->stream) ||
	    (file->target_path &&
	     (fsync(fileno(file->stream)) || rename(file->pending_path, file->target_path))))
		return fail_to_write(file);
	clear_paths(file);
	return 0;
}

int output_file_close(struct output_file *file)
{
	FILE *stream = file->stream;
	bool is_discarded = file->pending_path;

	if (!stream)
		return 0;
	file->stream = NULL;
	unlink_pending_file();
	clear_paths(file);
	return fclose(stream) && !is_discarded ? fail_to_write(file) : 0;
}
