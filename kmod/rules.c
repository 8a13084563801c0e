// SPDX-License-Identifier: GPL-2.0
/* Rules come from user space and decide only which words of the traced stack are read. */
#include "rules.h"

#include <linux/sched/task_stack.h>
#include <linux/signal.h>

#include <asm/ucontext.h>

#include "compat/memory.h"
#include "memory.h"
#include "probe.h"
#include "stack.h"

#define WORD sizeof(u64)
#define PLT_ENTRY_SIZE 16
#define UNREADABLE_ADDRESS 1

struct walk {
	const struct ot_probe *probe;
	struct task_struct *task;
	u64 space;
	bool holds_mappings;
	struct ot_mapping mapping; /* of the last frame */
	u64 ip;
	/* sp and bp are those of the current frame; the others only if it was interrupted. */
	u64 registers[OT_DWARF_REGISTER_COUNT];
	u64 bx_address; /* where a callee saved bx, which is read on demand; 0 if none did */
	bool was_interrupted; /* so ip is no return address */
};

static bool locate(struct walk *walk, u64 address)
{
	struct vm_area_struct *vma;

	if (ot_mapping_holds(&walk->mapping, address))
		return true;
	if (!walk->holds_mappings)
		return ot_space_locate(walk->probe, walk->space, address, &walk->mapping);
	vma = find_vma(walk->task->mm, address);
	if (!vma)
		return false;
	walk->mapping = ot_mapping_of(vma);
	return ot_mapping_holds(&walk->mapping, address);
}

static struct ot_rule rule_at(struct walk *walk, u64 address)
{
	const struct ot_text *page = NULL;
	const struct ot_rule *rule;
	u32 low = 0, high;

	if (locate(walk, address)) {
		address += walk->mapping.offset - walk->mapping.start;
		page = ot_text_find(&walk->probe->labels, ot_rules_id(walk->mapping.code, address));
	}
	if (!page)
		return (struct ot_rule){ .kind = OT_RULE_FRAME_POINTER };
	rule = (const struct ot_rule *)page->bytes;
	for (high = page->length / sizeof(*rule); low < high;) {
		u32 middle = (low + high) / 2;

		if (rule[middle].from <= address % OT_RULES_PAGE)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? rule[low - 1] : (struct ot_rule){ .kind = OT_RULE_FRAME_POINTER };
}

static bool read_word(u64 address, u64 *word)
{
	return ot_user_copy(word, address, WORD);
}

static bool read_register(const struct walk *walk, unsigned int number, u64 *value)
{
	if (number == OT_DWARF_BX && walk->bx_address)
		return read_word(walk->bx_address, value);
	*value = walk->registers[number % OT_DWARF_REGISTER_COUNT];
	return walk->was_interrupted || number == OT_DWARF_SP || number == OT_DWARF_BP ||
	       number == OT_DWARF_BX;
}

static u64 get_slot_address(const struct walk *walk, u64 cfa, unsigned int slot)
{
	if (slot < OT_SLOT_AT_BP)
		return cfa - slot * WORD;
	return slot == OT_SLOT_AT_BP ? walk->registers[OT_DWARF_BP] : UNREADABLE_ADDRESS;
}

static bool compute_cfa(const struct walk *walk, struct ot_rule rule, u64 *cfa)
{
	if (!read_register(walk, rule.base, cfa))
		return false;
	*cfa += rule.distance;
	if (rule.kind == OT_RULE_PLT && walk->ip % PLT_ENTRY_SIZE >= rule.operand)
		*cfa += WORD;
	if (rule.kind != OT_RULE_INDIRECT)
		return true;
	if (!read_word(*cfa, cfa))
		return false;
	*cfa += rule.operand * WORD;
	return true;
}

/* Frames must rise, so that a loop ends too. One that has popped its return address is empty. */
static bool read_return_address(struct walk *walk, struct ot_rule rule, u64 cfa)
{
	if (rule.kind == OT_RULE_RETURN_IN_REGISTER)
		return walk->was_interrupted && read_register(walk, rule.operand, &walk->ip);
	return cfa > walk->registers[OT_DWARF_SP] && read_word(cfa - WORD, &walk->ip);
}

static __always_inline bool leave_frame(struct walk *walk, struct ot_rule rule)
{
	u64 cfa;

	if (!compute_cfa(walk, rule, &cfa) || !read_return_address(walk, rule, cfa))
		return false;
	if (rule.bx_slot)
		walk->bx_address = get_slot_address(walk, cfa, rule.bx_slot);
	if (rule.bp_slot &&
	    !read_word(get_slot_address(walk, cfa, rule.bp_slot), &walk->registers[OT_DWARF_BP]))
		return false;
	walk->ip = ot_return_address(walk->task, cfa - WORD, walk->ip);
	walk->registers[OT_DWARF_SP] = cfa;
	walk->was_interrupted = false;
	return walk->ip >= PAGE_SIZE;
}

static noinline bool leave_signal_handler(struct walk *walk)
{
	u64 address = walk->registers[OT_DWARF_SP] + offsetof(struct ucontext, uc_mcontext);
	struct sigcontext context;

	if (!ot_user_copy(&context, address, offsetof(struct sigcontext, flags)))
		return false;
	ot_copy_dwarf_registers(walk->registers, &context);
	walk->ip = context.ip;
	walk->bx_address = 0;
	walk->was_interrupted = true;
	return true;
}

static bool step_out(struct walk *walk, struct ot_rule rule)
{
	switch (rule.kind) {
	case OT_RULE_FRAME_POINTER:
		return leave_frame(walk, (struct ot_rule){ .kind = OT_RULE_DIRECT,
							   .base = OT_DWARF_BP,
							   .bp_slot = 2,
							   .bx_slot = OT_SLOT_UNKNOWN,
							   .distance = 2 * WORD });
	case OT_RULE_DIRECT ... OT_RULE_RETURN_IN_REGISTER:
		return leave_frame(walk, rule);
	case OT_RULE_SIGNAL:
		return leave_signal_handler(walk);
	default:
		return false;
	}
}

static bool is_outermost(const struct walk *walk, struct ot_rule rule, bool followed_pointer)
{
	if (rule.kind != OT_RULE_FRAME_POINTER)
		return rule.kind == OT_RULE_OUTERMOST;
	/*
	 * Code that keeps no frame pointer may have 0 there for any reason. The dynamic linker's
	 * entry point has no call frame information.
	 */
	return (followed_pointer && !walk->registers[OT_DWARF_BP]) ||
	       walk->registers[OT_DWARF_SP] == walk->task->mm->start_stack;
}

static u32 walk_out(struct walk *walk, struct ot_user_stack *stack, u64 **next)
{
	bool followed_pointer = false;

	while (*next < stack->caller + OT_MAX_CALLERS) {
		struct ot_rule rule = rule_at(walk, walk->ip - !walk->was_interrupted);

		if (is_outermost(walk, rule, followed_pointer))
			return 0;
		followed_pointer = rule.kind == OT_RULE_FRAME_POINTER;
		if (!step_out(walk, rule))
			return OT_TEXT_UNREADABLE;
		if (*next == stack->caller && !followed_pointer && !(stack->top & OT_TOP_IS_CALLER))
			stack->top = 0;
		*(*next)++ = walk->ip + walk->was_interrupted;
	}
	return OT_TEXT_CUT;
}

/*
 * Letting go of the mappings' lock may wake a task, which is safe only where no kernel lock is
 * held. Anywhere else, the mappings are those that a worker has noted.
 */
u32 ot_follow_rules(const struct ot_probe *probe, struct task_struct *task,
		    struct ot_user_stack *stack, u64 **next)
{
	const struct pt_regs *regs = task_pt_regs(task);
	struct walk walk = { .probe = probe,
			     .task = task,
			     .space = stack->space,
			     .ip = regs->ip,
			     .was_interrupted = true };
	u32 flags;

	ot_copy_dwarf_registers(walk.registers, regs);
	if (stack->top & OT_TOP_IS_CALLER) {
		walk.ip = stack->top & ~OT_TOP_IS_CALLER;
		walk.registers[OT_DWARF_SP] += WORD;
		walk.was_interrupted = false;
	}
	walk.holds_mappings =
		__this_cpu_read(ot_context) == OT_IN_TASK && mmap_read_trylock(task->mm);
	flags = walk_out(&walk, stack, next);
	if (walk.holds_mappings)
		mmap_read_unlock(task->mm);
	return flags;
}
