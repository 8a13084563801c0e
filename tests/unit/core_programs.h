/* SPDX-License-Identifier: GPL-2.0 */
/* Random programs that the verifier accepts, and mutants of them. */
#ifndef TESTS_CORE_PROGRAMS_H
#define TESTS_CORE_PROGRAMS_H

#include "core_harness.h"
#include "core_random.h"

#define MOST_INSNS 10
#define EVERYTHING (~0U)

static const struct ot_probe_spec spec = {
	.abi_version = OT_ABI_VERSION,
	.name = "random",
	.quota = 3,
	.thread_vars = 2,
	.frame_vars = 2,
	.nr_tables = 6,
	.table = {
		{ .kind = OT_TABLE_COUNT, .scale = 1, .nr_columns = 1, .column[0].greatest = 2 },
		{ .kind = OT_TABLE_SUM, .scale = 7, .nr_columns = 2 },
		{ .kind = OT_TABLE_HISTOGRAM, .scale = 1000, .flags = OT_TABLE_TIME, .nr_columns = 2 },
		{ .kind = OT_TABLE_HISTOGRAM, .scale = 1, .nr_columns = 3 },
		{ .kind = OT_TABLE_LINEAR, .scale = 1, .linear_step = 3, .linear_buckets = 5 },
		{ .kind = OT_TABLE_BLOCKS, .scale = 1 },
	},
};

static struct ot_store stores[2];
static char refusal[OT_MESSAGE_SIZE];

/* The steps, allocated at their exact size, or NULL. */
static inline struct ot_step *verify(const struct ot_insn *insns, unsigned int count, u32 offered)
{
	struct ot_step *steps = malloc(count * sizeof(*steps));
	u32 used = 0;

	ot_store_init(&stores[0], &spec, NULL);
	if (ot_verify_program(insns, count, &stores[0], offered, steps, &used, refusal))
		return steps;
	free(steps);
	return NULL;
}

/* Small numbers, and addresses in and around the memory that programs see. */
static inline u64 likely_value(void)
{
	switch (random_below(4)) {
	case 0:
		return random_value();
	case 1:
		return FAKE_ADDRESS + random_below(4) * OT_PAGE_SIZE + random_below(16) - 12;
	default:
		return random_below(4);
	}
}

static inline struct ot_operand random_operand(void)
{
	u32 space = random_below(OT_SPACES);

	if (space == OT_CONST)
		return (struct ot_operand){ .mask = likely_value() };
	return (struct ot_operand){ space, random_below(3), random_below(4) ? ~0ULL : 0xff };
}

static inline struct ot_insn random_insn(unsigned int at, unsigned int count)
{
	struct ot_insn insn = { .op = random_below(3) ? random_below(OT_OPS) : OT_OP_RECORD };
	const struct form *form = &forms[insn.op];

	insn.aux = form->traits & SIZED ? 1U << random_below(4) : random_below(form->aux_limit + 1);
	insn.imm = form->traits & IMM ? random_below(4) : random_below(form->imm_limit + 1);
	insn.count = form->operands == ANY_COUNT ? random_below(4) : form->operands;
	if (insn.op == OT_OP_RECORD || insn.op == OT_OP_NOTICE)
		insn.count = 1 + (insn.op == OT_OP_NOTICE) + spec.table[insn.aux].nr_columns;
	for (unsigned int i = 0; insn.op != OT_OP_TEXT_MATCH && i < insn.count; i++)
		insn.operand[i] = random_operand();
	if (form->traits & RESULT) {
		insn.result_space = OT_TEMP + random_below(3);
		insn.result_index = random_below(3);
	}
	if (form->traits & BRANCH && at + 1 < count && random_below(2))
		insn.branch = at + 1 + random_below(count - at - 1);
	return insn;
}

/* Changes one instruction at a time, and keeps the changes that the verifier accepts. */
static inline void grow_program(struct ot_insn *insns, unsigned int count, u32 offered)
{
	memset(insns, 0, count * sizeof(*insns));
	insns[count - 1].flags = OT_INSN_LAST;
	for (unsigned int try = 0, at = 0; try < 3 * count;
	     try++, at = at + 1 < count ? at + 1 : 0) {
		struct ot_insn before = insns[at];
		struct ot_step *steps;

		insns[at] = random_insn(at, count);
		insns[at].flags = before.flags;
		steps = verify(insns, count, offered);
		if (!steps)
			insns[at] = before;
		free(steps);
	}
}

/* Mostly in the members that are in use, and mostly to just beyond some limit. */
static inline void mutate(struct ot_insn *insn)
{
	size_t reach = random_below(8) ? offsetof(struct ot_insn, operand[2]) : sizeof(*insn);

	((u8 *)insn)[random_below(random_below(2) ? 8 : reach)] =
		random_below(256) >> random_below(8);
}

#endif
