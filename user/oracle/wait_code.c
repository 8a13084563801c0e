// SPDX-License-Identifier: GPL-2.0
#include "oracle/wait_code.h"

#include <string.h>

#include "target/registers.h"
#include "util/error.h"
#include "util/units.h"

#define PASSED (1ULL << 32) /* in WAIT_VAR_TIME, so that a time of 0 can be told from none */
#define WRAP_US (1LL << 32)
#define SLACK_US 10000000LL /* for time on a CPU inside the wait */
#define CACHE_LIFE_US 60000000LL

#define TIME operand_at(OT_THREAD, WAIT_VAR_TIME)
#define CACHE operand_at(OT_THREAD, OT_THREAD_CACHE)

static int find_register(const struct target *target, const char *function, const char *name,
			 struct ot_operand *operand)
{
	const struct profile_function *described = oracle_describe(target->binary, function);
	const char *text = described ? profile_find_value(described, name) : NULL;
	struct cpu_register found;

	if (text)
		text += *text == '%';
	if (!text || !register_find(text, strlen(text), &found) || found.size < sizeof(uint32_t))
		return fail("in a profile, [%s] needs %s = REGISTER, such as esi", function, name);
	*operand = operand_masked(operand_at(OT_REG, found.offset / sizeof(uint64_t)), UINT32_MAX);
	return 0;
}

int wait_event_operand(const struct target *target, struct ot_operand *event)
{
	return find_register(target, WAIT_END_FUNCTION, "event_id", event);
}

struct ot_operand slot_address(struct assembler *as, const struct slot *slot)
{
	struct ot_operand place = operand_constant(slot->place);

	if (!slot->is_thread_local)
		return place;
	return assembler_compute(
		as,
		insn_binary(OT_OP_ADD, assembler_compute(as, insn_task(OT_TASK_FSBASE)), place));
}

int wait_plan_time_site(struct plan *plan, const struct target *target, bool standby)
{
	struct assembler as = { 0 };
	unsigned int is_zero = assembler_label(&as);
	struct program program;
	struct ot_operand us;

	if (find_register(target, WAIT_TIME_FUNCTION, "wait_us", &us))
		return -1;
	if (standby)
		assembler_move(&as, CACHE, operand_constant(0));
	assembler_jump_if(&as, us, range_only(0), is_zero);
	assembler_store(&as, TIME, insn_binary(OT_OP_OR, us, operand_constant(PASSED)));
	assembler_jump(&as, LABEL_END);
	/* It is also called with 0 for no wait at all, which must not erase a real time. */
	assembler_place(&as, is_zero);
	assembler_store(&as, TIME, insn_binary(OT_OP_OR, TIME, operand_constant(PASSED)));
	return assembler_finish(&as, &program) ?:
		       plan_handmade(plan, target, WAIT_TIME_FUNCTION, &program,
				     standby ? OT_SITE_STANDBY : 0);
}

void wait_take_time(struct assembler *as, unsigned int if_none)
{
	assembler_jump_if(as, TIME, range_only(0), if_none);
	assembler_move(as, WAIT_US, operand_masked(TIME, UINT32_MAX));
	assembler_move(as, TIME, operand_constant(0));
}

static struct ot_operand compute(struct assembler *as, enum ot_op op, struct ot_operand a,
				 struct ot_operand b)
{
	return assembler_compute(as, insn_binary(op, a, b));
}

/* Returns @ns in microseconds, minus the reported wait time. */
static struct ot_operand subtract_wait(struct assembler *as, struct ot_operand ns)
{
	return compute(as, OT_OP_SUB, compute(as, OT_OP_DIV, ns, operand_constant(NS_PER_US)),
		       WAIT_US);
}

/*
 * Oracle's time wraps after 71 minutes. The kernel knows how long the thread has been off the CPU
 * since this code last ran, which was at most a minute before the wait began: the module empties
 * CACHE that often. If whole wraps explain that time, they are added; if not, the wait is lost.
 *
 * At a thread's first wait that time is its whole life, with waits that were not seen. An Oracle
 * thread is nearly always in a wait, so the reported time is accepted if it puts the beginning
 * within SLACK_US of the probe's start. Otherwise the life must explain exactly one wrap.
 */
static void undo_wraps(struct assembler *as, unsigned int done)
{
	struct ot_operand last = operand_at(OT_THREAD, WAIT_VAR_OFF_CPU), gap = assembler_temp(as);
	struct ot_operand off_cpu = assembler_compute(as, insn_task(OT_TASK_OFF_CPU));
	struct ot_operand watched, excess;
	unsigned int add_wraps = assembler_label(as);

	assembler_store(as, gap, insn_binary(OT_OP_SUB, off_cpu, last));
	assembler_move(as, last, off_cpu);
	assembler_jump_if(as, gap, range_between(INT64_MIN, (WRAP_US - SLACK_US) * NS_PER_US),
			  done);
	excess = compute(as, OT_OP_ADD, subtract_wait(as, gap), operand_constant(SLACK_US));
	assembler_jump_if(as, excess, range_between(INT64_MIN, WRAP_US - 1), done);
	watched = assembler_compute(as, insn_task(OT_TASK_WATCHED));
	assembler_jump_if(as, compute(as, OT_OP_LESS, watched, gap), range_only(0), add_wraps);
	assembler_jump_if(as, subtract_wait(as, watched), range_between(-SLACK_US, SLACK_US), done);
	assembler_jump_if(as, excess, range_between(2 * WRAP_US, INT64_MAX),
			  LABEL_LOSE(OT_LOSS_WRAPPED));
	assembler_place(as, add_wraps);
	assembler_jump_if(as, operand_masked(excess, WRAP_US - 1),
			  range_outside(range_between(0, CACHE_LIFE_US + 2 * SLACK_US)),
			  LABEL_LOSE(OT_LOSS_WRAPPED));
	assembler_store(as, WAIT_US,
			insn_binary(OT_OP_ADD, WAIT_US, operand_masked(excess, -WRAP_US)));
}

void wait_with_two_traps(struct assembler *as)
{
	unsigned int done = assembler_label(as);

	wait_take_time(as, LABEL_LOSE(OT_LOSS_UNPAIRED));
	assembler_jump_if(as, CACHE, range_only(1), done);
	assembler_move(as, CACHE, operand_constant(1));
	undo_wraps(as, done);
	assembler_place(as, done);
}

static void read_session(struct assembler *as, const struct layout *layout, struct ot_operand event,
			 unsigned int if_not)
{
	struct ot_insn pointer = insn_load(sizeof(uint64_t), CACHE, 0), expect, time;
	struct ot_operand session;

	pointer.branch = if_not;
	session = assembler_compute(as, pointer);
	expect = insn_binary(OT_OP_EXPECT, session, event);
	expect.aux = sizeof(uint16_t);
	expect.imm = layout->offsets[KSUSEOPC];
	time = insn_load(sizeof(uint32_t), session, layout->offsets[KSUSETIM]);
	expect.branch = time.branch = if_not;
	assembler_emit(as, expect);
	assembler_store(as, WAIT_US, time);
}

/*
 * CACHE holds the address of the session's pointer, so the usual wait takes three reads. Whatever
 * needs more empties it: the passing of a minute, or the standby site when it has a time to pass.
 */
void wait_with_one_trap(struct assembler *as, const struct layout *layout, struct ot_operand event)
{
	unsigned int unusual = assembler_label(as), not_passed = assembler_label(as);
	unsigned int give_up = assembler_label(as), timed = assembler_label(as);
	unsigned int done = assembler_label(as);

	read_session(as, layout, event, unusual);
	assembler_jump(as, done);

	assembler_place(as, unusual);
	wait_take_time(as, not_passed);
	assembler_jump(as, timed);

	assembler_place(as, not_passed);
	assembler_move(as, CACHE, slot_address(as, &layout->slot));
	read_session(as, layout, event, give_up);
	assembler_jump(as, timed);

	assembler_place(as, give_up);
	assembler_move(as, CACHE, operand_constant(0));
	assembler_emit(as, (struct ot_insn){ .op = OT_OP_WAKE });
	assembler_jump(as, LABEL_LOSE(OT_LOSS_UNPAIRED));

	assembler_place(as, timed);
	undo_wraps(as, done);
	assembler_place(as, done);
}
