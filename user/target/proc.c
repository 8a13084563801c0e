// SPDX-License-Identifier: GPL-2.0
#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/prefix.h"

int proc_fail(pid_t pid)
{
	int error = errno;

	if (error == ENOENT || error == ESRCH)
		return fail("there is no process %d", pid);
	return fail("cannot inspect process %d: %s%s", pid, strerror(error),
		    geteuid() ? "; use sudo" : "");
}

/* The link count of a task directory is 2 plus the number of threads. */
bool proc_is_multithreaded(pid_t pid)
{
	char *path __free = xasprintf("/proc/%d/task", pid);
	struct stat status;

	return !stat(path, &status) && status.st_nlink > 3;
}

static bool lacks_executable(pid_t tid)
{
	char *path __free = xasprintf("/proc/%d/exe", tid);
	char first_byte;

	return readlink(path, &first_byte, 1) < 0 && errno == ENOENT;
}

static pid_t find_thread_with_executable(pid_t pid)
{
	char *path __free = xasprintf("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	pid_t tid;

	if (!threads)
		return pid;
	while ((tid = proc_next(threads)) && lacks_executable(tid))
		;
	closedir(threads);
	return tid ?: pid;
}

pid_t proc_find_live_thread(pid_t pid)
{
	int saved_errno = errno;

	if (proc_is_multithreaded(pid) && lacks_executable(pid))
		pid = find_thread_with_executable(pid);
	errno = saved_errno;
	return pid;
}

char *proc_make_path(pid_t pid, const char *name)
{
	return xasprintf("/proc/%d/%s", proc_find_live_thread(pid), name);
}

char *proc_make_mapping_path(pid_t pid, uint64_t start, uint64_t end)
{
	return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, proc_find_live_thread(pid),
			 start, end);
}

static FILE *open_entry(pid_t pid, const char *name)
{
	char *path __free =
		pid ? xasprintf("/proc/%d/%s", pid, name) : xasprintf("/proc/self/%s", name);
	FILE *file = fopen(path, "re");

	if (!file)
		proc_fail(pid ? pid : getpid());
	return file;
}

int maps_open(struct maps *maps, pid_t pid)
{
	*maps = (struct maps){ .file = open_entry(pid ? proc_find_live_thread(pid) : 0, "maps") };
	return maps->file ? 0 : -1;
}

/* Reads a number and the one character that ends it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

bool maps_next(struct maps *maps, struct mapping *mapping)
{
	while (getline(&maps->line, &maps->capacity, maps->file) > 0) {
		char *text = maps->line, *path;
		unsigned int major;

		if (!maps->all && !strchr(text, '/'))
			continue;
		mapping->start = take_number(&text, 16);
		mapping->end = take_number(&text, 16);
		mapping->writable = text[1] == 'w';
		mapping->executable = text[2] == 'x';
		mapping->shared = text[3] == 's';
		text += strlen("rwxp");
		mapping->offset = take_number(&text, 16);
		major = take_number(&text, 16);
		mapping->id.device = makedev(major, take_number(&text, 16));
		mapping->id.inode = take_number(&text, 10);
		path = text + strspn(text, " ");
		*strchrnul(path, '\n') = '\0';
		mapping->deleted = proc_strip_deleted(path);
		mapping->path = path;
		return true;
	}
	return false;
}

void maps_close(struct maps *maps)
{
	if (maps->file)
		fclose(maps->file);
	free(maps->line);
}

pid_t proc_next(DIR *proc)
{
	const struct dirent *entry;

	while ((entry = readdir(proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			return pid;
	}
	return 0;
}

char *proc_status_text(pid_t pid, const char *label)
{
	FILE *file = open_entry(pid, "status");
	char *line __free = NULL;
	size_t capacity = 0;
	char *text = NULL;

	if (!file)
		return NULL;
	while (!text && getline(&line, &capacity, file) > 0)
		if (starts_with(line, label))
			text = xstrdup(line + strlen(label));
	fclose(file);
	if (!text)
		error_record("process %d has ended", pid);
	return text;
}

long proc_status_number(pid_t pid, const char *label)
{
	char *text __free = proc_status_text(pid, label);

	return text ? strtol(text, NULL, 10) : -1;
}

bool proc_strip_deleted(char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);

	if (length < strlen(mark) || strcmp(path + length - strlen(mark), mark) != 0)
		return false;
	path[length - strlen(mark)] = '\0';
	return true;
}

bool proc_file_id(int directory, const char *path, struct file_id *id)
{
	struct stat status;

	if (fstatat(directory, path, &status, AT_EMPTY_PATH))
		return false;
	*id = (struct file_id){ status.st_dev, status.st_ino };
	return true;
}
