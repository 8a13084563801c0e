// SPDX-License-Identifier: GPL-2.0
#include "core/run.h"

#define COMM_SIZE 16

static void prepare_record(struct ot_step *step, const struct ot_table_spec *table)
{
	static const u8 paths[OT_TABLE_KINDS] = {
		[OT_TABLE_COUNT] = OT_PATH_COUNT,
		[OT_TABLE_HISTOGRAM] = OT_PATH_HISTOGRAM,
		[OT_TABLE_BLOCKS] = OT_PATH_BLOCKS,
	};

	/* A missing key operand is all zeros, which reads as the constant 0. */
	if (table->nr_columns <= OT_SHORT_KEY)
		step->path = paths[table->kind];
	step->cells = offsetof(struct ot_machine, cells) + step->insn.aux * sizeof(struct ot_trie);
	step->scale = table->scale;
	step->stretch = ot_table_stretch(table);
}

static void choose_path(struct ot_step *step, const struct ot_store *store)
{
	const struct ot_insn *insn = &step->insn;

	if (insn->op == OT_OP_RECORD) {
		prepare_record(step, &store->spec->table[insn->aux]);
	} else if (insn->op == OT_OP_JUMP) {
		step->path = OT_PATH_JUMP;
	} else if (insn->op == OT_OP_MOVE || insn->op == OT_OP_OR) {
		step->path = OT_PATH_OR;
	} else if (insn->op == OT_OP_LOAD || insn->op == OT_OP_EXPECT) {
		step->path = insn->op == OT_OP_LOAD ? OT_PATH_LOAD : OT_PATH_EXPECT;
		step->size_mask = ~0ULL >> (64 - 8 * insn->aux);
	}
}

/* Where to go in place of a step that only leads on. Later steps are ready already. */
static const struct ot_step *skip_idle(const struct ot_step *step)
{
	if (ot_always_jumps(&step->insn))
		return step->branch;
	return step->insn.op == OT_OP_NOP ? step->next : step;
}

void ot_steps_prepare(struct ot_step *steps, unsigned int count, const struct ot_store *store)
{
	for (unsigned int at = count; at--;) {
		struct ot_step *step = &steps[at];
		const struct ot_insn *insn = &step->insn;

		choose_path(step, store);
		if (at + 1 < count && !(insn->flags & OT_INSN_LAST))
			step->next = skip_idle(step + 1);
		if (insn->branch)
			step->branch = skip_idle(&steps[insn->branch]);
	}
}

static bool takes_result(const struct ot_step *step, const struct ot_step *load)
{
	const struct ot_operand result = { OT_TEMP, load->insn.result_index, ~0ULL };

	return load->path == OT_PATH_LOAD && load->insn.result_space == OT_TEMP &&
	       !memcmp(&step->insn.operand[0], &result, sizeof(result));
}

bool ot_is_field_histogram(const struct ot_step *first)
{
	const struct ot_step *expect = first + 1, *load = first + 2, *record;
	const struct ot_operand *keys;

	if (first->next != expect || expect->next != load || !load->next)
		return false;
	record = load->next;
	keys = &record->insn.operand[1];
	return expect->path == OT_PATH_EXPECT && takes_result(expect, first) &&
	       takes_result(load, first) && takes_result(record, load) &&
	       record->path == OT_PATH_HISTOGRAM && !record->next && keys[0].space != OT_TEMP &&
	       keys[1].space != OT_TEMP &&
	       !memcmp(&keys[1], &expect->insn.operand[1], sizeof(*keys));
}

static enum ot_outcome lose(struct ot_machine *machine, enum ot_loss loss)
{
	machine->lost[loss]++;
	return OT_DECLINED;
}

static enum ot_outcome fail_step(struct ot_machine *machine, const struct ot_step *step,
				 enum ot_loss loss)
{
	return step->insn.branch ? OT_BRANCH : lose(machine, loss);
}

static enum ot_outcome give(struct ot_machine *machine, const struct ot_step *step, u64 value)
{
	*ot_result(machine, step) = value;
	return OT_GO_ON;
}

static enum ot_outcome calculate(struct ot_machine *machine, const struct ot_step *step)
{
	u64 a = ot_operand(machine, step, 0), b = ot_operand(machine, step, 1);
	unsigned int unused_bits = 64 - 8 * step->insn.aux;

	switch (step->insn.op) {
	case OT_OP_EXTEND:
		return give(machine, step, (s64)(a << unused_bits) >> unused_bits);
	case OT_OP_ADD:
		return give(machine, step, a + b);
	case OT_OP_SUB:
		return give(machine, step, a - b);
	case OT_OP_MUL:
		return give(machine, step, a * b);
	case OT_OP_DIV:
	case OT_OP_MOD:
		if (!b)
			return fail_step(machine, step, OT_LOSS_DIVISION);
		/* The CPU traps on the least value divided by -1. */
		if ((s64)b == -1)
			return give(machine, step, step->insn.op == OT_OP_DIV ? -a : 0);
		return give(machine, step,
			    step->insn.op == OT_OP_DIV ? (s64)a / (s64)b : (s64)a % (s64)b);
	case OT_OP_AND:
		return give(machine, step, a & b);
	case OT_OP_OR:
		return give(machine, step, a | b);
	case OT_OP_XOR:
		return give(machine, step, a ^ b);
	case OT_OP_SHL:
		return give(machine, step, a << b % 64);
	case OT_OP_SHR:
		return give(machine, step, a >> b % 64);
	case OT_OP_EQUAL:
		return give(machine, step, a == b);
	case OT_OP_LESS:
		return give(machine, step, (s64)a < (s64)b);
	default:
		return give(machine, step, a);
	}
}

static noinline enum ot_outcome read_memory(struct ot_machine *machine, const struct ot_step *step)
{
	u64 address = ot_operand(machine, step, 0) + step->insn.imm, value = 0;
	bool readable = ot_user_copy(&value, address, step->insn.aux);

	if (step->insn.op == OT_OP_LOAD)
		return readable ? give(machine, step, value) :
				  fail_step(machine, step, OT_LOSS_UNREADABLE);
	if (readable && ot_as_expected(machine, step, value))
		return OT_GO_ON;
	return fail_step(machine, step, OT_LOSS_MISMATCH);
}

/* strnlen() by words: the lowest NUL is the lowest byte that borrows and had no top bit. */
static u32 comm_length(const char *comm)
{
	for (u32 at = 0; at < COMM_SIZE; at += sizeof(u64)) {
		u64 word = ot_word_at(comm + at);
		u64 nuls = (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;

		if (nuls)
			return at + __builtin_ctzll(nuls) / 8;
	}
	return COMM_SIZE;
}

static enum ot_outcome use_text(struct ot_machine *machine, const struct ot_step *step)
{
	const struct ot_insn *insn = &step->insn;
	struct ot_text_register *text = &machine->text[insn->aux];
	u64 id;

	switch (insn->op) {
	case OT_OP_TEXT_READ:
		ot_text_read(text, ot_operand(machine, step, 0), ot_operand(machine, step, 1),
			     insn->imm);
		return OT_GO_ON;
	case OT_OP_TEXT_COMM:
		memcpy(text->bytes, ot_task_comm(), COMM_SIZE);
		text->length = comm_length(text->bytes);
		text->flags = 0;
		return OT_GO_ON;
	case OT_OP_TEXT_STACK:
		ot_stack_take(machine, text, insn->imm);
		return OT_GO_ON;
	case OT_OP_TEXT_KEEP:
		id = ot_text_keep(&machine->store->texts, &machine->heap, text->bytes, text->length,
				  text->flags);
		return id ? give(machine, step, id) :
			    fail_step(machine, step, machine->heap.failure);
	default:
		if (ot_text_matches(text, insn->imm, insn->pattern, insn->count))
			return give(machine, step, 1);
		/* What was not read could change the answer, unless the start settles it. */
		if (text->flags && (insn->imm == OT_MATCH_CONTAINS || text->length <= insn->count))
			return fail_step(machine, step, OT_LOSS_UNREADABLE);
		return give(machine, step, 0);
	}
}

/* From that operand to the last. By pointers, for the reason at ot_space(). */
static __always_inline void read_operands(const struct ot_machine *machine,
					  const struct ot_step *step, unsigned int first,
					  u64 *value)
{
	const struct ot_operand *operands = step->insn.operand, *end = operands + step->insn.count;

	for (const struct ot_operand *operand = operands + first; operand < end; operand++)
		*value++ = ot_operand_value(machine, operand);
}

static noinline enum ot_outcome record(struct ot_machine *machine, const struct ot_step *step)
{
	u64 key[OT_MAX_COLUMNS] = { 0 };
	u8 table = step->insn.aux;

	read_operands(machine, step, 1, key);
	if (ot_table_record(&machine->store->table[table], &machine->cells[table], &machine->heap,
			    key, ot_operand(machine, step, 0) * step->scale))
		return OT_GO_ON;
	if (machine->heap.failure == OT_LOSS_MISMATCH)
		return fail_step(machine, step, OT_LOSS_MISMATCH);
	/* The program goes on, so that it can still tidy its variables. */
	machine->lost[machine->heap.failure]++;
	return OT_GO_ON;
}

static u32 emitted_size(const struct ot_text_register *text)
{
	return sizeof(struct ot_event_text) + round_up(text->length, (u32)sizeof(u64));
}

static noinline enum ot_outcome emit(struct ot_machine *machine, const struct ot_step *step)
{
	const struct ot_insn *insn = &step->insn;
	u32 size = sizeof(struct ot_event) + insn->count * sizeof(u64);
	struct ot_event *event;
	unsigned int texts;
	u64 *word;

	for (texts = insn->aux; texts; texts &= texts - 1)
		size += emitted_size(&machine->text[__builtin_ctz(texts)]);
	event = ot_ring_reserve(machine, size);
	if (!event) {
		machine->lost[OT_LOSS_RING_FULL]++;
		return OT_GO_ON;
	}
	event->kind = insn->imm;
	event->nr_values = insn->count;
	event->nr_texts = hweight8(insn->aux);
	word = (u64 *)(event + 1);
	read_operands(machine, step, 0, word);
	word += insn->count;
	for (texts = insn->aux; texts; texts &= texts - 1) {
		const struct ot_text_register *text = &machine->text[__builtin_ctz(texts)];
		struct ot_event_text *header = (struct ot_event_text *)word;

		word += emitted_size(text) / sizeof(u64);
		word[-1] = 0;
		header->length = text->length;
		header->flags = text->flags;
		memcpy(header + 1, text->bytes, text->length);
	}
	ot_ring_commit(machine->store->ring);
	return OT_GO_ON;
}

static noinline enum ot_outcome copy_new_stack(struct ot_machine *machine,
					       const struct ot_step *step)
{
	const struct ot_insn *insn = &step->insn;
	const struct ot_text_register *text = &machine->text[insn->aux];
	bool is_trusted = ot_stack_is_trusted(machine, text);
	u64 values[OT_MAX_OPERANDS], id;

	read_operands(machine, step, 0, values);
	if (!is_trusted && ot_stack_copy(machine, text, insn->imm, values, insn->count))
		return OT_DECLINED;
	id = ot_text_keep(&machine->store->texts, &machine->heap, text->bytes, text->length,
			  text->flags | (is_trusted ? OT_TEXT_TRUSTED : 0));
	return id ? give(machine, step, id) : lose(machine, machine->heap.failure);
}

static enum ot_outcome copy_stack(struct ot_machine *machine, const struct ot_step *step)
{
	const struct ot_text_register *text = &machine->text[step->insn.aux];
	u64 id = ot_text_known(&machine->store->texts, text->bytes, text->length,
			       text->flags | OT_TEXT_TRUSTED);

	return id ? give(machine, step, id) : copy_new_stack(machine, step);
}

static noinline enum ot_outcome raise_notice(struct ot_machine *machine, const struct ot_step *step)
{
	u64 key[OT_MAX_COLUMNS] = { 0 };

	read_operands(machine, step, 2, key);
	ot_outbox_post(machine, ot_operand(machine, step, 0), ot_operand(machine, step, 1),
		       step->insn.aux, key);
	return OT_GO_ON;
}

static enum ot_outcome control(struct ot_machine *machine, const struct ot_step *step)
{
	struct ot_store *store = machine->store;

	switch (step->insn.op) {
	case OT_OP_QUOTA:
		if (atomic64_read(&store->quota_left) <= 0 ||
		    atomic64_dec_return(&store->quota_left) < 0)
			return OT_DECLINED;
		return OT_GO_ON;
	case OT_OP_WAKE:
		if (!READ_ONCE(store->wake)) {
			WRITE_ONCE(store->wake, true);
			ot_governor_kick();
		}
		return OT_GO_ON;
	case OT_OP_NOTICE:
		return raise_notice(machine, step);
	case OT_OP_LOSE:
		return lose(machine, step->insn.aux);
	default:
		return OT_DECLINED;
	}
}

/* Operations with a buffer are not inlined, so that the others pay for no stack protector. */
enum ot_outcome ot_step_run(struct ot_machine *machine, const struct ot_step *step)
{
	switch (step->insn.op) {
	case OT_OP_NOP:
		return OT_GO_ON;
	case OT_OP_MOVE ... OT_OP_LESS:
		return calculate(machine, step);
	case OT_OP_JUMP:
		return ot_jump_taken(machine, step) ? OT_BRANCH : OT_GO_ON;
	case OT_OP_LOAD ... OT_OP_EXPECT:
		return read_memory(machine, step);
	case OT_OP_TASK:
		if (step->insn.aux == OT_TASK_WATCHED)
			return give(machine, step,
				    ot_task_value(machine, OT_TASK_NOW) -
					    machine->store->live_since);
		return give(machine, step, ot_task_value(machine, step->insn.aux));
	case OT_OP_TEXT_READ ... OT_OP_TEXT_MATCH:
		return use_text(machine, step);
	case OT_OP_RECORD:
		return record(machine, step);
	case OT_OP_EMIT:
		return emit(machine, step);
	case OT_OP_STACK_COPY:
		return copy_stack(machine, step);
	default:
		return control(machine, step);
	}
}
