// SPDX-License-Identifier: GPL-2.0
#include "stack.h"

#include <asm/unwind.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/signal.h>

#include <asm/ucontext.h>

#include "compat/memory.h"
#include "oratrace/stacks.h"
#include "probe.h"
#include "ring.h"
#include "rules.h"
#include "task.h"

#define WORD sizeof(u64)
#define MAX_TRAMPOLINE_TRIES 512
#define LONGEST_CALL 8 /* bytes */
#define SHARE_OF_RING 4
#define SIGNAL_CONTEXT_ALIGNMENT 16
#define BROKEN_CHAIN 1ULL /* as a frame; a whole chain ends in 0 */
#define SAVED_RETURN_BITS 12

unsigned long ot_kretprobe_trampoline __read_mostly;

/*
 * A cache by stack slot, since the kernel's own table is private. An entry is one word, so it
 * cannot tear: 32 bits of the slot's index, then the low half of the address, as code is in the top
 * 2 GiB.
 */
static u64 saved_returns[1 << SAVED_RETURN_BITS];

/* The trampoline was renamed when the unwinder learned to pass it. */
void ot_find_kretprobe_trampoline(void)
{
	struct kprobe lookup = { .symbol_name = "kretprobe_trampoline",
				 .flags = KPROBE_FLAG_DISABLED };

	/*
	 * kallsyms_lookup_name() is not exported. This sets .addr before it refuses the function.
	 */
	if (!register_kprobe(&lookup))
		unregister_kprobe(&lookup);
	ot_kretprobe_trampoline = (unsigned long)lookup.addr;
}

static u64 *get_saved_return_entry(const unsigned long *slot)
{
	return &saved_returns[hash_ptr(slot, SAVED_RETURN_BITS)];
}

static u32 get_slot_tag(const unsigned long *slot)
{
	return (unsigned long)slot / WORD;
}

void ot_save_kernel_return(const unsigned long *slot)
{
	unsigned long address = READ_ONCE_NOCHECK(*slot);

	/* Another kretprobe on the same call has replaced it already. */
	if (address != ot_kretprobe_trampoline)
		WRITE_ONCE(*get_saved_return_entry(slot),
			   (u64)get_slot_tag(slot) << 32 | (u32)address);
}

/* Returns 0 if the kretprobe is another tracer's, or if another slot has taken the entry. */
static unsigned long find_kernel_return(const unsigned long *slot)
{
	u64 entry = READ_ONCE(*get_saved_return_entry(slot));

	return entry >> 32 == get_slot_tag(slot) ? (long)(s32)entry : 0;
}

void ot_clear_kernel_return(const unsigned long *slot)
{
	if (find_kernel_return(slot))
		WRITE_ONCE(*get_saved_return_entry(slot), 0);
}

/*
 * @state is at the trampoline. Makes it continue from the original address, and returns that or 0.
 */
static unsigned long recover_kernel_return(struct unwind_state *state)
{
#ifdef CONFIG_UNWINDER_ORC
	/* With .regs it was interrupted in the trampoline, and no slot is below its sp. */
	if (!state->regs) {
		state->ip = find_kernel_return((const unsigned long *)state->sp - 1);
		return state->ip;
	}
#endif
	return 0;
}

static void kernel_stack(struct ot_text_register *text, struct task_struct *task,
			 struct pt_regs *regs, bool at_entry)
{
	u64 *first = (u64 *)text->bytes, *frame = first, *end = first + OT_MAX_TEXT / WORD;
	struct unwind_state state;

	text->flags = OT_TEXT_KERNEL_STACK;
	text->length = 0;
	if (regs && user_mode(regs))
		return;
	/* The unwinder cannot pass the hook of another task that may run, and Linux 6.1 warns. */
	if (task != current && ot_has_return_hooks(task)) {
		text->flags |= OT_TEXT_CUT;
		return;
	}
	/* Every address is to be looked up one byte earlier, as a return address has to be. */
	if (regs)
		*frame++ = regs->ip + 1;
	unwind_start(&state, task, regs, NULL);
	/* The function has no frame yet, so the chain of frame pointers skips its caller. */
	if (IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) && at_entry &&
	    on_stack(&state.stack_info, (void *)regs->sp, WORD))
		*frame++ = READ_ONCE_NOCHECK(*(u64 *)regs->sp);
	for (; !unwind_done(&state) && frame < end; unwind_next_frame(&state)) {
		u64 address = unwind_get_return_address(&state);

		if (unlikely(address && address == ot_kretprobe_trampoline)) {
			address = recover_kernel_return(&state);
			text->flags |= address ? 0 : OT_TEXT_CUT;
		}
		if (!address)
			break;
		if (frame > first || !within_module(address, THIS_MODULE))
			*frame++ = address;
	}
	if (frame == end)
		text->flags |= OT_TEXT_CUT;
	text->length = (frame - first) * WORD;
}

void ot_kernel_stack(struct ot_text_register *text, struct task_struct *task)
{
	kernel_stack(text, task, NULL, false);
}

/* The kernel gives "name", "name [module]" or the address itself. */
void ot_name_kernel_code(struct ot_kernel_name *request)
{
	char text[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(text, request->address);
	snprintf(request->name, sizeof(request->name), "%.*s",
		 text[0] == '0' ? 0 : (int)strcspn(text, " "), text);
}

/*
 * A return probe swaps a return address for its trampoline, and lists the original. An interrupt
 * can fall between the freeing of an entry and its unlinking, so nothing here is dereferenced.
 */
noinline u64 ot_original_return(const struct task_struct *task, u64 slot, u64 trampoline)
{
	struct uprobe_task *probed = READ_ONCE(task->utask);
	struct return_instance *call;
	unsigned long at;

	if (!probed || !ot_kernel_read(call, &probed->return_instances))
		return trampoline;
	for (unsigned int depth = 0; call && depth < OT_MAX_CALL_DEPTH; depth++) {
		if (!ot_kernel_read(at, &call->stack))
			break;
		if (at == slot)
			return ot_kernel_read(at, &call->orig_ret_vaddr) ? at : trampoline;
		if (!ot_kernel_read(call, &call->next))
			break;
	}
	return trampoline;
}

static bool in_program(const struct mm_struct *mm, u64 address)
{
	return address - mm->start_code < mm->end_code - mm->start_code;
}

/* A direct call, or an indirect one of 2, 3, 6 or 7 bytes. Data would make every stack unique. */
static bool follows_call(u64 address)
{
	static const u8 lengths[] = { 2, 3, 6, 7 };
	union {
		u64 word;
		u8 byte[LONGEST_CALL];
	} code;

	if (!ot_user_word(address - LONGEST_CALL, &code.word))
		return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(lengths); i++) {
		const u8 *start = &code.byte[LONGEST_CALL - lengths[i]];

		if (start[0] == 0xff && (start[1] & 0x38) == 0x10)
			return true;
	}
	return code.byte[LONGEST_CALL - 5] == 0xe8;
}

/* Libraries lie between the heap and the stack; a look anywhere else would only cost a fault. */
static bool may_be_caller(const struct mm_struct *mm, u64 word)
{
	return in_program(mm, word) ||
	       (word > mm->brk && word < mm->mmap_base && follows_call(word));
}

struct walk {
	u64 frame;
	u64 floor; /* frames must rise, so that a loop ends too */
	u64 *next, *end;
};

/*
 * All in one window of access to user memory, inside which nothing can be called. So it stops, and
 * gives true, after a return address that may be a trampoline. Inlined, it runs out of registers.
 */
static noinline bool walk_on(struct walk *walk)
{
	const u64 ceiling = TASK_SIZE_MAX - 2 * WORD;
	u64 frame = walk->frame, floor = walk->floor, *next = walk->next, *end = walk->end;
	u64 broken_chain = BROKEN_CHAIN, caller;
	bool is_paused = false;

	OPTIMIZER_HIDE_VAR(broken_chain); /* or it is loaded anew for each frame */
	/* The loop checks each address; the arguments of user_access_begin() differ by kernel. */
	__uaccess_begin_nospec();
	while (likely(next != end)) {
		const u64 __user *above;

		/* No branch, so that no kernel address is read even in speculation. */
		asm("cmpq %1, %0\n\tcmovaeq %2, %0"
		    : "+r"(frame)
		    : "r"(ceiling), "r"(broken_chain)
		    : "cc");
		if (unlikely(frame < floor))
			goto ended;
		floor = frame + 2 * WORD;
		above = (const u64 __user *)floor;
		unsafe_get_user(caller, above - 1, broken);
		unsafe_get_user(frame, above - 2, broken);
		if (unlikely(caller < PAGE_SIZE))
			goto broken;
		*next++ = caller;
		if (unlikely(IS_ALIGNED(caller, PAGE_SIZE))) {
			is_paused = true;
			break;
		}
	}
	goto ended;
broken:
	frame = BROKEN_CHAIN;
ended:
	user_access_end();
	*walk = (struct walk){ frame, floor, next, end };
	return is_paused;
}

/* Gives the flags for how the chain ended. */
static u32 follow_frames(const struct task_struct *task, const struct pt_regs *regs, u64 **next,
			 u64 *end)
{
	struct walk walk = { regs->bp, regs->sp, *next, end };

	pagefault_disable();
	while (walk_on(&walk))
		walk.next[-1] = ot_original_return(task, walk.floor - WORD, walk.next[-1]);
	pagefault_enable();
	if (walk.next == *next)
		return OT_TEXT_UNREADABLE;
	*next = walk.next;
	return !walk.frame ? 0 : walk.next == end ? OT_TEXT_CUT : OT_TEXT_UNREADABLE;
}

/* Until exec has ended, the registers are still those of the old program. */
static bool has_user_stack(struct task_struct *task)
{
	return task->mm && !(task->flags & (PF_KTHREAD | PF_EXITING)) && !task->in_execve &&
	       task_pt_regs(task)->sp;
}

static void user_stack(struct ot_machine *machine, struct ot_text_register *text,
		       enum ot_stack kind)
{
	struct ot_user_stack *stack = (struct ot_user_stack *)text->bytes;
	struct task_struct *task = ot_task();
	const struct pt_regs *regs = task_pt_regs(task);
	u64 *next = stack->caller, top;

	text->flags = OT_TEXT_USER_STACK;
	text->length = 0;
	if (!has_user_stack(task))
		return;
	stack->space = ot_space_of(ot_probe_of(machine), &machine->heap, task);
	stack->ip = regs->ip;
	stack->top = 0;
	/* If this read works, the task's page tables are loaded, and quicker reads are safe. */
	if (regs->cs == __USER_CS && ot_user_copy(&top, regs->sp, sizeof(top))) {
		top = ot_return_address(task, regs->sp, top);
		if (kind == OT_STACK_CALLED)
			stack->top = top | OT_TOP_IS_CALLER;
		else if (may_be_caller(task->mm, top))
			stack->top = top;
		if (kind == OT_STACK_CHAIN)
			text->flags |=
				follow_frames(task, regs, &next, stack->caller + OT_MAX_CALLERS);
		else
			text->flags |= ot_follow_rules(ot_probe_of(machine), task, stack, &next);
	} else {
		text->flags |= OT_TEXT_UNREADABLE;
	}
	text->length = (char *)next - text->bytes;
}

void ot_stack_take(struct ot_machine *machine, struct ot_text_register *text, enum ot_stack kind)
{
	const struct ot_text_register *ready = __this_cpu_read(ot_subject.kernel_stack);

	if (kind >= OT_STACK_USER)
		user_stack(machine, text, kind);
	else if (ot_stack_needs_regs(kind))
		kernel_stack(text, current, (struct pt_regs *)machine->space[OT_REG],
			     kind == OT_STACK_ENTERED);
	else if (ready)
		memcpy(text, ready, offsetof(struct ot_text_register, bytes) + ready->length);
	else
		ot_kernel_stack(text, current);
}

/*
 * The program is told by the size of its code, and the chain by where it leaves the program. In a
 * library, or with a caller on top of the stack, whether a frame is missed depends on the place.
 */
static u64 route_of(const struct mm_struct *mm, const struct ot_text_register *text)
{
	const struct ot_user_stack *stack = (const struct ot_user_stack *)text->bytes;
	const u64 *caller = stack->caller, *end = (const u64 *)(text->bytes + text->length);
	u64 place = 0;

	while (caller < end && in_program(mm, *caller))
		caller++;
	if (caller == stack->caller)
		return 0;
	if (!in_program(mm, stack->ip)) {
		if (!in_program(mm, stack->top))
			return 0;
		place = (stack->top - mm->start_code) << PAGE_SHIFT | offset_in_page(stack->ip);
	} else if (stack->top) {
		place = -(stack->ip - mm->start_code);
	}
	return ot_label_id(mm->end_code - mm->start_code, caller[-1] - mm->start_code, place);
}

/* The first thread's stack ends at its arguments, and any other's at its thread-local storage. */
static u32 bytes_to_copy(struct task_struct *task, u64 sp, u32 limit)
{
	u64 in_use = min(task->mm->start_stack - sp, (u64)task->thread.fsbase - sp);

	return round_down(min_t(u64, in_use, limit), WORD);
}

static void copy_stack(const struct task_struct *task, u64 sp, u64 *word, u32 size)
{
	for (u32 at = 0, step; at < size; at += step) {
		step = min_t(u32, size - at, PAGE_SIZE - offset_in_page(sp + at));
		if (!ot_user_copy((char *)word + at, sp + at, step))
			memset((char *)word + at, 0, step);
	}
	/* Each try walks the pending returns, and a stack can be full of page addresses. */
	for (u32 i = 0, tries = 0;
	     READ_ONCE(task->utask) && i < size / WORD && tries < MAX_TRAMPOLINE_TRIES; i++) {
		if (word[i] >= PAGE_SIZE && IS_ALIGNED(word[i], PAGE_SIZE)) {
			word[i] = ot_original_return(task, sp + i * WORD, word[i]);
			tries++;
		}
	}
}

/*
 * Searches the @size bytes of @copy for the context that the kernel saved when it switched to the
 * alternate signal stack that contains sp. SS_AUTODISARM leaves no other record of that stack.
 */
static const struct ucontext *find_stack_switch(const struct ot_stack_copy *copy, u32 size)
{
	u64 sp = copy->registers[OT_DWARF_SP];
	long offset = (long)size - (long)sizeof(struct ucontext);

	for (offset -= (sp + offset) % SIGNAL_CONTEXT_ALIGNMENT; offset >= 0;
	     offset -= SIGNAL_CONTEXT_ALIGNMENT) {
		const struct ucontext *context = (const void *)copy->word + offset;
		u64 base = (unsigned long)context->uc_stack.ss_sp,
		    length = context->uc_stack.ss_size;

		if (context->uc_mcontext.cs == __USER_CS && sp - base < length &&
		    sp + offset - base < length && context->uc_mcontext.sp - base > length)
			return context;
	}
	return NULL;
}

/* The bytes from @sp to the end of the task's alternate signal stack; 0 if @sp is not on it. */
static u64 get_signal_stack_usage(const struct task_struct *task, u64 sp)
{
	u64 offset = sp - task->sas_ss_sp;

	return offset < task->sas_ss_size ? task->sas_ss_size - offset : 0;
}

/*
 * Fills at most @capacity bytes with a signal stack and the stack it interrupted; returns the size.
 */
static u32 copy_both_stacks(struct task_struct *task, struct ot_stack_copy *copy, u32 capacity)
{
	u64 sp = copy->registers[OT_DWARF_SP];
	u32 size = round_down(min_t(u64, get_signal_stack_usage(task, sp) ?: capacity, capacity),
			      WORD);
	const struct ucontext *context;
	u32 offset;

	copy_stack(task, sp, copy->word, size);
	context = find_stack_switch(copy, size);
	if (!context)
		return size;
	offset = round_up((const void *)(context + 1) - (const void *)copy->word, WORD);
	copy->interrupted_offset = offset;
	copy->interrupted_sp = sp = context->uc_mcontext.sp;
	size = bytes_to_copy(task, sp, capacity - offset);
	copy_stack(task, sp, copy->word + offset / WORD, size);
	return offset + size;
}

static void *add_text(void *at, u32 length, u32 flags)
{
	*(struct ot_event_text *)at = (struct ot_event_text){ length, flags };
	return at + sizeof(struct ot_event_text);
}

static bool can_be_copied(struct task_struct *task, const struct ot_text_register *text)
{
	return text->flags & OT_TEXT_USER_STACK && text->length && has_user_stack(task) &&
	       task_pt_regs(task)->cs == __USER_CS;
}

bool ot_stack_is_trusted(struct ot_machine *machine, const struct ot_text_register *text)
{
	struct task_struct *task = ot_task();
	u64 route = can_be_copied(task, text) ? route_of(task->mm, text) : 0;

	return route && ot_text_find(&ot_probe_of(machine)->labels, route);
}

bool ot_stack_copy(struct ot_machine *machine, const struct ot_text_register *text, u16 kind,
		   const u64 *values, unsigned int count)
{
	struct ot_ring *ring = machine->store->ring;
	struct task_struct *task = ot_task();
	const struct pt_regs *regs = task_pt_regs(task);
	struct ot_stack_copy *copy;
	struct ot_event *event;
	u32 size, limit;
	u64 route;
	void *at;

	if (!can_be_copied(task, text))
		return false;
	route = route_of(task->mm, text);
	limit = min_t(u32, OT_MAX_STACK_COPY, ot_ring_size(ring) / SHARE_OF_RING);
	size = get_signal_stack_usage(task, regs->sp) ? limit :
							bytes_to_copy(task, regs->sp, limit);
	event = ot_ring_reserve(machine, sizeof(*event) + count * WORD + text->length + size +
						 2 * sizeof(struct ot_event_text) + sizeof(*copy));
	if (!event)
		return false;
	event->kind = kind;
	event->nr_values = count;
	event->nr_texts = 2;
	at = memcpy(event + 1, values, count * WORD) + count * WORD;
	at = memcpy(add_text(at, text->length, text->flags), text->bytes, text->length);
	at += text->length;
	copy = at + sizeof(struct ot_event_text);
	*copy = (struct ot_stack_copy){ .route = route, .initial_sp = task->mm->start_stack };
	ot_copy_dwarf_registers(copy->registers, regs);
	/* Below the limit, sp is near the end of the thread's own stack. */
	if (size < limit)
		copy_stack(task, regs->sp, copy->word, size);
	else
		size = copy_both_stacks(task, copy, size);
	add_text(at, sizeof(*copy) + size, 0);
	ot_ring_commit(ring);
	return true;
}
