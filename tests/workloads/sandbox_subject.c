// SPDX-License-Identifier: GPL-2.0
/*
 * Enters a seccomp sandbox inside one function, then calls another CALL_COUNT times and prints the
 * count. The filter kills the process at system calls 335 to 399, which include uretprobe.
 */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>

#define CALL_COUNT 25
#define FIRST_FORBIDDEN 335
#define FIRST_ALLOWED_AGAIN 400

__attribute__((noipa)) void sandbox_enter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_FORBIDDEN, 0, 1),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_ALLOWED_AGAIN, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(1, "cannot install the seccomp filter");
}

__attribute__((noipa)) int sandbox_increment(int count)
{
	return count + 1;
}

int main(void)
{
	int count = 0;

	sandbox_enter();
	for (int i = 0; i < CALL_COUNT; i++)
		count = sandbox_increment(count);
	printf("%d\n", count);
	return 0;
}
