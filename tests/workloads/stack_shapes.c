// SPDX-License-Identifier: GPL-2.0
// build: -fomit-frame-pointer -fno-optimize-sibling-calls -fno-builtin -ldl
/*
 * Stacks that only call frame information can unwind, and code that changes. Each stack of interest
 * ends in take_stack(), which blocks.
 *
 *	frames			one stack of each unusual kind
 *	plt			calls through the PLT until it is killed
 *	swap LIBRARY FUNCTION...	loads each library in turn, calls it once, and unloads it
 *	ids			a second thread passes its pid and tid to take_stack() until it is
 * killed
 */
#include <alloca.h>
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_IPA __attribute__((noipa))
#define AUTODISARM_FLAG ((int)(1U << 31)) /* SS_AUTODISARM, which glibc does not define */

enum {
	SLEEP_US = 30000,
	SIGNAL_STACK_SIZE = 32 << 10,
	SPIN_COUNT = 3000000,
};

void call_with_cfa_in_bx(void (*callback)(void));
void call_with_cfa_in_memory(void (*callback)(void));

/* The frames of the dynamic linker's lazy binding, and of OpenSSL's assembly code. */
__asm__(".pushsection .text\n"
	".type call_with_cfa_in_bx, @function\n"
	"call_with_cfa_in_bx: .cfi_startproc\n"
	"push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
	"mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
	"and $-64, %rsp; sub $64, %rsp; call *%rdi\n"
	"mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
	"pop %rbx; .cfi_def_cfa_offset 8; .cfi_restore %rbx\n"
	"ret; .cfi_endproc\n"
	".size call_with_cfa_in_bx, . - call_with_cfa_in_bx\n"
	".type call_with_cfa_in_memory, @function\n"
	"call_with_cfa_in_memory: .cfi_startproc\n"
	"mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
	"and $-64, %rsp; sub $64, %rsp; mov %rax, 8(%rsp)\n"
	/* DW_CFA_def_cfa_expression: DW_OP_breg7 8, DW_OP_deref, DW_OP_plus_uconst 8 */
	".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
	"call *%rdi\n"
	"mov 8(%rsp), %rsp; .cfi_def_cfa %rsp, 8\n"
	"ret; .cfi_endproc\n"
	".size call_with_cfa_in_memory, . - call_with_cfa_in_memory\n"
	".popsection");

static NO_IPA void take_stack(long pid, long tid)
{
	(void)pid, (void)tid;
	usleep(SLEEP_US);
}

static NO_IPA void clobber_bx(void)
{
	__asm__ volatile("xor %%ebx, %%ebx" : : : "rbx");
	take_stack(0, 0);
}

static NO_IPA void *run_thread(void *unused)
{
	take_stack(0, 0);
	return unused;
}

static void start_and_join_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a second thread");
}

static NO_IPA void handle_signal(int number)
{
	take_stack(number, 0);
}

static NO_IPA void raise_on_stack(void *memory, int flags)
{
	const struct sigaction action = { .sa_handler = handle_signal, .sa_flags = SA_ONSTACK };
	const stack_t stack = { .ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE, .ss_flags = flags };

	if (sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &action, NULL) || raise(SIGUSR1) ||
	    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL))
		err(1, "cannot handle SIGUSR1 on an alternate stack");
}

static NO_IPA void use_static_signal_stack(int flags)
{
	static char memory[SIGNAL_STACK_SIZE];

	raise_on_stack(memory, flags);
}

/* This signal stack is above the interrupted frame. */
static NO_IPA void use_local_signal_stack(void)
{
	char memory[SIGNAL_STACK_SIZE];

	raise_on_stack(memory, 0);
}

/* With both an overaligned and a variable-size object, GCC saves the CFA in the frame. */
static NO_IPA void realign_stack(size_t size)
{
	char aligned[64] __attribute__((aligned(64)));

	__asm__ volatile("" : : "r"(aligned), "r"(alloca(size)) : "memory");
	take_stack(0, 0);
}

/* During its system call, vfork() has its return address in a register. */
static NO_IPA void wait_in_vfork(void)
{
	/* NOLINTBEGIN(clang-analyzer-*fork,bugprone-unsafe-functions,cert-*) */
	if (!vfork()) {
		usleep(SLEEP_US);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*fork,bugprone-unsafe-functions,cert-*) */
	wait(NULL);
}

static NO_IPA void make_frames(void)
{
	start_and_join_thread(run_thread);
	use_static_signal_stack(0);
	use_static_signal_stack(AUTODISARM_FLAG);
	use_local_signal_stack();
	realign_stack(100);
	call_with_cfa_in_bx(clobber_bx);
	call_with_cfa_in_memory(clobber_bx);
	wait_in_vfork();
}

static NO_IPA void call_through_plt(void)
{
	static volatile int value = -1;

	fputs("ready\n", stderr);
	while (abs(value) == 1)
		;
}

static NO_IPA void call_library(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*function)(void (*callback)(void)) = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	fprintf(stderr, "address %p\n", function);
	function(clobber_bx);
	/* The module reads the mappings shortly after the stack, which offcpu takes on waking. */
	usleep(SLEEP_US);
	dlclose(library);
}

static NO_IPA void *report_ids(void *unused)
{
	long tid = syscall(SYS_gettid);

	fprintf(stderr, "ready %d %ld\n", getpid(), tid);
	for (;;) {
		take_stack(getpid(), tid);
		for (volatile int i = 0; i < SPIN_COUNT; i++)
			;
	}
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "frames")) {
		make_frames();
	} else if (!strcmp(mode, "plt")) {
		call_through_plt();
	} else if (!strcmp(mode, "ids")) {
		start_and_join_thread(report_ids);
	} else if (!strcmp(mode, "swap")) {
		for (int i = 2; i + 1 < argc; i += 2)
			call_library(argv[i], argv[i + 1]);
	} else {
		errx(2, "usage: stack_shapes frames|plt|ids|swap LIBRARY FUNCTION...");
	}
	return 0;
}
