// SPDX-License-Identifier: GPL-2.0
/* The store's files: their names, limits and modes, and what faults leave of them. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "store_fixture.h"

#define TICKS "SELECT count(*) FROM ticks"

static void record_seconds(struct store *store, int64_t from_ms, int seconds)
{
	for (int second = 0; second < seconds; second++) {
		add_tick(store, from_ms + second * 1000LL, 2, 0);
		assert_ok(store_commit(store, from_ms + second * 1000LL));
	}
}

TEST(names_give_back_their_time)
{
	static const char *const strangers[] = { "notes.db", "db1-20300231T090000Z.db",
						 "db1-2030131T090000Z.db", "db1-20300131T090000Z",
						 "db1-20300131T090000Z-copy.db" };
	int64_t began_ms;

	for (int i = 0; i < 200; i++) {
		int64_t time_ms = (int64_t)random_below(4102444800) * 1000;
		char *name __free =
			store_name(i % 2 ? "../a b" : "db-1.example", time_ms, i, ".db");

		assert_string_equal(store_name_parse(name, &began_ms), ".db");
		assert_int_equal(began_ms, time_ms);
		assert_true(*name != '.' && !strpbrk(name, "/ "));
	}
	array_for_each(name, strangers, ARRAY_SIZE(strangers))
		assert_null(store_name_parse(*name, &began_ms));
}

TEST(a_file_ends_with_its_hour_and_when_the_clock_goes_back)
{
	struct store *store = open_store((struct store_options){ 0 });

	record_seconds(store, NINE_O_CLOCK - 2000, 5);
	record_seconds(store, NINE_O_CLOCK, 4);
	assert_ok(store_close(&store));
	assert_string_equal(list_folder(NULL), "db1-20300131T085958Z.db db1-20300131T090000Z-2.db "
					       "db1-20300131T090000Z.db ");
	assert_query(TICKS, "2\n4\n3\n");
}

TEST(only_the_stores_own_old_files_are_deleted)
{
	struct store *store = open_store((struct store_options){ .keep_ms = 6 * MS_PER_HOUR });

	shell("cd '%s' && touch notes.db db1-20200101T000000Z.db.gz", folder);
	for (int hour = 0; hour < 9; hour++)
		record_seconds(store, NINE_O_CLOCK + hour * MS_PER_HOUR + 5000, 1);
	assert_ok(store_close(&store));
	assert_string_equal(list_folder(NULL),
			    "db1-20200101T000000Z.db.gz db1-20300131T110005Z.db "
			    "db1-20300131T120005Z.db db1-20300131T130005Z.db "
			    "db1-20300131T140005Z.db db1-20300131T150005Z.db "
			    "db1-20300131T160005Z.db db1-20300131T170005Z.db notes.db ");
}

TEST(the_size_limit_holds_at_every_commit_and_keeps_the_newest)
{
	struct store *store =
		open_store((struct store_options){ .max_bytes = STORE_LEAST_SIZE, .csv = true });
	uint64_t most = 0;

	for (int second = 0; second < 450; second++) {
		uint64_t bytes = 0;

		add_tick(store, NINE_O_CLOCK + second * 20000LL, 150, second * 150);
		assert_ok(store_commit(store, NINE_O_CLOCK + second * 1000LL));
		list_folder(&bytes);
		most = bytes > most ? bytes : most;
	}
	assert_ok(store_close(&store));
	assert_in_range(most, STORE_LEAST_SIZE / 2, STORE_LEAST_SIZE);
	assert_null(strstr(list_folder(NULL), "T090000Z"));
	assert_contains(query("SELECT max(time_ms) - 1896080400000 FROM ticks"), "8980000\n");
}

TEST(a_floor_out_of_reach_pauses_and_deletes_nothing)
{
	struct store *store = open_store((struct store_options){ 0 });

	record_seconds(store, NINE_O_CLOCK, 3);
	assert_ok(store_close(&store));
	store = open_store((struct store_options){ .min_free_bytes = 1ULL << 60 });
	add_tick(store, NINE_O_CLOCK + 9000, 1, 0);
	assert_int_equal(store_commit(store, NINE_O_CLOCK + 9000), -1);
	assert_contains(error_text(), "--min-free");
	assert_int_equal(store_close(&store), -1);
	assert_query(TICKS, "3\n");
}

TEST(failed_writes_leave_a_gap_and_sound_files)
{
	struct store *store = open_store((struct store_options){ 0 });
	struct rlimit usual;
	int failures = 0;

	record_seconds(store, NINE_O_CLOCK, 5);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10000, usual.rlim_max });
	for (int second = 5; second < 10; second++) {
		add_tick(store, NINE_O_CLOCK + second * 1000LL, 2, second);
		failures -= store_commit(store, NINE_O_CLOCK);
	}
	setrlimit(RLIMIT_FSIZE, &usual);
	assert_int_equal(failures, 5);
	assert_contains(error_text(), "cannot write");
	record_seconds(store, NINE_O_CLOCK + 60000, 2);
	assert_ok(store_close(&store));
	assert_string_equal(list_folder(NULL), "db1-20300131T090000Z.db db1-20300131T090100Z.db ");
	assert_query("SELECT count(*) FROM samples", "10\n4\n");
	assert_query("PRAGMA integrity_check", "ok\nok\n");
}

TEST(a_folder_that_is_removed_comes_back)
{
	struct store *store = open_store((struct store_options){ 0 });

	record_seconds(store, NINE_O_CLOCK, 2);
	shell("rm -r '%s'", folder);
	record_seconds(store, NINE_O_CLOCK + 2000, 4);
	assert_ok(store_close(&store));
	assert_query(TICKS, "3\n");
}

/* Sends the number of each tick once it is committed. Hours pass quickly, so files come and go. */
static void record_until_killed(int64_t from_ms, int progress)
{
	struct store *store = open_store((struct store_options){ 0 });

	for (int tick = 1;; tick++) {
		add_tick(store, from_ms + tick * 600000LL, 20, tick);
		if (store_commit(store, from_ms) || write(progress, &tick, sizeof(tick)) < 0)
			_exit(1);
	}
}

static long sum_of(const char *numbers)
{
	long sum = 0;

	for (char *at = (char *)numbers; *at; at++)
		sum += strtol(at, &at, 10);
	return sum;
}

TEST(a_kill_at_any_moment_keeps_every_commit)
{
	for (int round = 0; round < 20; round++) {
		int progress[2], committed = 0, status;
		pid_t child;

		assert_int_equal(pipe(progress), 0);
		child = fork();
		if (!child)
			record_until_killed(NINE_O_CLOCK, progress[1]);
		close(progress[1]);
		assert_int_equal(read(progress[0], &committed, sizeof(committed)), sizeof(int));
		usleep(random_below(15000));
		kill(child, SIGKILL);
		waitpid(child, &status, 0);
		assert_true(WIFSIGNALED(status));
		while (read(progress[0], &committed, sizeof(committed)) > 0)
			;
		close(progress[0]);
		assert_in_range(sum_of(query("SELECT count(sql) FROM samples")), 20 * committed,
				20 * committed + 20);
		assert_int_equal(
			sum_of(query("SELECT integrity_check != 'ok' FROM pragma_integrity_check")),
			0);
		shell("rm -r '%s'", folder);
	}
}

TEST(copies_of_a_live_file_are_read_and_left_as_they_are)
{
	struct store *store = open_store((struct store_options){ 0 });
	char *bare __free = xasprintf("%s/bare/*.db", scratch);
	char *with_wal __free = xasprintf("%s/wal/*.db", scratch);

	record_seconds(store, NINE_O_CLOCK, 70);
	shell("cd %s && mkdir bare wal && cp a*/*.db bare && cp a*/*.db a*/*-wal wal", scratch);
	assert_query(TICKS, "70\n");
	assert_string_equal(query_files(with_wal, TICKS), "70\n");
	assert_in_range(sum_of(query_files(bare, TICKS)), 70 - 60, 69);
	shell("cd %s && test $(ls bare wal | grep -c db1) = 3 && cmp a*/*-wal wal/*-wal", scratch);
	assert_ok(store_close(&store));
}

TEST(a_reader_does_not_hold_up_the_writer)
{
	struct store *store = open_store((struct store_options){ 0 });
	char *path __free = xasprintf("%s/db1-20300131T085958Z.db", folder);
	sqlite3 *reader;

	record_seconds(store, NINE_O_CLOCK - 2000, 1);
	reader = store_file_read(path);
	assert_ok(!reader);
	record_seconds(store, NINE_O_CLOCK - 1000, 3);
	sqlite3_close(reader);
	record_seconds(store, NINE_O_CLOCK + 60000, 1);
	assert_ok(store_close(&store));
	assert_query(TICKS, "2\n3\n");
	assert_null(strstr(list_folder(NULL), "-wal"));
}

static void assert_unreadable(const char *sql, const char *words)
{
	char *path __free = xasprintf("%s/other.db", scratch);
	sqlite3 *db;

	sqlite3_open(path, &db);
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
	assert_null(store_file_read(path));
	assert_contains(error_text(), words);
}

TEST(other_files_and_later_versions_are_refused)
{
	assert_unreadable("", "no SQLite file");
	assert_unreadable("CREATE TABLE t (c)", "oractl record did not write it");
	assert_unreadable("PRAGMA application_id = 0x6f727472; PRAGMA user_version = 2",
			  "version 2, and this oractl reads up to version 1");
	assert_null(store_file_read(scratch));
}

TEST(files_are_for_owner_and_group_whatever_the_umask)
{
	static const mode_t masks[] = { 0, 077 };

	array_for_each(mask, masks, ARRAY_SIZE(masks)) {
		mode_t usual = umask(*mask);
		struct store *store = open_store((struct store_options){ .csv = true });

		record_seconds(store, NINE_O_CLOCK, 1);
		umask(usual);
		shell("cd '%s' && test \"$(stat -c %%a . * | xargs)\" = '2750 640 640 640 640'",
		      folder);
		assert_ok(store_close(&store));
		shell("rm -r '%s'", folder);
	}
}

TEST(a_folder_has_one_recorder_and_no_other_writer)
{
	struct store *store = open_store((struct store_options){ 0 });
	const struct store_options options = { .folder = folder };

	assert_null(store_open(&options));
	assert_contains(error_text(), "another oractl is recording");
	assert_ok(store_close(&store));
	chmod(folder, 0777);
	assert_null(store_open(&options));
	assert_contains(error_text(),
			geteuid() ? "other users can write" : "another user can change");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_give_back_their_time),
		STORE_TEST(a_file_ends_with_its_hour_and_when_the_clock_goes_back),
		STORE_TEST(only_the_stores_own_old_files_are_deleted),
		STORE_TEST(the_size_limit_holds_at_every_commit_and_keeps_the_newest),
		STORE_TEST(a_floor_out_of_reach_pauses_and_deletes_nothing),
		STORE_TEST(failed_writes_leave_a_gap_and_sound_files),
		STORE_TEST(a_folder_that_is_removed_comes_back),
		STORE_TEST(a_kill_at_any_moment_keeps_every_commit),
		STORE_TEST(copies_of_a_live_file_are_read_and_left_as_they_are),
		STORE_TEST(a_reader_does_not_hold_up_the_writer),
		STORE_TEST(other_files_and_later_versions_are_refused),
		STORE_TEST(files_are_for_owner_and_group_whatever_the_umask),
		STORE_TEST(a_folder_has_one_recorder_and_no_other_writer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
