// SPDX-License-Identifier: GPL-2.0
/* The columns that come from a process's memory: first who it is, and then its Oracle session. */
#include <stdlib.h>

#include "oracle/owner.h"
#include "target/thread.h"
#include "threads/describe.h"
#include "util/alloc.h"

/* The threads of a process may share a peek. */
struct round {
	struct peek *peeks;
	size_t count;
	struct interest {
		struct known_thread *known;
		size_t peek;
	} *interests;
	size_t interest_count;
	struct index by_pid;
};

static void share_peek(struct round *round, struct known_thread *known, size_t peek)
{
	*array_push(round->interests, round->interest_count) = (struct interest){ known, peek };
}

static struct peek *add_peek(struct round *round, struct known_thread *known, enum peek_kind kind)
{
	struct peek *peek = array_push(round->peeks, round->count);

	peek->kind = kind;
	peek->thread = known->thread;
	peek->link = known->link;
	share_peek(round, known, round->count - 1);
	return peek;
}

typedef void peek_taker(struct describer *, struct known_thread *, const struct peek *);

/* A late thread is tried again next time. Until then nothing but its state makes it active. */
static void run_round(struct describer *describer, struct round *round, peek_taker *take)
{
	if (!round->peeks)
		return;
	peekers_run(describer->peekers, round->peeks, round->count);
	array_for_each(interest, round->interests, round->interest_count) {
		const struct peek *peek = &round->peeks[interest->peek];

		if (peek->is_done) {
			take(describer, interest->known, peek);
		} else {
			interest->known->is_settled = false;
			interest->known->program = PROGRAM_OTHER;
		}
	}
	array_for_each(peek, round->peeks, round->count) {
		describer->late_reads += !peek->is_done;
		free(peek->cmdline);
	}
	free(round->peeks);
	free(round->interests);
	index_free(&round->by_pid);
}

static void note_denial(struct describer *describer)
{
	describer->hidden |=
		describer->columns & (SESSION_THREAD_COLUMNS | COLUMN_BIT(THREAD_WAIT));
}

/* An Oracle process keeps its cmdline, so it is read again only after an exec. */
static void ask_link(struct round *round, struct known_thread *known)
{
	uint64_t landmark = thread_landmark((pid_t)known->thread.tid);

	if (known->has_link && landmark == known->link.landmark)
		return;
	known->has_link = false;
	known->link = (struct oracle_link){ .landmark = landmark };
	add_peek(round, known, PEEK_LINK);
}

static void ask_identity(const struct describer *describer, struct round *round,
			 struct known_thread *known)
{
	const struct ot_census_entry *thread = &known->thread;
	size_t cursor = 0, peek;

	/* The empty cmdline of an exited main thread must not be shared with the others. */
	if (thread_has_exited(thread))
		return;
	if (known->program == PROGRAM_ORACLE) {
		ask_link(round, known);
		return;
	}
	if (thread->is_kernel_thread ||
	    (!(describer->columns & COLUMN_BIT(THREAD_CMDLINE)) &&
	     (known->program == PROGRAM_OTHER || thread->state != OT_SLEEPING)))
		return;
	if (index_next(&round->by_pid, thread->pid, &cursor, &peek)) {
		share_peek(round, known, peek);
	} else {
		index_add(&round->by_pid, thread->pid, round->count);
		add_peek(round, known, PEEK_CMDLINE);
	}
}

static void take_identity(struct describer *describer, struct known_thread *known,
			  const struct peek *peek)
{
	char *sid __free = NULL, *name __free = NULL;
	const char *start;
	uint32_t length;

	describe_cell(describer, known, THREAD_CMDLINE, peek->cmdline);
	if (peek->kind != PEEK_LINK)
		return;
	start = ot_group_name(profiles.rules, profiles.rule_count, peek->cmdline ?: "", &length);
	sid = start ? xstrndup(start, length) : NULL;
	name = sid ? oracle_format_instance((pid_t)known->thread.pid, sid) : NULL;
	describe_cell(describer, known, THREAD_INSTANCE, name);
	known->has_link = sid;
	known->link = peek->link;
	if (sid && peek->is_denied)
		note_denial(describer);
}

static void ask_session(struct describer *describer, struct round *round,
			struct known_thread *known)
{
	const struct survey *survey;

	known->sample.wait_fingerprint = 0;
	if (known->program != PROGRAM_ORACLE || !known->has_link || !known->link.fsbase)
		return;
	survey = homes_survey(&describer->homes, known->link.binary, &known->thread);
	if (survey && survey->is_foreign)
		known->sample.cells[THREAD_INSTANCE] = 0;
	if (survey && survey->has_layout)
		add_peek(round, known, PEEK_SESSION)->layout = survey->layout;
}

/* It has woken since the census, so where it slept no longer applies. */
static void put_on_cpu(struct describer *describer, struct known_thread *known)
{
	uint32_t *cells = known->sample.cells;

	known->thread.state = OT_RUNNABLE;
	known->is_settled = false;
	cells[THREAD_SYSCALL] = cells[THREAD_FILE] = cells[THREAD_WCHAN] = cells[THREAD_KSTACK] = 0;
	describe_cell(describer, known, THREAD_EVENT, ON_CPU);
}

static void take_event(struct describer *describer, struct known_thread *known, unsigned int id)
{
	const struct survey *survey =
		homes_survey(&describer->homes, known->link.binary, &known->thread);
	char *number __free = NULL;

	if (!survey || id >= MAX_EVENTS || !survey->events[id].name[0]) {
		number = xasprintf("event %u", id);
		describe_cell(describer, known, THREAD_EVENT, number);
		return;
	}
	describe_cell(describer, known, THREAD_EVENT, survey->events[id].name);
	known->has_activity = true;
	known->sample.is_active =
		!survey->events[id].is_idle || known->thread.state == OT_UNINTERRUPTIBLE;
}

static void take_session(struct describer *describer, struct known_thread *known,
			 const struct peek *peek)
{
	const struct session *session = &peek->session;

	if (!peek->has_session)
		return;
	known->sample.cells[THREAD_SID] = session->sid;
	known->sample.cells[THREAD_SERIAL] = session->serial;
	known->sample.wait_fingerprint = peek->is_on_cpu ? 0 : session->wait_fingerprint;
	describe_cell(describer, known, THREAD_DB_USER, session->user);
	describe_cell(describer, known, THREAD_SQL, session->sql);
	if (peek->is_on_cpu)
		put_on_cpu(describer, known);
	else if (session->event)
		take_event(describer, known, session->event);
}

void describe_from_memory(struct describer *describer, struct known_thread *threads,
			  const uint32_t *positions, size_t count)
{
	struct round identities = { 0 }, sessions = { 0 };

	array_for_each(position, positions, count)
		ask_identity(describer, &identities, &threads[*position]);
	run_round(describer, &identities, take_identity);
	array_for_each(position, positions, count)
		ask_session(describer, &sessions, &threads[*position]);
	run_round(describer, &sessions, take_session);
}
