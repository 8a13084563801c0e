// SPDX-License-Identifier: GPL-2.0
/* A real JVM, whose main thread is sampled through ptrace. */
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "live_space.h"
#include "symbols_fixture.h"

#define TEST(name) static void name(void **state UNUSED)
#define JAVA "java -Xbatch -XX:TieredStopAtLevel=1 -XX:-Inline -XX:+UseSerialGC -XX:-UsePerfData"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups --pdeathsig KILL"
#define TRIES 20

static int compile_spinner(void **state UNUSED)
{
	if (!mkdtemp(scratch) || chmod(scratch, 0755))
		return -1;
	if (!access(LIBJVM, F_OK))
		shell("javac -J-XX:TieredStopAtLevel=1 -d %s tests/workloads/Spinner.java",
		      scratch);
	return chdir(scratch);
}

static struct child start_java(const char *launcher, const char *options)
{
	char *command __free = NULL;
	struct child child;
	char line[16];

	if (access(LIBJVM, F_OK))
		skip();
	command = xasprintf("exec %s " JAVA " %s Spinner", launcher, options);
	child = start_child(command);
	assert_non_null(fgets(line, sizeof(line), child.output));
	return child;
}

static pid_t take_pid(char *text)
{
	pid_t pid = (pid_t)strtol(text, NULL, 10);

	free(text);
	assert_true(pid > 0);
	return pid;
}

static char *sample_thread(struct space *space, pid_t thread, bool *is_cut)
{
	static char stack[16384];
	uint64_t addresses[MAX_FRAMES];
	struct user_regs_struct r;
	struct iovec here = { stack, sizeof(stack) }, there;
	struct unwind_sample sample;
	ssize_t size;

	assert_int_equal(ptrace(PTRACE_SEIZE, thread, 0, 0), 0);
	assert_int_equal(ptrace(PTRACE_INTERRUPT, thread, 0, 0), 0);
	assert_int_equal(waitpid(thread, NULL, __WALL), thread);
	assert_int_equal(ptrace(PTRACE_GETREGS, thread, 0, &r), 0);
	there = (struct iovec){ (void *)r.rsp, sizeof(stack) };
	size = process_vm_readv(thread, &here, 1, &there, 1, 0);
	assert_int_equal(ptrace(PTRACE_DETACH, thread, 0, 0), 0);
	assert_true(size > 0);
	sample = (struct unwind_sample){
		.registers = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			       r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip },
		.stack = stack,
		.size = size,
	};
	return fold(space, addresses, unwind(space, &sample, addresses, MAX_FRAMES, is_cut));
}

/* The launcher runs main() in a second thread, which alone shares its name. */
static void assert_reaches(struct space *space, pid_t pid, const char *frames, bool is_whole)
{
	pid_t thread = take_pid(
		run("cd /proc/%d/task && grep -lx java */comm | grep -v '^%d/'", pid, pid));
	char *names __free = NULL;
	bool is_cut = false;

	for (int try = 0; try < TRIES && !(names && strstr(names, frames)); try++) {
		usleep(10000);
		free(names);
		names = sample_thread(space, thread, &is_cut);
	}
	assert_string_equal(strstr(names, frames) ? frames : names, frames);
	assert_true(!is_whole || (!is_cut && strstr(names, "JavaCalls::call_helper;")));
}

static struct space *space_of(struct symbols *symbols, pid_t pid)
{
	struct space *space = create_live_space(symbols, pid);

	assert_ok(add_live_mappings(space, pid));
	return space;
}

static void end_java(struct child *child)
{
	shell("rm -f /tmp/.java_pid%d /tmp/perf-%d.map", child->pid, child->pid);
	end_child(child);
}

static void assert_methods_are_named(pid_t pid)
{
	struct symbols *symbols __symbols = symbols_new();
	struct space *space = space_of(symbols, pid);
	uid_t uid = geteuid();

	assert_reaches(space, pid, "[jit]_[j];[jit]_[j];", true);
	for (int round = 0; round < 2; round++) {
		assert_ok(space_read_jit(space));
		assert_reaches(space, pid, "Spinner.outer_[j];Spinner.inner_[j];", true);
	}
	assert_int_equal(geteuid(), uid);
}

TEST(compiled_methods_are_named_and_no_file_is_left)
{
	struct child child = start_java(geteuid() ? "" : AS_NOBODY, "-XX:+PreserveFramePointer");

	assert_methods_are_named(child.pid);
	shell("test ! -e /tmp/perf-%d.map -a ! -e /tmp/.attach_pid%d", child.pid, child.pid);
	end_java(&child);
}

TEST(a_jvm_in_a_container_is_asked_there)
{
	struct child child;

	if (system("unshare -rmpf --mount-proc true")) /* NOLINT(cert-env33-c) */
		skip();
	child = start_java(
		"unshare -rmp --kill-child --mount-proc sh -c 'mount -t tmpfs none /mnt && "
		"cp Spinner.class /mnt && mount --move /mnt /tmp && cd /tmp && exec \"$@\"' -",
		"-XX:+PreserveFramePointer");
	assert_methods_are_named(take_pid(
		run("grep -ls '^PPid:.%d$' /proc/[0-9]*/status | cut -d/ -f3", child.pid)));
	end_child(&child);
}

TEST(missing_frame_pointers_are_mentioned_once)
{
	struct symbols *symbols __symbols = symbols_new();
	struct child child = start_java("", "");
	struct space *space = space_of(symbols, child.pid);
	int messages __close = creat("messages", 0600), saved __close = dup(STDERR_FILENO);
	int result;

	dup2(messages, STDERR_FILENO);
	result = space_read_jit(space) ?: space_read_jit(space);
	dup2(saved, STDERR_FILENO);
	assert_ok(result);
	shell("test $(grep -c 'with -XX:+PreserveFramePointer' messages) = 1");
	assert_reaches(space, child.pid, "Spinner.inner_[j];", false);
	end_java(&child);
}

TEST(a_jvm_that_would_die_of_the_signal_gets_none)
{
	struct symbols *symbols __symbols = symbols_new();
	struct child child = start_java("", "-Xrs");

	shell("rm -f /tmp/.java_pid%d", child.pid);
	assert_refused(space_read_jit(space_of(symbols, child.pid)), "does not handle SIGQUIT");
	assert_int_equal(waitpid(child.pid, NULL, WNOHANG), 0);
	end_java(&child);
}

TEST(a_link_in_place_of_the_map_is_not_followed)
{
	struct symbols *symbols __symbols = symbols_new();
	struct child child = start_java("", "-XX:+DisableAttachMechanism");

	shell("echo precious >victim && ln -s $PWD/victim /tmp/perf-%d.map", child.pid);
	assert_refused(space_read_jit(space_of(symbols, child.pid)), "is a link");
	shell("grep -qx precious victim && rm /tmp/perf-%d.map", child.pid);
	assert_refused(space_read_jit(space_of(symbols, child.pid)), "DisableAttachMechanism");
	end_java(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compiled_methods_are_named_and_no_file_is_left),
		cmocka_unit_test(a_jvm_in_a_container_is_asked_there),
		cmocka_unit_test(missing_frame_pointers_are_mentioned_once),
		cmocka_unit_test(a_jvm_that_would_die_of_the_signal_gets_none),
		cmocka_unit_test(a_link_in_place_of_the_map_is_not_followed),
	};

	return cmocka_run_group_tests(tests, compile_spinner, leave_scratch);
}
