// SPDX-License-Identifier: GPL-2.0
/* Thread samples: their parsing, selection and grouping, and the sampler on this host. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/thread.h"
#include "threads/activity.h"
#include "threads/groups.h"
#include "threads/sampler.h"

#include "report_harness.h"

TEST(any_comm_survives_the_file_stat)
{
	static const char letters[] = ") (RS0\n\xff";

	for (int round = 0; round < 5000; round++) {
		struct ot_census_entry thread = { 0 };
		size_t state_index = random_below(strlen(THREAD_STATES));
		char comm[16] = "", *text __free = NULL;

		for (size_t at = random_below(sizeof(comm)); at--;)
			comm[at] = letters[random_below(strlen(letters))];
		text = xasprintf("7 (%s) %c 1 7 7 0 -1 %d 1 2 3 4 5 6 7 8 20 0 1 0 %d 99 0\n", comm,
				 THREAD_STATES[state_index], round % 2 ? 0x208040 : 0x400100,
				 round);
		assert_true(thread_parse_stat(text, &thread));
		assert_string_equal(thread.comm, comm);
		assert_int_equal(thread.state, state_index);
		assert_int_equal(thread.is_kernel_thread, round % 2);
		assert_int_equal(thread.started, round);
		text[random_below(strlen(text))] = '\0';
		thread_parse_stat(text, &thread);
	}
}

TEST(fsbase_is_found_from_outside)
{
	uint64_t fsbase;

	__asm__("mov %%fs:0, %0" : "=r"(fsbase));
	assert_int_equal(thread_fsbase(getpid(), thread_landmark(getpid())), fsbase);
}

TEST(columns_and_states_as_people_type_them)
{
	struct thread_selection selection = { 0 };
	struct column_list list = { 0 };

	assert_int_equal(column_list_parse(&list, " State, SQL_ID ,,state\r\n"), 0);
	assert_int_equal(list.count, 2);
	assert_int_equal(list.items[1], THREAD_SQL);
	assert_int_equal(column_list_parse(&list, "comm,nothing"), -1);
	assert_non_null(strstr(error_text(), "'nothing'"));

	assert_int_equal(selection_states(&selection), ACTIVE_THREADS);
	assert_int_equal(selection_add_states(&selection, "rd"), 0);
	assert_int_equal(selection.states, 1 << OT_RUNNABLE | 1 << OT_UNINTERRUPTIBLE);
	assert_int_equal(selection_add_states(&selection, " ALL , active"), 0);
	assert_int_equal(selection.states, ALL_THREAD_STATES | ACTIVE_THREADS);
	assert_int_equal(selection_add_states(&selection, ""), -1);
}

static struct thread_sample sample_of(struct text_pool *texts, const char *state, const char *comm,
				      uint32_t pid)
{
	struct thread_sample sample = { .is_active = *state != 'S' };

	sample.cells[THREAD_STATE] = text_pool_add(texts, state);
	sample.cells[THREAD_COMM] = text_pool_add(texts, comm);
	sample.cells[THREAD_PID] = pid;
	return sample;
}

TEST(a_selection_wants_one_value_of_each_column)
{
	struct text_pool texts __text_pool = { 0 };
	struct thread_sample writer = sample_of(&texts, "D", "ora_dbw0_x", 7);
	struct thread_sample sleeper = sample_of(&texts, "S", "ora_dbw1_x", 8);
	struct thread_selection selection = { 0 };

	assert_true(selection_accepts(&selection, &texts, &writer));
	assert_false(selection_accepts(&selection, &texts, &sleeper));
	selection_add_states(&selection, "all");
	selection_add_pattern(&selection, "DBW?");
	selection_add_value(&selection, THREAD_COMM, "ora_dbw*_x");
	selection_add_value(&selection, THREAD_SQL, NULL);
	selection_add_value(&selection, THREAD_PID, "8");
	assert_false(selection_accepts(&selection, &texts, &writer));
	assert_true(selection_accepts(&selection, &texts, &sleeper));
	assert_int_equal(selection_add_match(&selection, " PID = [67] "), 0);
	assert_true(selection_accepts(&selection, &texts, &writer));
	selection_drop_last(&selection);
	assert_false(selection_accepts(&selection, &texts, &writer));
	selection_free(&selection);
}

TEST(groups_add_up_as_a_plain_table_does)
{
	static const char *const states[] = { "R", "D" }, *const names[] = { "a", "b*", "*c*d" };
	struct text_pool texts __text_pool = { 0 };
	struct thread_groups groups __thread_groups = { .texts = &texts };
	uint64_t truth[2][3] = { 0 };

	column_list_parse(&groups.by, "comm,state");
	for (int round = 0; round < 10000; round++) {
		int which = (int)random_below(2), name = (int)random_below(3);
		char *comm __free = name == 0 ? xstrdup("a") :
				    name == 1 ? xasprintf("b%d", round) :
						xasprintf("%dc%dd", round, round % 7);
		struct thread_sample sample = sample_of(&texts, states[which], comm, round);
		uint64_t weight = random_below(1000);

		groups_add(&groups, &sample, weight);
		truth[which][name] += weight;
		if (!random_below(100))
			groups_rank(&groups);
	}
	groups_rank(&groups);
	assert_int_equal(groups.count, 6);
	for (size_t rank = 0; rank < groups.count; rank++) {
		const struct thread_group *row = groups_row(&groups, rank);
		struct shown room;
		size_t name = 0;

		while (strcmp(groups_cell(&groups, row, 0, &room), names[name]) != 0)
			name++;
		assert_int_equal(row->weight_ns,
				 truth[*groups_cell(&groups, row, 1, &room) == 'D'][name]);
		assert_true(!rank || row->weight_ns <= groups_row(&groups, rank - 1)->weight_ns);
	}
}

TEST(which_sleeping_postgres_processes_wait)
{
	static const struct {
		const char *title;
		int16_t syscall;
		const char *wait;
	} cases[] = {
		{ "postgres: u db [local] UPDATE waiting", SYS_epoll_wait, "PostgreSQL lock" },
		{ "postgres: u db [local] COMMIT waiting for 0/3000A28", 0, "PostgreSQL standby" },
		{ "postgres: u db [local] SELECT", SYS_futex, "PostgreSQL LWLock" },
		{ "postgres: u waiting [local] idle in transaction", SYS_epoll_wait, NULL },
		{ "postgres: startup waiting for 000000010000000000000003", 0, NULL },
		{ "postgres_exporter", SYS_futex, NULL },
	};

	array_for_each(each, cases, ARRAY_SIZE(cases)) {
		struct ot_census_entry thread = { .syscall = each->syscall };

		assert_string_equal(activity_postgres_wait(&thread, each->title) ?: "none",
				    each->wait ?: "none");
	}
}

/* Gives the one thread's comm, or "". */
static const char *take_comm(struct sampler *sampler, struct text_pool *texts)
{
	struct thread_snapshot snapshot;

	text_pool_free(texts);
	for (int filler = (int)random_below(4); filler; filler--)
		text_pool_add(texts, show_integer(filler).text);
	assert_int_equal(sampler_take(sampler, texts, &snapshot), 0);
	assert_true(snapshot.count <= 1 && snapshot.threads_seen >= snapshot.count);
	return snapshot.count ? text_pool_get(texts, snapshot.samples->cells[THREAD_COMM]) : "";
}

TEST(the_sampler_follows_a_process_from_birth_to_death)
{
	char *name __free = xasprintf("n)%d", getpid());
	struct thread_selection selection = { .states = 1 << OT_SLEEPING };
	struct text_pool texts __text_pool = { 0 };
	struct sampler *sampler __sampler = NULL;
	int tries = 0;
	pid_t child;

	selection_add_value(&selection, THREAD_COMM, name);
	sampler = sampler_open(&(struct sampler_options){ SAMPLER_PROC, ALL_THREAD_COLUMNS,
							  &selection, .period_ns = NS_PER_MS });
	assert_string_equal(take_comm(sampler, &texts), "");
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, name);
		pause();
	}
	while (!*take_comm(sampler, &texts) && ++tries < 1000)
		usleep(10000);
	for (int again = 0; again < 5; again++)
		assert_string_equal(take_comm(sampler, &texts), name);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	assert_string_equal(take_comm(sampler, &texts), "");
	selection_free(&selection);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_comm_survives_the_file_stat),
		cmocka_unit_test(fsbase_is_found_from_outside),
		cmocka_unit_test(columns_and_states_as_people_type_them),
		cmocka_unit_test(a_selection_wants_one_value_of_each_column),
		cmocka_unit_test(groups_add_up_as_a_plain_table_does),
		cmocka_unit_test(which_sleeping_postgres_processes_wait),
		cmocka_unit_test(the_sampler_follows_a_process_from_birth_to_death),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
