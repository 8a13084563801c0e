// SPDX-License-Identifier: GPL-2.0
/* Reading, matching and keeping texts, against the C library. */
#include "core_test.h"

#define ROUNDS 4000
#define KEPT 2000

static struct ot_text_register text;
static struct ot_trie kept;
static struct ot_heap heaps[THREADS];
static u64 ids[THREADS][KEPT];

static u32 random_size(u32 most)
{
	return random_below(most + 1) >> random_below(10);
}

static void fill_memory(void)
{
	memset(fake.memory, 'x', sizeof(fake.memory));
	for (u32 nuls = random_size(2000); nuls; nuls--)
		fake.memory[random_below(sizeof(fake.memory))] = '\0';
}

static void a_read_stops_at_the_nul_the_length_the_limit_or_the_mapping(void **state)
{
	(void)state;
	for (unsigned int round = 0; round < ROUNDS; round++) {
		u32 mapped = random_size(sizeof(fake.memory)), limit = random_size(OT_MAX_TEXT);
		s64 length = round % 2 ? -1 : (s64)random_size(2 * OT_MAX_TEXT);
		const char *bytes = fake.memory + sizeof(fake.memory) - mapped;
		u32 size, flags = 0;

		fill_memory();
		size = length < 0 ? strnlen(bytes, mapped) : (u32)length;
		if (mapped <= limit && size + (length < 0) > mapped) {
			size = mapped;
			flags = OT_TEXT_UNREADABLE;
		}
		while (!flags && size && size <= limit + 1 && !bytes[size - 1])
			size--;
		if (size > limit) {
			size = limit;
			flags = OT_TEXT_CUT;
		}
		ot_text_read(&text, FAKE_ADDRESS + (bytes - fake.memory), length, limit);
		assert_int_equal(text.flags, flags);
		assert_int_equal(text.length, size);
		assert_false(memcmp(text.bytes, bytes, size));
	}
}

static u32 random_letters(char *letters, u32 most)
{
	u32 length = random_below(most + 1);

	for (u32 i = 0; i < length; i++)
		letters[i] = "ab"[random_below(2)];
	letters[length] = '\0';
	return length;
}

static void matching_agrees_with_the_c_library(void **state)
{
	char pattern[5];

	(void)state;
	for (unsigned int round = 0; round < ROUNDS; round++) {
		u32 length = random_letters(pattern, sizeof(pattern) - 1);

		text.length = random_letters(text.bytes, 8);
		text.flags = round % 4 ? 0 : OT_TEXT_CUT;
		assert_int_equal(ot_text_matches(&text, OT_MATCH_EQUAL, pattern, length),
				 !text.flags && !strcmp(text.bytes, pattern));
		assert_int_equal(ot_text_matches(&text, OT_MATCH_PREFIX, pattern, length),
				 !strncmp(text.bytes, pattern, length));
		assert_int_equal(ot_text_matches(&text, OT_MATCH_CONTAINS, pattern, length),
				 strstr(text.bytes, pattern) != NULL);
	}
}

/* Each text comes twice, whole and cut. */
static u32 nth_text(char *bytes, unsigned int n)
{
	return sprintf(bytes, "%*u", n / 2 % 50 ? 0 : OT_MAX_TEXT, n / 2);
}

static void keep_in_thread(unsigned int cpu)
{
	char bytes[OT_MAX_TEXT + 1];

	for (unsigned int n = 0; n < KEPT; n++)
		ids[cpu][n] = ot_text_keep(&kept, &heaps[cpu], bytes, nth_text(bytes, n), n % 2);
}

static void forget_texts(void)
{
	for (unsigned int cpu = 0; cpu < THREADS; cpu++)
		ot_heap_free(&heaps[cpu]);
	memset(&kept, 0, sizeof(kept));
}

static void threads_get_one_id_for_each_text(void **state)
{
	char bytes[OT_MAX_TEXT + 1];

	(void)state;
	run_in_threads(keep_in_thread);
	for (unsigned int n = 0; n < KEPT; n++) {
		const struct ot_text *found = ot_text_find(&kept, ids[0][n]);

		for (unsigned int cpu = 1; cpu < THREADS; cpu++)
			assert_int_equal(ids[cpu][n], ids[0][n]);
		assert_int_equal(found->length, nth_text(bytes, n));
		assert_int_equal(found->flags, n % 2);
		assert_memory_equal(found->bytes, bytes, found->length);
	}
	assert_null(ot_text_find(&kept, 0));
	forget_texts();
}

static void a_text_whose_id_is_taken_is_lost_and_not_mistaken(void **state)
{
	(void)state;
	assert_non_null(ot_text_put(&kept, heaps, ot_text_id("one", 3, 0), "two", 3, 0));
	assert_int_equal(ot_text_keep(&kept, heaps, "one", 3, 0), 0);
	assert_int_equal(heaps->failure, OT_LOSS_TABLE_FULL);
	forget_texts();
}

/* oractl and a module of another version compare ids, and imported profiles are named by one. */
static void ids_stay_the_same_and_depend_on_every_byte(void **state)
{
	char home[] = "/u01/app/oracle/product/19c/dbhome_1";

	(void)state;
	assert_int_equal(ot_text_id("orcl", 4, 0), 0xf46b3f83019c8539);
	assert_int_equal(ot_text_id(home, strlen(home), 0), 0x15fd42133fc963cd);
	for (u32 length = 1; length < sizeof(home); length++) {
		u64 id = ot_text_id(home, length, 0);

		for (u32 at = 0; at <= length; at++) {
			home[at] ^= 1;
			assert_int_equal(ot_text_id(home, length, 0) == id, at == length);
			home[at] ^= 1;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_read_stops_at_the_nul_the_length_the_limit_or_the_mapping),
		cmocka_unit_test(matching_agrees_with_the_c_library),
		cmocka_unit_test(threads_get_one_id_for_each_text),
		cmocka_unit_test(a_text_whose_id_is_taken_is_lost_and_not_mistaken),
		cmocka_unit_test(ids_stay_the_same_and_depend_on_every_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
