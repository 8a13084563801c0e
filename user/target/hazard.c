// SPDX-License-Identifier: GPL-2.0
#include "target/hazard.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/image.h"
#include "target/proc.h"
#include "util/alloc.h"

#define SYSCALL_URETPROBE 335
#define FILTERED_ERRNO EDOM

#define THROWS \
	"exceptions or panics unwind its stacks, and one that meets a return probe aborts the program"
#define SWITCHES "it switches stacks, and a return on another stack kills the program"
#define SAVES \
	"it saves its return address to come back to later, when the probe's is no longer valid"
#define INSPECTS "it acts on its return address, which a return probe replaces"
#define NOT_CALLED \
	"it is not entered by a call, so the probe would overwrite something that is no return address"

static const char *const go_sections[] = { ".go.buildinfo", ".note.go.buildid", ".gopclntab" };

/* Importing a name always counts. This says where defining it counts too. */
enum evidence {
	ANYWHERE,
	IN_LIBRARY, /* static glibc brings the unwinder into any program, even in plain C */
	IN_PROGRAM, /* libc itself merely offers it */
};

static const struct {
	const char *name;
	enum evidence evidence;
	const char *reason;
} telltales[] = {
	{ "__cxa_throw", ANYWHERE, THROWS },
	{ "__cxa_rethrow", ANYWHERE, THROWS },
	{ "__gxx_personality_v0", ANYWHERE, THROWS },
	{ "rust_eh_personality", ANYWHERE, THROWS },
	{ "_Unwind_RaiseException", IN_LIBRARY, THROWS },
	{ "makecontext", IN_PROGRAM, SWITCHES },
	{ "swapcontext", IN_PROGRAM, SWITCHES },
	{ "jump_fcontext", ANYWHERE, SWITCHES },
};

static const struct {
	const char *reason;
	const char *names[12];
} fragile_functions[] = {
	{ SAVES, { "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext" } },
	{ SWITCHES, { "swapcontext", "setcontext" } },
	{ "it returns twice, or on another stack", { "vfork", "clone", "__clone3" } },
	{ INSPECTS,
	  { "dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "backtrace", "mcount",
	    "__fentry__" } },
	{ NOT_CALLED,
	  { "_start", "_dl_start_user", "__restore_rt", "__start_context",
	    "_dl_runtime_resolve_xsave", "_dl_runtime_resolve_xsavec",
	    "_dl_runtime_resolve_fxsave" } },
};

static bool shows(struct image *image, const char *name, enum evidence evidence)
{
	struct table *tables[] = { &image->symtab, image_further_symbols(image) };
	struct symbol symbol;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		size_t cursor = 0;

		if (!tables[i] || !table_next_named(tables[i], name, &cursor, &symbol))
			continue;
		return evidence == ANYWHERE || symbol.kind == SYMBOL_IMPORT ||
		       image_is_program(image) == (evidence == IN_PROGRAM);
	}
	return false;
}

int hazard_check_binary(struct binary *binary)
{
	for (size_t i = 0; i < ARRAY_SIZE(go_sections); i++)
		if (image_section(binary->image, go_sections[i]))
			return fail(
				"a return probe could kill %s: Go moves its stacks, and dies on finding a return address that it does not know",
				binary->path);
	for (size_t i = 0; i < ARRAY_SIZE(telltales); i++)
		if (shows(binary->image, telltales[i].name, telltales[i].evidence))
			return fail(
				"a return probe could kill a program that runs %s: %s (it has %s)",
				binary->path, telltales[i].reason, telltales[i].name);
	return 0;
}

/* Gathered once for each file, since a glob asks about a thousand functions. */
static void find_fragile_functions(struct binary *binary)
{
	struct image *image = binary->image;

	*array_push(image->fragile, image->fragile_count) =
		(struct fragile_function){ image->header->e_entry, NOT_CALLED };
	for (size_t i = 0; i < ARRAY_SIZE(fragile_functions); i++) {
		for (const char *const *name = fragile_functions[i].names; *name; name++) {
			struct symbol *found __free = NULL;
			size_t count = symbol_definitions(binary, *name, &found);

			array_for_each(symbol, found, count)
				*array_push(image->fragile, image->fragile_count) =
					(struct fragile_function){ symbol->value,
								   fragile_functions[i].reason };
		}
	}
}

int hazard_check_function(struct binary *binary, const struct symbol *function)
{
	const char *reason = NULL;

	if (!binary->image->fragile)
		find_fragile_functions(binary);
	array_for_each(fragile, binary->image->fragile, binary->image->fragile_count)
		if (fragile->address == function->value)
			reason = fragile->reason;
	if (reason)
		return fail("a return probe on %s could kill or mislead the program: %s",
			    function->name, reason);
	return 0;
}

static bool is_kernel_affected;

static void ignore_signal(int number)
{
	(void)number;
}

/* For a child process alone: it cannot take the filter off again. */
static bool filter_sees_trampoline(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_URETPROBE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | FILTERED_ERRNO),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(rules), rules };
	sigset_t none;

	/* Where the call exists, making it outside the trampoline only raises SIGILL. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGILL, ignore_signal);
	if (syscall(SYSCALL_URETPROBE) < 0 && errno == ENOSYS)
		return false;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		return true;
	return syscall(SYSCALL_URETPROBE) < 0 && errno == FILTERED_ERRNO;
}

/* If the test cannot be made, the kernel counts as affected. */
static void test_kernel(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(filter_sees_trampoline());
	is_kernel_affected =
		child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status;
}

bool hazard_filters_see_returns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, test_kernel);
	return is_kernel_affected;
}

int hazard_check_processes(const pid_t *pids, size_t count)
{
	if (!count || !hazard_filters_see_returns())
		return 0;
	array_for_each(pid, pids, count)
		if (proc_status_number(*pid, "Seccomp:") > 0)
			return fail(
				"a return probe could kill process %d: it runs under seccomp, and on this kernel a return probe makes a system call that its filter may forbid; later kernels exempt that call",
				*pid);
	return 0;
}
