// SPDX-License-Identifier: GPL-2.0
/*
 * While anyone listens, a worker makes a round of the probes ten times a second. It empties their
 * outboxes, and learns of full tables from their losses, so that handlers need not tell of those.
 */
#include "notices.h"

#include "clock.h"
#include "deferred.h"
#include "key.h"
#include "listeners.h"
#include "outbox.h"

#define ROUNDS_PER_SECOND 10
#define FULL_REPEAT_JIFFIES (60 * HZ)
#define CUT_MARK "..."

static struct delayed_work round_work;
static atomic64_t over_rate;

u64 ot_notices_over_rate(void)
{
	return atomic64_read(&over_rate);
}

static struct sk_buff *about(const struct ot_probe *probe, enum ot_notice_kind kind, u64 age)
{
	struct sk_buff *message = ot_message_new(kind, ktime_get_real_ns() - age);

	ot_message_string(message, OT_ATTR_PROBE, probe->spec.name);
	ot_message_u32(message, OT_ATTR_PROBE_FLAGS, probe->spec.flags);
	return message;
}

void ot_notice_deed(const struct ot_probe *probe, enum ot_notice_kind kind)
{
	char comm[TASK_COMM_LEN];
	struct sk_buff *message;

	/* A probe that calibrates comes and goes within one command's start. */
	if (!ot_anyone_listens() || probe->spec.flags & OT_PROBE_UNGOVERNED)
		return;
	message = about(probe, kind, 0);
	if (kind != OT_NOTICE_RESUMED || !(current->flags & PF_KTHREAD)) {
		get_task_comm(comm, current);
		ot_message_u32(message, OT_ATTR_PID,
			       task_tgid_nr_ns(current, probe->pid_namespace));
		ot_message_string(message, OT_ATTR_COMM, comm);
	}
	if (kind == OT_NOTICE_ADDED)
		ot_message_string(message, OT_ATTR_TEXT, probe->spec.description);
	ot_listeners_send(message, 1);
}

void ot_notice_throttled(const struct ot_probe *probe, const char *reason)
{
	struct sk_buff *message = about(probe, OT_NOTICE_THROTTLED, 0);

	ot_message_string(message, OT_ATTR_TEXT, reason);
	ot_listeners_send(message, 1);
}

static void add_key(struct sk_buff *message, const char *name, const char *value)
{
	ot_message_string(message, OT_ATTR_KEY_NAME, name);
	ot_message_string(message, OT_ATTR_KEY_VALUE, value);
}

static void add_text_key(struct sk_buff *message, const char *name, const struct ot_text *text)
{
	const u32 room = OT_NOTICE_MAX_VALUE - strlen(CUT_MARK);
	char value[OT_NOTICE_MAX_VALUE + 1];

	if (!text) {
		add_key(message, name, "(unknown)");
	} else if (text->flags & (OT_TEXT_KERNEL_STACK | OT_TEXT_USER_STACK)) {
		add_key(message, name, "(stack)");
	} else {
		u32 length = strnlen(text->bytes, min(text->length, room));
		bool is_cut =
			length < text->length || text->flags & (OT_TEXT_CUT | OT_TEXT_UNREADABLE);

		snprintf(value, sizeof(value), "%.*s%s", (int)length, text->bytes,
			 is_cut ? CUT_MARK : "");
		add_key(message, name, value);
	}
}

static void send_letter(const struct ot_probe *probe, const struct ot_letter *letter)
{
	const struct ot_table_spec *table = &probe->spec.table[letter->table];
	struct sk_buff *message =
		about(probe, OT_NOTICE_SLOW, max_t(s64, ot_now() - letter->time, 0));
	char number[OT_KEY_NUMBER_SIZE];

	ot_message_u64(message, OT_ATTR_LATENCY, letter->latency);
	ot_message_u32(message, OT_ATTR_PID, letter->pid);
	ot_message_string(message, OT_ATTR_COMM, letter->comm);
	for (unsigned int i = 0; i < table->nr_columns; i++) {
		const struct ot_text *label = ot_key_label(probe, table, i, letter->key);
		const struct ot_column *column = &table->column[i];

		if (column->type == OT_COLUMN_TEXT)
			add_text_key(message, column->name,
				     ot_text_find(&probe->store.texts, letter->key[i]));
		else if (column->type == OT_COLUMN_NAMED && label)
			add_text_key(message, column->name, label);
		else
			add_key(message, column->name,
				ot_key_number(number, column, letter->key[i]));
		if (label && column->label_name[0])
			add_text_key(message, column->label_name, label);
	}
	ot_listeners_send(message, 1);
}

static void send_count(const struct ot_probe *probe, enum ot_notice_kind kind, u64 count)
{
	struct sk_buff *message = about(probe, kind, 0);

	ot_message_u64(message, OT_ATTR_COUNT, count);
	ot_listeners_send(message, kind == OT_NOTICE_DROPPED ? count : 1);
}

static void empty_outbox(struct ot_probe *probe, bool count_refusals)
{
	/* Pairs with ot_outbox_provide(). */
	struct ot_outbox *outbox = smp_load_acquire(&probe->outbox);
	struct ot_letter letter;
	u64 refused;

	if (!outbox)
		return;
	/* It ends, since no more are allowed meanwhile. */
	while (ot_outbox_take(outbox, &letter))
		send_letter(probe, &letter);
	ot_outbox_allow(outbox, OT_NOTICE_RATE / ROUNDS_PER_SECOND);
	refused = count_refusals ? ot_outbox_refused(outbox) : 0;
	if (refused) {
		atomic64_add(refused, &over_rate);
		send_count(probe, OT_NOTICE_DROPPED, refused);
	}
}

static void tell_if_full(struct ot_probe *probe)
{
	unsigned int cpu;
	u64 lost = 0;

	for_each_possible_cpu(cpu)
		lost += READ_ONCE(per_cpu_ptr(probe->cpu, cpu)->machine.lost[OT_LOSS_TABLE_FULL]);
	if (lost == probe->told.lost)
		return;
	send_count(probe, OT_NOTICE_FULL, lost - probe->told.lost);
	probe->told.lost = lost;
	probe->told.quiet_until = get_jiffies_64() + FULL_REPEAT_JIFFIES;
}

static void say_the_rest(struct ot_probe *probe)
{
	empty_outbox(probe, true);
	tell_if_full(probe);
}

void ot_notices_before_reset(struct ot_probe *probe)
{
	say_the_rest(probe);
	probe->told = (struct ot_told){ 0 };
}

void ot_notice_removed(struct ot_probe *probe)
{
	/* It is shut down, so it can no longer be started. */
	if (!probe->started)
		return;
	mutex_lock(&probe->data_lock);
	say_the_rest(probe);
	mutex_unlock(&probe->data_lock);
	ot_notice_deed(probe, OT_NOTICE_REMOVED);
}

static void schedule_round(void)
{
	queue_delayed_work(ot_workqueue, &round_work, HZ / ROUNDS_PER_SECOND);
}

static void make_round(struct work_struct *work)
{
	static unsigned int rounds;
	/* What takes a look at every CPU is done only once a second. */
	bool is_thorough = ++rounds % ROUNDS_PER_SECOND == 0;

	ot_listeners_catch_up();
	ot_for_each_probe(probe) {
		/* A reader or a reset can hold it for long; the other probes need us. */
		if (!mutex_trylock(&probe->data_lock))
			continue;
		empty_outbox(probe, is_thorough);
		if (is_thorough && get_jiffies_64() >= probe->told.quiet_until)
			tell_if_full(probe);
		mutex_unlock(&probe->data_lock);
	}
	if (ot_anyone_listens())
		schedule_round();
}

int ot_notices_init(void)
{
	INIT_DELAYED_WORK(&round_work, make_round);
	return ot_listeners_init(schedule_round);
}

/* Once nobody can subscribe only a round schedules the next, and cancelling copes with that. */
void ot_notices_exit(void)
{
	ot_listeners_exit();
	cancel_delayed_work_sync(&round_work);
}
