// SPDX-License-Identifier: GPL-2.0
// build: -static -nostdlib
/* Makes exactly two system calls: getppid and exit_group. */
__asm__(".text\n.globl _start\n_start: mov $110,%eax; syscall; mov $231,%eax; xor %edi,%edi; syscall");
