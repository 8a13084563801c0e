// SPDX-License-Identifier: GPL-2.0
/*
 * Awkward symbols, prologues and USDT operands for the tests of user/target/. It prints where its
 * variables are, then waits for the end of its input. "remap" moves one function's page to
 * anonymous memory first, and "seccomp" installs a filter.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define PAGE 4096
#define TYPED(name, type, body)                                                                  \
	__asm__(".pushsection .text\n.type " name ",@" type "\n" name ":\n" body "\n.size " name \
		",.-" name "\n.popsection")
#define FUNCTION(name, body) TYPED(name, "function", body)
#define ENDBR ".byte 0xf3,0x0f,0x1e,0xfa;"
#define NOP2 ".byte 0x66,0x90;"
#define FRAME "push %rbp; mov %rsp,%rbp; pop %rbp; ret"

FUNCTION("shape_plain", FRAME);
FUNCTION("shape_hotpatch", NOP2 FRAME);
FUNCTION("shape_endbr", ENDBR FRAME);
FUNCTION("shape_both", ENDBR NOP2 FRAME);
FUNCTION("shape_loop", ENDBR "1: dec %edi; jnz 1b; ret");
FUNCTION("shape_far_loop", ENDBR NOP2 "1: .fill 200,1,0x90; dec %edi; jnz 1b; ret");
FUNCTION("shape_false_loop", ENDBR "mov $0xfdeb,%eax; ret");
FUNCTION("shape_only_endbr", ENDBR);
FUNCTION("shape_endbr_lock", ENDBR "lock incl (%rdi); ret");
FUNCTION("bad_loop", "1: dec %edi; jnz 1b; ret");
FUNCTION("bad_hotpatch_loop", NOP2 "1: dec %edi; jnz 1b; ret");
FUNCTION("bad_lock", "lock incl (%rdi); ret");
FUNCTION("bad_notrack", ".byte 0x3e; jmp *%rax");
FUNCTION("bad_int3", "int3; ret");
FUNCTION("bad_hlt", "hlt; ret");
FUNCTION("bad_port", "in (%dx),%al; ret");
FUNCTION("bad_ss", "mov %eax,%ss; ret");
FUNCTION("bad_branch", ".byte 0x66,0xeb,0; ret");
FUNCTION("bad_vector", "vpor %xmm0,%xmm1,%xmm2; ret");
FUNCTION("undecodable", "nop; .byte 0x06; nop; ret");
FUNCTION("__PGOSF123_guided", FRAME);
FUNCTION("__PGOSF45_guided", FRAME);
FUNCTION("shape_plain.cold", "ret");
TYPED("chosen_late", "gnu_indirect_function", "xor %eax,%eax; ret");
__asm__(".set __shape_plain, shape_plain\n.globl fixed_\n.set fixed_, 0x600069f0");
__asm__(".pushsection .text.alone,\"ax\"\n.balign 4096\n.type alone,@function\nalone: ret\n"
	".size alone,1\n.balign 4096\n.popsection");
extern char alone[] __attribute__((visibility("hidden")));

char greeting[] = "hello, tracer";
__thread char thread_byte = 1;
__thread long thread_aligned __attribute__((aligned(64)));
unsigned short shapes_two__sites_semaphore __attribute__((section(".probes")));

static int install_filter(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	struct sock_fprog filter = { 1, &allow };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	uintptr_t fsbase;

	if (!strcmp(mode, "remap") && mmap(alone, PAGE, PROT_READ | PROT_EXEC,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != alone)
		return 1;
	if (!strcmp(mode, "seccomp") && install_filter())
		return 1;
	STAP_PROBE2(shapes, two__sites, argc, -7);
	/* clang-format off */
	__asm__ volatile(STAP_PROBE_ASM(shapes, two__sites, 1@3+greeting(%%rip) 8f@%%xmm0) ::);
	/* clang-format on */
	__asm__("mov %%fs:0,%0" : "=r"(fsbase));
	printf("%lu %ld %ld\n", (uintptr_t)greeting, (intptr_t)((uintptr_t)&thread_byte - fsbase),
	       (intptr_t)((uintptr_t)&thread_aligned - fsbase));
	fflush(stdout);
	while (getchar() != EOF)
		;
	return 0;
}
