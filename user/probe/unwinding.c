// SPDX-License-Identifier: GPL-2.0
#include "probe/unwinding.h"

#include "symbols/rules.h"
#include "target/reach.h"
#include "util/alloc.h"

#define MAX_RULES_MIB 32

struct gathering {
	struct plan *plan;
	size_t bytes;
};

static bool unwinds(const struct program *program)
{
	array_for_each(insn, program->insns, program->count)
		if (insn->op == OT_OP_TEXT_STACK &&
		    (insn->imm == OT_STACK_USER || insn->imm == OT_STACK_CALLED))
			return true;
	return false;
}

static bool has_user_stacks(const struct plan *plan)
{
	array_for_each(site, plan->sites, plan->site_count)
		array_for_each(program, site->programs, OT_PHASES)
			if (unwinds(program))
				return true;
	return false;
}

static bool is_full(const struct gathering *gathering)
{
	return gathering->bytes >> 20 >= MAX_RULES_MIB;
}

static void add_page(void *context, uint64_t label, const struct ot_rule *rules, size_t count)
{
	struct gathering *gathering = context;

	if (is_full(gathering))
		return;
	plan_label_bytes(gathering->plan, label, rules, count * sizeof(*rules), 0);
	gathering->bytes += count * sizeof(*rules);
}

static bool add_file(void *gathering, const struct binary *binary)
{
	rules_for_each_page(binary, add_page, gathering);
	if (is_full(gathering))
		notice("the unwinding rules have reached %d MiB at %s, so some stacks will be cut; --pid needs fewer",
		       MAX_RULES_MIB, binary->path);
	return !is_full(gathering);
}

void plan_unwinding(struct plan *plan, const struct request *request)
{
	struct gathering gathering = { plan, 0 };
	struct reach reach __reach = { .visit = add_file, .context = &gathering };

	if (!has_user_stacks(plan))
		return;
	array_for_each(target, plan->targets.items, plan->targets.count)
		reach_target(&reach, target);
	if (request->command)
		reach_command(&reach, request->command[0]);
	else if (!plan->targets.count)
		reach_running(&reach, request->pid);
}
