/* SPDX-License-Identifier: GPL-2.0 */
/* Taking stacks, in any context. The operations themselves are declared in core/platform.h. */
#ifndef OT_STACK_H
#define OT_STACK_H

#include <linux/mm.h>

#include "core/texts.h"

struct ot_kernel_name;
struct task_struct;

/* @source points to a struct pt_regs or a struct sigcontext, whose members have the same names. */
#define ot_copy_dwarf_registers(destination, source)                                 \
	do {                                                                         \
		const typeof(*(source)) *from = (source);                            \
		const u64 values[] = { from->ax,  from->dx,  from->cx,	from->bx,    \
				       from->si,  from->di,  from->bp,	from->sp,    \
				       from->r8,  from->r9,  from->r10, from->r11,   \
				       from->r12, from->r13, from->r14, from->r15 }; \
                                                                                     \
		memcpy(destination, values, sizeof(values));                         \
	} while (0)

/* Of the current task, or of one that is off the CPU and cannot exit. */
void ot_kernel_stack(struct ot_text_register *text, struct task_struct *task);

/*
 * Before Linux 5.16 the kernel's unwinder does not recover a return address that a kretprobe has
 * replaced. This is the replacement's address on those kernels, and 0 on the others.
 */
extern unsigned long ot_kretprobe_trampoline;

void ot_find_kretprobe_trampoline(void);

/*
 * For kretprobes on those kernels: called at the function's entry with the stack slot of its return
 * address, and at its return with the same @slot.
 */
void ot_save_kernel_return(const unsigned long *slot);
void ot_clear_kernel_return(const unsigned long *slot);

void ot_name_kernel_code(struct ot_kernel_name *request);

u64 ot_original_return(const struct task_struct *task, u64 slot, u64 trampoline);

/* What a word of the user stack stands for. A return probe's trampoline starts a page. */
static __always_inline u64 ot_return_address(const struct task_struct *task, u64 slot, u64 word)
{
	return unlikely(IS_ALIGNED(word, PAGE_SIZE)) ? ot_original_return(task, slot, word) : word;
}

#endif
