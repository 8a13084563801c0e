/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Stacks are texts made of 64-bit words. One with OT_TEXT_KERNEL_STACK is addresses, innermost
 * first; one with OT_TEXT_USER_STACK is a struct ot_user_stack. OT_TEXT_CUT marks a stack that was
 * too deep, and OT_TEXT_UNREADABLE one whose chain of frames broke off.
 */
#ifndef ORATRACE_STACKS_H
#define ORATRACE_STACKS_H

#include "oratrace/names.h"

/* In ot_user_stack.top: the thread is at a function's entry, so this is its return address. */
#define OT_TOP_IS_CALLER (1ULL << 63)

/* A task without user space has an empty text in its place. */
struct ot_user_stack {
	__u64 space;
	__u64 ip;
	/*
	 * The word at the stack pointer if it looks like a return address, else 0. Where the
	 * innermost function has made no frame, it is the caller that frame pointers skip.
	 */
	__u64 top;
	__u64 caller[]; /* return addresses */
};

#define OT_MAX_CALLERS ((OT_MAX_TEXT - sizeof(struct ot_user_stack)) / sizeof(__u64))

/*
 * A space is the executable mappings of a process at one time. The module notes them soon after
 * the first stack that needs them, and keeps them as texts. The spaces of one run of a program
 * differ only in these low bits.
 */
#define OT_SPACE_VERSION_BITS 24
#define OT_PAGE_MAPPINGS 99

struct ot_mapping {
	__u64 start;
	__u64 end;
	__u64 offset;
	__u64 file; /* the id of a text that is a struct ot_mapped_file; 0 for anonymous memory */
	__u64 code; /* from ot_code_id() */
};

struct ot_mapped_file {
	__u64 inode; /* 0 for the vDSO */
	__u32 major;
	__u32 minor;
	/* These two distinguish the contents that one inode number has over time. */
	__u64 size;
	__u64 mtime_ns;
	char path[]; /* to the end of the text */
};

/* A page that is full is followed by another. */
struct ot_space_page {
	/* In the probe's pid namespace; 0 for a process outside it. */
	__u32 pid;
	__u32 init_pid; /* the first process of its container, or 1 */
	/* A time on CLOCK_BOOTTIME at which both pids belonged to these processes. */
	__u64 alive_ns;
	struct ot_mapping mapping[OT_PAGE_MAPPINGS];
};

static inline __u64 ot_space_page_id(__u64 space, __u32 page)
{
	return ot_label_id(page, 1, space);
}

/* The id of a text that is one word: the space that was noted after this many others. */
static inline __u64 ot_space_entry_id(__u64 number)
{
	return ot_label_id(0, 0, number);
}

/*
 * A rule tells how to get from an instruction to its function's caller. The rules of one page of a
 * file are a label, in rising order. Code without a rule is taken to keep a frame pointer.
 */
#define OT_RULES_PAGE 4096ULL
#define OT_MAX_RULES (OT_MAX_TEXT / sizeof(struct ot_rule))

/* The DWARF numbers of x86-64: ax, dx, cx, bx, si, di, bp, sp, r8 to r15. */
enum ot_dwarf_register {
	OT_DWARF_BX = 3,
	OT_DWARF_BP = 6,
	OT_DWARF_SP = 7,
	OT_DWARF_R12 = 12,
	OT_DWARF_REGISTER_COUNT = 16,
};

/*
 * How to compute the canonical frame address (CFA), which is the caller's sp. The return address is
 * the word below it unless stated otherwise.
 */
enum ot_rule_kind {
	OT_RULE_FRAME_POINTER,
	OT_RULE_DIRECT, /* .base + .distance */
	OT_RULE_INDIRECT, /* the word at .base + .distance, plus .operand words */
	OT_RULE_PLT, /* .base + .distance, plus one word if ip % 16 >= .operand */
	/* .base + .distance; register .operand has the return address. */
	OT_RULE_RETURN_IN_REGISTER,
	OT_RULE_SIGNAL, /* a signal's context is on top of the stack */
	OT_RULE_OUTERMOST,
	OT_RULE_UNKNOWN,
};

/* Where the caller's value of a register is. Any other slot is a count of words below the CFA. */
enum ot_rule_slot {
	OT_SLOT_UNCHANGED = 0,
	OT_SLOT_AT_BP = 62,
	OT_SLOT_UNKNOWN = 63,
};

#define OT_RULE_OPERAND_BITS 5
#define OT_RULE_DISTANCE_BITS 27

struct ot_rule {
	__u64 from : 12; /* within the page; it holds up to the next rule */
	__u64 kind : 4;
	__u64 base : 4; /* enum ot_dwarf_register */
	__u64 bp_slot : 6;
	__u64 bx_slot : 6; /* the dynamic linker's lazy binding has its CFA relative to bx */
	__u64 operand : OT_RULE_OPERAND_BITS;
	__s64 distance : OT_RULE_DISTANCE_BITS;
};

/* The size tells a file from a later one that has got its inode. */
static inline __u64 ot_code_id(__u64 inode, __u64 size)
{
	return ot_hash_mix(ot_hash_mix(0, inode), size);
}

static inline __u64 ot_rules_id(__u64 code, __u64 offset)
{
	return ot_label_id(0, code, offset / OT_RULES_PAGE);
}

/* Asking for the few that a report needs is far quicker than reading /proc/kallsyms. */
struct ot_kernel_name {
	__u64 address;
	char name[OT_NAME_SIZE]; /* out: empty if it has none */
};

#define OT_IOC_KERNEL_NAME _IOWR(OT_IOC_TYPE, 0x5d, struct ot_kernel_name)

#define OT_MAX_STACK_COPY (56 << 10)

/*
 * The second text of an event of OT_OP_STACK_COPY. A route stands for the stacks of one program
 * that frame pointers follow equally well. A label under that id tells the module to trust them.
 */
struct ot_stack_copy {
	__u64 route; /* 0 if there can be no trust */
	__u64 registers[OT_DWARF_REGISTER_COUNT];
	__u64 initial_sp; /* the sp with which the program started */
	/*
	 * On an alternate signal stack, the bytes from this offset in .word on are those of the
	 * interrupted stack, from interrupted_sp upwards. Otherwise both are 0.
	 */
	__u64 interrupted_offset;
	__u64 interrupted_sp;
	__u64 word[]; /* from sp upwards; zeros where memory is not resident */
};

#endif
