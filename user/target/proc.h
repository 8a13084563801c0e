/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc. */
#ifndef ORACTL_TARGET_PROC_H
#define ORACTL_TARGET_PROC_H

#include <dirent.h>
#include <stdio.h>

#include "target/binary.h"

struct mapping {
	uint64_t start, end, offset;
	bool writable, executable, shared;
	struct file_id id;
	const char *path; /* until the next mapping is read */
	bool deleted;
};

struct maps {
	FILE *file;
	char *line;
	size_t capacity;
	bool all; /* set it to get the mappings without a file too: "", "[vdso]" */
};

/* Counts an exited main thread too. */
bool proc_is_multithreaded(pid_t pid);

/*
 * Returns @pid, or another thread of the process if @pid has exited: the exe, root, maps, map_files
 * and cmdline of an exited thread are empty. Thread-safe, and preserves errno.
 */
pid_t proc_find_live_thread(pid_t pid);

/* The allocated path of the entry @name in the /proc directory of proc_find_live_thread(@pid). */
char *proc_make_path(pid_t pid, const char *name);

/* The same for the link in map_files to the file that is mapped from @start to @end. */
char *proc_make_mapping_path(pid_t pid, uint64_t start, uint64_t end);

/* @pid 0 is this process. maps_next() gives only the mappings of files. */
int maps_open(struct maps *maps, pid_t pid);
bool maps_next(struct maps *maps, struct mapping *mapping);
void maps_close(struct maps *maps);

#define __maps __attribute__((cleanup(maps_close)))

/* The next process in an open /proc; 0 at the end. */
pid_t proc_next(DIR *proc);

/* A number from /proc/PID/status, such as "Tgid:"; -1 if there is none. */
long proc_status_number(pid_t pid, const char *label);

/* The rest of that line, or NULL. Allocated. */
char *proc_status_text(pid_t pid, const char *label);

/* Takes " (deleted)" off the end of a path, and tells whether it was there. */
bool proc_strip_deleted(char *path);

/* The identity of what a path leads to. */
bool proc_file_id(int directory, const char *path, struct file_id *id);

/* Fails with errno's meaning for an attempt to inspect the process. */
int proc_fail(pid_t pid);

#endif
