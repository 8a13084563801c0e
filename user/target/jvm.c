// SPDX-License-Identifier: GPL-2.0
/*
 * All of this happens in the JVM's own /tmp, where anyone may have put anything: no link is
 * followed, files must be its user's, and nothing is sent unless the JVM itself is listening.
 */
#include "target/jvm.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "target/code.h"
#include "target/proc.h"
#include "target/root.h"
#include "target/symbol.h"
#include "util/alloc.h"
#include "util/units.h"

#define PATIENCE_SECONDS 10
#define RETRY_US 10000
#define REPLY_SIZE 256

struct jvm {
	pid_t pid;
	long inner_pid; /* in its own namespace */
	uid_t uid;
	gid_t gid;
	int tmp;
};

struct search {
	pid_t pid;
	bool found;
};

static void look_for_hotspot(void *context, const struct code_mapping *mapping)
{
	struct search *search = context;
	struct binary *library;

	if (search->found || strcmp(basename(mapping->path), "libjvm.so") != 0)
		return;
	library = code_open(search->pid, mapping);
	search->found = library && symbol_defined(library, "gHotSpotVMStructs");
	binary_close(library);
}

bool jvm_is_hotspot(pid_t pid)
{
	struct search search = { .pid = pid };

	if (proc_status_number(pid, "Threads:") > 1)
		code_for_each_mapping(pid, look_for_hotspot, &search);
	return search.found;
}

/* The last number on a line of the status: the file system's id, or the innermost pid. */
static long last_number(pid_t pid, const char *label)
{
	char *text __free = proc_status_text(pid, label);

	return text ? strtol(strrchr(text, '\t') ?: text, NULL, 10) : -1;
}

/* For files of words that each end with a NUL, as cmdline does. */
static bool file_has(const char *path, const char *text)
{
	FILE *file = fopen(path, "re");
	char *word __free = NULL;
	size_t capacity = 0;
	bool found = false;

	if (!file)
		return false;
	while (!found && getdelim(&word, &capacity, '\0', file) > 0)
		found = strstr(word, text);
	fclose(file);
	return found;
}

/*
 * SIGQUIT ends a JVM that is still starting or has -Xrs, and means "crash" to some programs that
 * embed one. The dispatcher thread exists only where the JVM has taken the signal for itself.
 */
static bool handles_sigquit(pid_t pid)
{
	char *pattern __free = xasprintf("/proc/%d/task/*/comm", pid);
	char *caught __free = proc_status_text(pid, "SigCgt:");
	bool has_dispatcher = false;
	glob_t names;

	if (!caught || !(strtoull(caught, NULL, 16) >> (SIGQUIT - 1) & 1) ||
	    glob(pattern, GLOB_NOSORT, NULL, &names))
		return false;
	for (size_t i = 0; i < names.gl_pathc && !has_dispatcher; i++)
		has_dispatcher = file_has(names.gl_pathv[i], "Signal Dispatch");
	globfree(&names);
	return has_dispatcher;
}

static bool refuses_attach(pid_t pid)
{
	char *arguments __free = proc_make_path(pid, "cmdline");
	char *environment __free = proc_make_path(pid, "environ");

	return file_has(arguments, "-XX:+DisableAttachMechanism") ||
	       file_has(environment, "-XX:+DisableAttachMechanism");
}

/* An O_PATH descriptor, if the name is that kind of file and belongs to the JVM's user. */
static int locate_own(const struct jvm *jvm, const char *name, mode_t type)
{
	int place = openat(jvm->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (place < 0)
		return -1;
	if (!fstat(place, &status) && (status.st_mode & S_IFMT) == type &&
	    status.st_uid == jvm->uid && status.st_nlink == 1)
		return place;
	close(place);
	return -1;
}

static int connect_to(const struct jvm *jvm)
{
	char *name __free = xasprintf(".java_pid%ld", jvm->inner_pid);
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int place __close = locate_own(jvm, name, S_IFSOCK);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	int fd = place < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", place);
	if (!setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
	    !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
	    !connect(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.pid == jvm->pid)
		return fd;
	close(fd);
	return -1;
}

/* Without the trigger file, SIGQUIT would make the JVM print its threads instead. */
static int start_listener(const struct jvm *jvm)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_SECONDS * NS_PER_SECOND;
	char *name __free = xasprintf(".attach_pid%ld", jvm->inner_pid);
	int trigger __close = openat(jvm->tmp, name, O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int error = errno, fd = -1;

	if (trigger < 0)
		trigger = locate_own(jvm, name, S_IFREG);
	if (trigger < 0)
		return fail("cannot create its /tmp/%s: %s", name, strerror(error));
	if (!kill(jvm->pid, SIGQUIT))
		while ((fd = connect_to(jvm)) < 0 && clock_ns(CLOCK_MONOTONIC) < deadline &&
		       !kill(jvm->pid, 0))
			usleep(RETRY_US);
	unlinkat(jvm->tmp, name, 0);
	return fd < 0 ? fail("it did not answer within %d seconds", PATIENCE_SECONDS) : fd;
}

/* The request is a version, an operation and three arguments; the reply starts with a status. */
static int ask(int connection, const char *operation, const char *argument, char *reply)
{
	char request[64] = "1";
	char *end = stpcpy(stpcpy(request + sizeof("1"), operation) + 1, argument) + 3;
	ssize_t length = -1;

	if (send(connection, request, end - request, MSG_NOSIGNAL) > 0)
		length = recv(connection, reply, REPLY_SIZE - 1, MSG_WAITALL);
	close(connection);
	if (length <= 0)
		return fail("it did not answer within %d seconds", PATIENCE_SECONDS);
	reply[length] = '\0';
	return strncmp(reply, "0\n", 2) ? fail("it cannot write a perf map; Java 17 can") : 0;
}

static int request_map(const struct jvm *jvm, const char *obstacle, struct jvm_findings *findings)
{
	int connection = connect_to(jvm);
	char reply[REPLY_SIZE];

	if (connection < 0)
		connection = obstacle ? fail("%s", obstacle) : start_listener(jvm);
	if (connection < 0 || ask(connection, "printflag", "PreserveFramePointer", reply))
		return -1;
	findings->lacks_frame_pointers = strstr(reply, "-XX:-");
	connection = connect_to(jvm);
	if (connection < 0)
		return fail("it has stopped listening");
	return ask(connection, "jcmd", "Compiler.perfmap", reply);
}

static int take_map(const struct jvm *jvm, const char *obstacle, struct jvm_findings *findings)
{
	char *name __free = xasprintf("perf-%ld.map", jvm->inner_pid);
	bool existed = !faccessat(jvm->tmp, name, F_OK, AT_SYMLINK_NOFOLLOW);
	int old __close = locate_own(jvm, name, S_IFREG);
	int place __close = -1;
	char *link __free = NULL;
	int fd;

	/* The JVM would write through a link. */
	if (existed && old < 0)
		return fail("its /tmp/%s is a link or someone else's file; remove that", name);
	if (request_map(jvm, obstacle, findings) && !existed)
		return -1;
	place = locate_own(jvm, name, S_IFREG);
	if (place < 0)
		return fail("it did not write its /tmp/%s", name);
	link = xasprintf("/proc/self/fd/%d", place);
	fd = root_open(0, link);
	if (!existed)
		unlinkat(jvm->tmp, name, 0);
	return fd;
}

/* The system calls change this thread alone; the C library's functions would change them all. */
static bool act_as(uid_t uid, gid_t gid)
{
	if (!uid)
		return !syscall(SYS_setresuid, -1, uid, -1) && !syscall(SYS_setresgid, -1, gid, -1);
	return !syscall(SYS_setresgid, -1, gid, -1) && !syscall(SYS_setresuid, -1, uid, -1);
}

int jvm_open_perf_map(pid_t pid, struct jvm_findings *findings)
{
	long uid = last_number(pid, "Uid:"), gid = last_number(pid, "Gid:");
	int tmp __close = root_locate(pid, "/tmp");
	struct jvm jvm = { pid, last_number(pid, "NSpid:"), uid, gid, tmp };
	const char *obstacle = NULL;
	uid_t own_uid = geteuid();
	gid_t own_gid = getegid();
	int fd;

	if (uid < 0 || gid < 0 || jvm.inner_pid < 0)
		return -1;
	if (tmp < 0)
		return fail("cannot open its /tmp: %s", strerror(errno));
	findings->may_be_starting = !handles_sigquit(pid);
	if (refuses_attach(pid))
		obstacle = "it runs with -XX:+DisableAttachMechanism";
	else if (findings->may_be_starting)
		obstacle = "it does not handle SIGQUIT, by which it would be asked";
	fd = act_as(jvm.uid, jvm.gid) ? take_map(&jvm, obstacle, findings) :
					fail("it is another user's; use sudo");
	if (!act_as(own_uid, own_gid))
		abort();
	return fd;
}
