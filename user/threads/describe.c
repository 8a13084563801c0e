// SPDX-License-Identifier: GPL-2.0
#include "threads/describe.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "target/kernel.h"
#include "target/thread.h"
#include "threads/scan.h"
#include "util/alloc.h"
#include "util/file.h"

#define WAIT_BIT COLUMN_BIT(THREAD_WAIT)
#define WCHAN_COLUMNS (COLUMN_BIT(THREAD_WCHAN) | WAIT_BIT)
#define SYSCALL_COLUMNS (COLUMN_BIT(THREAD_SYSCALL) | COLUMN_BIT(THREAD_FILE))
#define BUSY_STATES (1U << OT_RUNNABLE | 1U << OT_UNINTERRUPTIBLE)

/* The name of a wait of which no more is known, by state. */
static const char *const state_waits[sizeof(THREAD_STATES) - 1] = {
	ON_CPU, "sleep", "disk sleep", "stopped", "stopped", "exiting", "zombie", "parked", "idle",
};

static bool wants(const struct describer *describer, uint32_t columns)
{
	return describer->columns & columns;
}

static void note_if_denied(struct describer *describer, uint32_t columns)
{
	if (errno == EPERM || errno == EACCES)
		describer->hidden |= columns & describer->columns;
}

static uint32_t user_name(struct describer *describer, uid_t uid)
{
	const struct passwd *entry;
	size_t cursor = 0, id;

	if (index_next(&describer->users, uid, &cursor, &id))
		return id;
	entry = getpwuid(uid);
	id = text_pool_add(&describer->texts, entry ? entry->pw_name : show_integer(uid).text);
	index_add(&describer->users, uid, id);
	return id;
}

static void read_syscall(struct describer *describer, struct ot_census_entry *thread)
{
	if (thread->syscall != SYSCALL_NOT_READ)
		return;
	thread->syscall = OT_NO_SYSCALL;
	if (!thread->is_kernel_thread && thread->state != OT_RUNNABLE &&
	    !thread_read_syscall(thread))
		note_if_denied(describer, SYSCALL_COLUMNS);
}

static char *read_stack(struct describer *describer, const struct ot_census_entry *thread)
{
	char *stack = thread_kernel_stack(thread);

	if (!stack)
		note_if_denied(describer, COLUMN_BIT(THREAD_KSTACK));
	return stack;
}

/*
 * Before __get_wchan() used the unwinder, the kernel followed frame pointers for wchan. That gives
 * a wrong function in a kernel without them, and only those have ORC's unwind_module_init().
 */
static bool is_wchan_reliable(void)
{
	static int is_reliable = -1;

	if (is_reliable < 0)
		is_reliable = file_has("/proc/kallsyms", " __get_wchan\n") ||
			      !file_has("/proc/kallsyms", " unwind_module_init\n");
	return is_reliable;
}

/* Some kernels give a stack but no wchan. One that is withheld reads the same as none. */
static char *read_wchan(struct describer *describer, const struct ot_census_entry *thread)
{
	char *wchan = is_wchan_reliable() ? thread_wchan(thread) : NULL, *stack __free = NULL;
	const char *innermost;

	if (wchan)
		return wchan;
	stack = read_stack(describer, thread);
	if (stack) {
		innermost = strrchr(stack, ';');
		return xstrdup(innermost ? innermost + 1 : stack);
	}
	if (thread->uid != geteuid() || !is_wchan_reliable())
		note_if_denied(describer, COLUMN_BIT(THREAD_WCHAN));
	return NULL;
}

static bool is_still_in_state(const struct ot_census_entry *thread)
{
	struct ot_census_entry now = *thread;

	return thread_read_stat(&now) && now.state == thread->state;
}

/* Where the thread sleeps. If it has moved on since the census, it gets no place. */
static void describe_place(struct describer *describer, struct known_thread *known)
{
	char *wchan __free = NULL, *stack __free = NULL, *file __free = NULL;
	struct ot_census_entry *thread = &known->thread;

	known->has_place = true;
	if (thread->state == OT_RUNNABLE)
		return;
	if (wants(describer, SYSCALL_COLUMNS | WAIT_BIT))
		read_syscall(describer, thread);
	if (thread->syscall >= 0)
		describe_cell(describer, known, THREAD_SYSCALL,
			      syscall_name(thread->syscall) ?: show_integer(thread->syscall).text);
	if (wants(describer, COLUMN_BIT(THREAD_FILE)) && !(file = thread_file(thread)))
		note_if_denied(describer, COLUMN_BIT(THREAD_FILE));
	describe_cell(describer, known, THREAD_FILE, file);
	if (wants(describer, WCHAN_COLUMNS))
		wchan = read_wchan(describer, thread);
	if (wants(describer, COLUMN_BIT(THREAD_KSTACK)))
		stack = read_stack(describer, thread);
	if ((wchan || stack) && is_still_in_state(thread)) {
		describe_cell(describer, known, THREAD_WCHAN, wchan);
		describe_cell(describer, known, THREAD_KSTACK, stack);
	}
	/* A thread that has only just gone to sleep may have no wchan yet. */
	if (wants(describer, WCHAN_COLUMNS) && !known->sample.cells[THREAD_WCHAN])
		known->is_settled &= known->is_second_look;
}

static void describe_name(struct describer *describer, struct known_thread *known)
{
	const struct ot_census_entry *thread = &known->thread;
	char *name __free = NULL;

	if (thread->is_kernel_thread && wants(describer, COLUMN_BIT(THREAD_COMM)))
		name = thread_long_name(thread);
	describe_cell(describer, known, THREAD_COMM, name ?: thread->comm);
}

static bool may_be_selected(const struct describer *describer, const struct known_thread *known)
{
	const struct thread_selection *selection = describer->selection;

	return selection_accepts_value(selection, THREAD_PID,
				       show_integer(known->thread.pid).text) &&
	       selection_accepts_value(selection, THREAD_USER,
				       described_cell(describer, known, THREAD_USER));
}

/* What identifies a process stays until it is read again, which may be too late for this sample. */
static void renew(struct known_thread *known, const struct ot_census_entry *seen)
{
	bool is_same =
		seen->started == known->seen.started && !strcmp(seen->comm, known->seen.comm);
	struct known_thread renewed = {
		.seen = *seen,
		.thread = *seen,
		.take = known->take,
		.is_settled = seen->state != OT_RUNNABLE,
		.is_second_look = !memcmp(seen, &known->seen, sizeof(*seen)),
		.sample.cells = { [THREAD_PID] = seen->pid, [THREAD_TID] = seen->tid },
	};

	if (is_same) {
		renewed.sample.cells[THREAD_CMDLINE] = known->sample.cells[THREAD_CMDLINE];
		renewed.sample.cells[THREAD_INSTANCE] = known->sample.cells[THREAD_INSTANCE];
		renewed.has_link = known->has_link;
		renewed.link = known->link;
	}
	*known = renewed;
}

bool describe_begin(struct describer *describer, struct known_thread *known,
		    const struct ot_census_entry *seen)
{
	renew(known, seen);
	known->sample.cells[THREAD_USER] = user_name(describer, seen->uid);
	if (!may_be_selected(describer, known))
		return false;
	if (!seen->is_kernel_thread)
		known->program = activity_program(&describer->filter, seen->comm);
	describe_name(describer, known);
	/* A database's sleeping threads are mostly idle, so their place can wait. */
	if (describer->filter.states >> seen->state & 1)
		describe_place(describer, known);
	return true;
}

/* For the threads whose activity no session record has told. */
static void judge(struct describer *describer, struct known_thread *known)
{
	const char *cmdline = described_cell(describer, known, THREAD_CMDLINE), *wait;
	struct ot_census_entry *thread = &known->thread;

	known->sample.is_active = BUSY_STATES >> thread->state & 1;
	if (thread->state != OT_SLEEPING || known->program == PROGRAM_OTHER || !cmdline)
		return;
	read_syscall(describer, thread);
	if (known->program == PROGRAM_ORACLE) {
		known->sample.is_active = known->sample.cells[THREAD_INSTANCE] &&
					  activity_oracle_is_waiting(thread, cmdline);
		return;
	}
	wait = activity_postgres_wait(thread, cmdline);
	describe_cell(describer, known, THREAD_WAIT, wait);
	known->sample.is_active = wait;
}

static void conclude(struct describer *describer, struct known_thread *known)
{
	uint32_t *cells = known->sample.cells;
	unsigned int state = known->thread.state;

	if (!known->has_activity)
		judge(describer, known);
	if (!known->has_place && known->sample.is_active)
		describe_place(describer, known);
	describe_cell(describer, known, THREAD_STATE, (char[]){ THREAD_STATES[state], '\0' });
	cells[THREAD_WAIT] = cells[THREAD_WAIT]		 ?:
				     cells[THREAD_EVENT] ?:
				     cells[THREAD_WCHAN] ?:
							   cells[THREAD_SYSCALL];
	if (!cells[THREAD_WAIT])
		describe_cell(describer, known, THREAD_WAIT, state_waits[state]);
	known->is_selected =
		selection_accepts(describer->selection, &describer->texts, &known->sample);
}

void describe_finish(struct describer *describer, struct known_thread *threads,
		     const uint32_t *positions, size_t count)
{
	describe_from_memory(describer, threads, positions, count);
	array_for_each(position, positions, count)
		conclude(describer, &threads[*position]);
}

/* So that a user is told at once, and not only when such a thread happens to be active. */
static void try_other_users_thread(struct describer *describer)
{
	struct known_thread init = { .thread = { 1, 1, .syscall = SYSCALL_NOT_READ,
						 .state = OT_SLEEPING } };
	uint32_t narrowing = COLUMN_BIT(THREAD_PID) | COLUMN_BIT(THREAD_USER);

	if (geteuid() && !(selection_columns(describer->selection) & narrowing))
		describe_place(describer, &init);
}

void describer_start(struct describer *describer)
{
	uint32_t states = selection_states(describer->selection);

	describer->columns |= selection_columns(describer->selection);
	describer->filter.states =
		(states & ALL_THREAD_STATES) | (states & ACTIVE_THREADS ? BUSY_STATES : 0);
	activity_extend_filter(&describer->filter);
	describer->peekers = peekers_open();
	try_other_users_thread(describer);
}

void describer_forget_texts(struct describer *describer)
{
	text_pool_free(&describer->texts);
	index_free(&describer->users);
}

void describer_free(struct describer *describer)
{
	describer_forget_texts(describer);
	peekers_close(describer->peekers);
	homes_free(&describer->homes);
}
