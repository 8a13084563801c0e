// SPDX-License-Identifier: GPL-2.0
/* The fixed SGA, the session record, and the log of calls from which the truth is drawn. */
#include <ctype.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "oracle.h"

#define KSLEDT_SIZE (KSLEDT + 8)
#define FIXED(address) (sga->fixed + ((address) - SGA_ADDRESS))
#define ABSOLUTE_SYMBOL(name, address) __asm__(".globl " name "\n.set " name ", %c0" ::"i"(address))

#ifdef VERSION_11_2
void *ksupga_[32];
#else
__thread void *ksupga_[KSUPGA_BELOW_FS / 8] __attribute__((aligned(8)));
#endif

#define AS_NAME(id, name, in_19c, in_23ai) [EVENT_##id] = (name),
static const char *const known_events[EVENT_COUNT] = { "null event", EVENTS(AS_NAME) };

/* ADDR stands for the columns that Oracle computes, and lists at 0. */
#define COLUMN(name) { #name, name }
static const struct column columns[] = {
	{ "ADDR", 0 },
	COLUMN(KSUSENUM),
	COLUMN(KSUSESER),
	COLUMN(CON_ID),
	COLUMN(KSUUDLNA),
	COLUMN(KSUUDNAM),
	COLUMN(KSUSESQL),
	COLUMN(KSUSESQH),
	COLUMN(KSUSEOBJ),
	COLUMN(KSUSEOPC),
	COLUMN(KSUSETIM),
	COLUMN(KSUSEP1),
	{ "KSUSEP2", KSUSEP1 + 8 },
	{ "KSUSEP3", KSUSEP1 + 16 },
};

void create_fixed_sga(void)
{
	ABSOLUTE_SYMBOL("ksledt_", KSLEDT);
	ABSOLUTE_SYMBOL("ksledt_size", KSLEDT_SIZE);
	ABSOLUTE_SYMBOL("kspssidst_", KSPSSIDST);
	ABSOLUTE_SYMBOL("ksqgdn_", KSQGDN);

	for (int event = 0; event < EVENT_COUNT; event++) {
		const char *known = known_events[event];
		char *name = sga->event_names[event];

		if (known)
			strcpy(name, known);
		else if (event == EVENT_COUNT - 1)
			strcpy(name, "the last event, with a name as long as the longest: 58 */*");
		else
			sprintf(name, "filler event %d", event);
		sga->events[event].name = known ?: name;
	}
	*(struct event_slot **)FIXED(KSLEDT) = sga->events;
	*(u32 *)FIXED(KSLEDT_SIZE) = sga->event_count = EVENT_COUNT;
	strcpy(FIXED(KSPSSIDST), sga->settings.sid);
	for (int i = 0; i < 8; i++)
		FIXED(KSQGDN)[i] = (char)toupper(sga->settings.sid[i]);
	memcpy(sga->columns, columns, sizeof(columns));
	strcpy(sga->version, VERSION);
}

static void set_comm(struct process *process, u32 slot)
{
	const char *sid = sga->settings.sid;
	char comm[64];

	if (!strcmp(VERSION, "11.2"))
		strcpy(comm, "oracle");
	else if (slot >= FIRST_SERVER)
		sprintf(comm, "oracle_%d_%s", process->tid, sid);
	else
		sprintf(comm, "%s_%s_%s", sid[0] == '+' ? "asm" : "ora", process->name, sid);
	for (int i = 0; i < 15 && comm[i]; i++)
		process->comm[i] = (char)tolower(comm[i]);
	prctl(PR_SET_NAME, process->comm);
}

void log_on(u32 slot)
{
	static const char *const users[] = { "SCOTT", "APP_OWNER", "C##REPORTS" };
	struct process *process = &sga->processes[slot];
	u32 user = (slot - FIRST_SERVER) % ARRAY_SIZE(users);

	self = (struct thread){ .process = process,
				.job = &process->job,
				.session = sga->sessions[slot] };
	process->pid = getpid();
	process->tid = (pid_t)syscall(SYS_gettid);
	set_comm(process, slot);

	/* A tracer cannot fault pages in, and finds these mapped in a real process. */
	memset(self.session, 0, SESSION_SIZE);
	(void)*(volatile char *)FIXED(KSLEDT);
	(void)*(volatile char *)FIXED(KSPSSIDST);

	strcpy(process->user, slot < FIRST_SERVER ? "SYS" : users[user]);
	strcpy(self.session + KSUUDNAM, process->user);
	strcpy(self.session + KSUUDLNA, process->user);
	SESSION(u16, KSUSENUM) = FIRST_SID + slot;
	SESSION(u16, KSUSESER) = process->serial = 4001 + 7 * slot;
	SESSION(u16, CON_ID) = process->container = slot < FIRST_SERVER ? 0 : 3 + user % 2;
	ksupga_[0] = process;
	publish_session(true);
	set_and_wake(&process->state, IDLE);
}

void publish_session(bool visible)
{
	ksupga_[KSUPGA_SESSION / 8] = visible ? self.session : NULL;
}

const struct cursor *use_statement(u32 statement)
{
	const struct cursor *cursor = &sga->cursors[statement % STATEMENTS];

	self.session[KSUUDOCT] = 3; /* SELECT */
	SESSION(const void *, KSUSESQL) = cursor;
	SESSION(u32, KSUSESQH - 4) = cursor->hash_high;
	SESSION(u32, KSUSESQH) = cursor->hash;
	return cursor;
}

void append_record(enum call call, u32 count, struct record record)
{
	u64 index = sga->record_count++;
	u32 slot = self.process - sga->processes;

	if (index >= MAX_RECORDS)
		return; /* the launcher sees the count, and refuses to give a truth */
	record.time_ns = now_ns();
	record.call = call;
	record.field[F_TID] = self.process->tid;
	record.field[F_SID] = FIRST_SID + slot;
	record.field[F_USER] = slot;
	record.field[F_SQL_HASH] = SESSION(u32, KSUSESQH);
	sga->records[index] = record;
	sga->records[index].count = count;
}
