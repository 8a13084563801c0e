// SPDX-License-Identifier: GPL-2.0
#include "target/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/process.h"
#include "util/alloc.h"

#define PATH_SIZE 80
#define STACK_TEXT_SIZE 8192
#define PF_KTHREAD 0x00200000

/* Numbered as in proc(5). */
#define STAT_STATE 3
#define STAT_FLAGS 9
#define STAT_START_TIME 22

/* The file syscall has the number, six arguments, the stack pointer and the program counter. */
#define WORDS_AFTER_ARGUMENT 7

/* glibc's record of a thread starts at fsbase, and has its robust list at 0x2e0. */
#define LANDMARK_REACH 0x2e0
#define SECOND_SELF_POINTER 2

static const char *path_of(const struct ot_census_entry *thread, const char *name,
			   char path[PATH_SIZE])
{
	snprintf(path, PATH_SIZE, "/proc/%u/task/%u/%s", thread->pid, thread->tid, name);
	return path;
}

int thread_open(const struct ot_census_entry *thread, const char *name)
{
	char path[PATH_SIZE];

	return open(path_of(thread, name, path), O_RDONLY | O_CLOEXEC);
}

/* As much of the file as fits, with a NUL. Gives the length, or -1. */
static ssize_t thread_read(const struct ot_census_entry *thread, const char *name, char *text,
			   size_t size)
{
	int fd __close = thread_open(thread, name);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	text[MAX(length, 0)] = '\0';
	if (length >= 0)
		errno = 0;
	return length;
}

static const char *skip_fields(const char *text, int count)
{
	for (; count && *text; text++)
		count -= *text == ' ';
	return text;
}

/* A comm may hold any byte, so it ends at the last parenthesis. */
bool thread_parse_stat(const char *text, struct ot_census_entry *thread)
{
	static const char states[] = OT_THREAD_STATES;
	const char *name = strchr(text, '('), *end = strrchr(text, ')'), *state, *field;

	if (!name || !end || end < name || end[1] != ' ' || !end[2])
		return false;
	state = strchr(states, end[2]);
	if (!state)
		return false;
	thread->state = state - states;
	memset(thread->comm, 0, sizeof(thread->comm));
	memcpy(thread->comm, name + 1, MIN((size_t)(end - name), sizeof(thread->comm)) - 1);
	field = skip_fields(end + 2, STAT_FLAGS - STAT_STATE);
	thread->is_kernel_thread = !!(strtoul(field, NULL, 10) & PF_KTHREAD);
	thread->started = strtoull(skip_fields(field, STAT_START_TIME - STAT_FLAGS), NULL, 10);
	return true;
}

bool thread_read_stat(struct ot_census_entry *thread)
{
	char text[1024];

	return thread_read(thread, "stat", text, sizeof(text)) > 0 &&
	       thread_parse_stat(text, thread);
}

bool thread_read_syscall(struct ot_census_entry *thread)
{
	char text[256], *rest;
	uint64_t argument, stack;
	long number;

	thread->syscall = OT_NO_SYSCALL;
	if (thread_read(thread, "syscall", text, sizeof(text)) < 0)
		return false;
	number = strtol(text, &rest, 10);
	if (rest == text || number < 0 || number >= OT_MAX_SYSCALLS)
		return true;
	argument = strtoull(rest, NULL, 16);
	stack = strtoull(skip_fields(rest, WORDS_AFTER_ARGUMENT), &rest, 16);
	/* A 32-bit program's calls have other numbers. */
	if ((stack | strtoull(rest, NULL, 16)) > UINT32_MAX) {
		thread->syscall = (int16_t)number;
		thread->argument = argument;
	}
	return true;
}

static bool takes_descriptor(int number)
{
	static const int16_t calls[] = {
		SYS_read,      SYS_write,	    SYS_pread64,   SYS_pwrite64,
		SYS_readv,     SYS_writev,	    SYS_preadv,	   SYS_pwritev,
		SYS_preadv2,   SYS_pwritev2,	    SYS_fsync,	   SYS_fdatasync,
		SYS_syncfs,    SYS_sync_file_range, SYS_fallocate, SYS_ftruncate,
		SYS_fadvise64, SYS_readahead,	    SYS_lseek,	   SYS_ioctl,
		SYS_flock,     SYS_fcntl,	    SYS_fstat,	   SYS_fstatfs,
		SYS_fchmod,    SYS_fchown,	    SYS_getdents,  SYS_getdents64,
		SYS_sendfile,  SYS_splice,	    SYS_connect,   SYS_accept,
		SYS_accept4,   SYS_sendto,	    SYS_recvfrom,  SYS_sendmsg,
		SYS_recvmsg,   SYS_sendmmsg,	    SYS_recvmmsg,  SYS_copy_file_range,
	};

	array_for_each(call, calls, ARRAY_SIZE(calls))
		if (*call == number)
			return true;
	return false;
}

/* Reading the link asks nothing of the file's own file system, which may be the one that hangs. */
char *thread_file(const struct ot_census_entry *thread)
{
	char name[PATH_SIZE / 4], path[PATH_SIZE], target[PATH_MAX];
	ssize_t length;

	errno = 0;
	if (!takes_descriptor(thread->syscall))
		return NULL;
	snprintf(name, sizeof(name), "fd/%u", (uint32_t)thread->argument);
	length = readlink(path_of(thread, name, path), target, sizeof(target));
	return length > 0 ? xstrndup(target, length) : NULL;
}

char *thread_wchan(const struct ot_census_entry *thread)
{
	char text[256];

	if (thread_read(thread, "wchan", text, sizeof(text)) <= 0 || !strcmp(text, "0"))
		return NULL;
	return xstrdup(text);
}

/* The file has a line such as "[<0>] do_sys_poll+0x4a1/0x5c0" for each frame, innermost first. */
char *thread_kernel_stack(const struct ot_census_entry *thread)
{
	char text[STACK_TEXT_SIZE], joined[STACK_TEXT_SIZE];
	char *end = joined + sizeof(joined), *start = end, *rest = text;

	if (thread_read(thread, "stack", text, sizeof(text)) <= 0)
		return NULL;
	while ((rest = strstr(rest, "] "))) {
		size_t length = strcspn(rest + 2, "+ \n");

		*--start = ';';
		start -= length;
		memcpy(start, rest + 2, length);
		rest = strchrnul(rest, '\n');
	}
	return start < end ? xstrndup(start, end - start - 1) : NULL;
}

char *thread_long_name(const struct ot_census_entry *thread)
{
	char text[128];
	ssize_t length = thread_read(thread, "comm", text, sizeof(text));

	return length > 1 ? xstrndup(text, length - 1) : NULL;
}

char *thread_cmdline(const struct ot_census_entry *thread)
{
	char text[MAX_CMDLINE + 1];
	ssize_t length = thread_read(thread, "cmdline", text, sizeof(text));

	/* A program that sets its title pads it. */
	while (length > 0 && (!text[length - 1] || text[length - 1] == ' '))
		length--;
	for (ssize_t at = 0; at < length; at++)
		if (!text[at])
			text[at] = ' ';
	return length > 0 ? xstrndup(text, length) : NULL;
}

uint64_t thread_landmark(pid_t tid)
{
	uint64_t head = 0;
	size_t size;

	errno = 0;
	syscall(SYS_get_robust_list, tid, &head, &size);
	return head;
}

/* The x86-64 ABI has the word at fsbase hold its own address, and glibc repeats it. */
uint64_t thread_fsbase(pid_t tid, uint64_t landmark)
{
	uint64_t words[LANDMARK_REACH / sizeof(uint64_t)], start = landmark - sizeof(words);

	if (!landmark || !process_try_read(tid, start, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i + SECOND_SELF_POINTER < ARRAY_SIZE(words); i++)
		if (words[i] == start + i * sizeof(*words) &&
		    words[i + SECOND_SELF_POINTER] == words[i])
			return words[i];
	return 0;
}
