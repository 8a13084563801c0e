// SPDX-License-Identifier: GPL-2.0
/* Which files retention deletes, with foreign files in the directory and with a wrong clock. */
#include "store_fixture.h"

#define HOUR ((int64_t)MS_PER_HOUR)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)
#define SIMULATE_REBOOT "UPDATE recording SET boot_id = 'earlier'"
#define DOWNGRADE_TO_FIRST_RELEASE "DROP TABLE origin; DROP TABLE interpolations"

/* One run of a recorder with --keep 14d and --csv. @time_ms counts from NINE_O_CLOCK. */
static void run_recorder(const char *host, int64_t time_ms, int64_t uptime_ms)
{
	struct store *store = store_open(&(struct store_options){
		.folder = folder, .host = host, .keep_ms = 14 * DAY, .csv = true });

	assert_ok(!store);
	store_set_boot_time(store, NINE_O_CLOCK + time_ms - uptime_ms);
	add_tick(store, NINE_O_CLOCK + time_ms, 1, 0);
	assert_ok(store_commit(store, NINE_O_CLOCK + time_ms));
	assert_ok(store_close(&store));
}

static void update_recordings(const char *sql)
{
	char *pattern __free = xasprintf("%s/*.db", folder);
	glob_t paths;

	assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
	array_for_each(path, paths.gl_pathv, paths.gl_pathc) {
		sqlite3 *db = store_file_write(*path);

		assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
		sqlite3_close(db);
	}
	globfree(&paths);
}

/* Whether db1 has the recording and the CSV file of that time. It must have both or neither. */
static bool has_files(int64_t time_ms)
{
	char *name __free = store_name("db1", NINE_O_CLOCK + time_ms, 1, ".db ");
	char *csv_name __free =
		store_name("db1", store_hour_of(NINE_O_CLOCK + time_ms), 1, ".samples.csv ");
	bool has_recording = strstr(list_folder(NULL), name);

	assert_int_equal(has_recording, !!strstr(list_folder(NULL), csv_name));
	return has_recording;
}

TEST(foreign_files_and_renamed_copies_are_kept)
{
	static const char *const kept_names[] = {
		"node2-20300131T090000Z.db ",
		"node2-20300131T090000Z.samples.csv ",
		"KEEP-db1-20300131T090000Z.db ",
		"db1-20300131T090000Z-2.db ",
		"db1-20300101T090000Z.db ",
		"db1-20300102T090000Z.db ",
		"db1-20300101T090000Z.samples.csv ",
		"db1-20300131T090000Z.stacks.csv ",
		"analysis-20300131T090000Z.samples.csv ",
	};

	run_recorder("node2", 0, HOUR);
	run_recorder("db1", 0, HOUR);
	shell("cd '%s' && s=20300131T090000Z && for name in KEEP-db1-$s db1-$s-2 db1-20300101T090000Z;"
	      "do cp db1-$s.db $name.db; done && for name in analysis-$s db1-20300101T090000Z;"
	      "do cp db1-$s.samples.csv $name.samples.csv; done &&"
	      "echo x | tee db1-$s.stacks.csv >db1-20300102T090000Z.db",
	      folder);
	run_recorder("db1", 40 * DAY, 40 * DAY + HOUR);
	array_for_each(name, kept_names, ARRAY_SIZE(kept_names))
		assert_contains(list_folder(NULL), *name);
	shell("cd '%s' && rm KEEP*", folder);
	assert_false(has_files(0));
}

TEST(a_wrong_clock_deletes_nothing_and_its_files_expire_on_time)
{
	static const int64_t errors_ms[] = { YEAR, 20 * DAY, -YEAR };

	array_for_each(error_ms, errors_ms, ARRAY_SIZE(errors_ms)) {
		for (int reboots = 0; reboots < 2; reboots++) {
			run_recorder("db1", 0, 0);
			if (reboots)
				update_recordings(SIMULATE_REBOOT);
			run_recorder("db1", *error_ms + HOUR, HOUR);
			run_recorder("db1", *error_ms + 2 * HOUR, 2 * HOUR);
			run_recorder("db1", 13 * DAY, 13 * DAY);
			assert_true(has_files(0) && has_files(*error_ms + HOUR));
			run_recorder("db1", 15 * DAY, 15 * DAY);
			assert_false(has_files(0) || has_files(*error_ms + HOUR));
			assert_true(has_files(13 * DAY));
			shell("rm -r '%s'", folder);
		}
	}
}

TEST(a_short_downtime_counts_towards_the_age)
{
	run_recorder("db1", 0, 0);
	run_recorder("db1", 14 * DAY - HOUR, 14 * DAY - HOUR);
	update_recordings(SIMULATE_REBOOT);
	run_recorder("db1", 14 * DAY + 2 * HOUR, 1000);
	assert_false(has_files(0));
}

TEST(files_of_the_first_release_expire_but_not_by_a_wrong_clock)
{
	run_recorder("db1", 0, 0);
	run_recorder("db1", 13 * DAY, 13 * DAY);
	update_recordings(DOWNGRADE_TO_FIRST_RELEASE);
	shell("cd '%s' && cp db1-20300131T090000Z.db db1-20300130T090000Z.db", folder);
	run_recorder("db1", YEAR, 13 * DAY + HOUR);
	assert_true(has_files(0));
	run_recorder("db1", 15 * DAY, 15 * DAY);
	assert_false(has_files(0));
	assert_true(has_files(13 * DAY));
	assert_contains(list_folder(NULL), "db1-20300130T090000Z.db");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(foreign_files_and_renamed_copies_are_kept),
		STORE_TEST(a_wrong_clock_deletes_nothing_and_its_files_expire_on_time),
		STORE_TEST(a_short_downtime_counts_towards_the_age),
		STORE_TEST(files_of_the_first_release_expire_but_not_by_a_wrong_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
