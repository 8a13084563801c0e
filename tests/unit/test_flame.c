// SPDX-License-Identifier: GPL-2.0
/* The model is judged by a plain list of what was added to it. */
#include "flame/folded.h"
#include "flame/layers.h"
#include "flame/shares.h"
#include "flame/tables.h"
#include "report_harness.h"

#define ROUNDS 300
#define ADDITIONS 60
#define DEEPEST 5
#define NAMES 4

struct addition {
	uint32_t frames[DEEPEST];
	size_t depth;
	uint64_t duration;
};

static void fill(struct flame *flame, struct addition *additions, const char *const names[NAMES])
{
	array_for_each(added, additions, ADDITIONS) {
		uint64_t duration = added->duration = 1 + random_below(1000);

		added->depth = 1 + random_below(DEEPEST);
		array_for_each(frame, added->frames, added->depth)
			*frame = flame_frame(flame, names[random_below(NAMES)], random_below(2));
		flame_add(flame, added->frames, added->depth,
			  (struct weight){ duration, 1, duration, duration });
	}
}

static void assert_weight(const struct flame_stack *stack, const struct addition *additions)
{
	struct weight truth = { .least = UINT64_MAX };

	array_for_each(added, additions, ADDITIONS) {
		if (added->depth != stack->depth ||
		    memcmp(added->frames, stack->frames, stack->depth * sizeof(uint32_t)) != 0)
			continue;
		truth.total += added->duration;
		truth.count++;
		truth.least = added->duration < truth.least ? added->duration : truth.least;
		truth.greatest =
			added->duration > truth.greatest ? added->duration : truth.greatest;
	}
	assert_memory_equal(&stack->weight, &truth, sizeof(truth));
}

static void assert_share(const struct flame *flame, const struct share *share,
			 const struct addition *additions)
{
	uint64_t self = 0, total = 0, by_name = 0;

	array_for_each(added, additions, ADDITIONS) {
		bool has_frame = false, has_name = false;

		array_for_each(frame, added->frames, added->depth) {
			has_frame |= &flame->frames[*frame] == share->frame;
			has_name |= !strcmp(flame->frames[*frame].name, share->frame->name);
		}
		total += has_frame * added->duration;
		by_name += has_name * added->duration;
		if (&flame->frames[added->frames[added->depth - 1]] == share->frame)
			self += added->duration;
	}
	assert_int_equal(share->self, self);
	assert_int_equal(share->total, total);
	assert_int_equal(share_inside(flame, share->frame->name), by_name);
}

TEST(weights_and_shares_equal_those_of_a_plain_list)
{
	static const char *const names[NAMES] = { "a", "b", "operator[]", "a long function name" };

	for (int round = 0; round < ROUNDS; round++) {
		struct addition additions[ADDITIONS];
		struct flame flame __flame = { 0 };
		struct share *shares __free = NULL;
		size_t count, added = 0;

		fill(&flame, additions, names);
		array_for_each(stack, flame.stacks, flame.nr_stacks) {
			assert_weight(stack, additions);
			added += stack->weight.count;
		}
		assert_int_equal(added, ADDITIONS);
		shares = shares_of_frames(&flame, &count);
		assert_int_equal(count, flame.nr_frames);
		array_for_each(share, shares, count) {
			assert_share(&flame, share, additions);
			assert_true(share == shares || share->self <= share[-1].self);
		}
	}
}

static int read_bytes(const char *bytes, size_t size, struct flame *flame)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	int result = folded_read(file, "test", 1, flame);

	fclose(file);
	return result;
}

static char *folded(const struct flame *flame)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	folded_write(out, flame);
	fclose(out);
	return text;
}

static void random_text(char *text, size_t pieces)
{
	static const char *const alphabet[] = {
		"a", "b", ";",	  " ",	  "1",	  "0",	      "\n",	      "\r",  "\t",
		"#", ".", "_[k]", "+0x1", "\xff", "\xc2\xa0", "\xef\xbb\xbf", " 7\n"
	};

	*text = '\0';
	for (size_t i = random_below(pieces + 1); i; i--)
		text = stpcpy(text, alphabet[random_below(ARRAY_SIZE(alphabet))]);
}

TEST(any_names_are_written_so_that_no_weight_or_frame_is_lost)
{
	for (int round = 0; round < 5 * ROUNDS; round++) {
		struct flame flame __flame = { 0 }, again __flame = { 0 };
		uint64_t depth_by_weight = 0;
		struct addition additions[ADDITIONS];
		char names[NAMES][32];
		char *text __free = NULL;

		array_for_each(name, names, NAMES)
			random_text(*name, 4);
		fill(&flame, additions, (const char *[]){ names[0], names[1], names[2], names[3] });
		text = folded(&flame);
		assert_string_equal(read_bytes(text, strlen(text), &again) ? error_text() : "", "");
		assert_int_equal(again.total, flame.total);
		array_for_each(added, additions, ADDITIONS)
			depth_by_weight += added->depth * added->duration;
		array_for_each(stack, again.stacks, again.nr_stacks)
			depth_by_weight -= stack->depth * stack->weight.total;
		assert_int_equal(depth_by_weight, 0);
	}
}

TEST(any_text_is_read_or_refused_with_its_line)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct flame flame __flame = { 0 };
		char text[128] = "a 1\n";

		random_text(text + strlen(text), 24);
		if (read_bytes(text, strlen(text), &flame))
			assert_contains(error_text(), "test, line ");
		assert_true(flame.total >= 1);
	}
}

TEST(files_as_people_save_them_read_alike)
{
	static const char *const texts[] = {
		"main;read_[k] 2\nmain;work 3\n",
		"\xef\xbb\xbfmain;work 3\r\n\r\nmain;read_[k] 2",
		"# run 7\rmain;work 1\rmain;read_[k] 2\rmain;work 2.0\r",
		"  main; work+0x1f\t3  \nmain;;read_[k];\302\2402\nmain;never 0\n",
		"main;__PGOSF7_work 3\nmain;read+0x10_[k] 2\n",
	};

	array_for_each(text, texts, ARRAY_SIZE(texts)) {
		struct flame flame __flame = { 0 };
		char *result __free = NULL;

		assert_int_equal(read_bytes(*text, strlen(*text), &flame), 0);
		result = folded(&flame);
		assert_string_equal(result, texts[0]);
	}
}

TEST(doubtful_files_are_refused_with_the_cause)
{
	static const char *const cases[][2] = {
		{ "My profile\na 1", "line 1: it does not end in a space and a count" },
		{ "a 1\r\nb 1,234", "line 2: it does not end" },
		{ "a -1", "does not end" },
		{ "a 1 2", "differential" },
		{ "a 1.000", "thousands separator" },
		{ "a 1.5", "--unit" },
		{ "; 1", "no frames" },
		{ "a 99999999999999999999", "add up to more" },
		{ "a 9223372036854775807\nb 1", "add up to more" },
	};
	char *endless __free = memset(xcalloc(MAX_FOLDED_LINE + 1, 1), 'a', MAX_FOLDED_LINE + 1);
	struct flame flame __flame = { 0 };

	array_for_each(pair, cases, ARRAY_SIZE(cases)) {
		flame_free(&flame);
		assert_int_equal(read_bytes((*pair)[0], strlen((*pair)[0]), &flame), -1);
		assert_contains(error_text(), (*pair)[1]);
	}
	assert_int_equal(read_bytes("a\0 \0", 4, &flame), -1);
	assert_contains(error_text(), "UTF-16");
	assert_int_equal(read_bytes(endless, MAX_FOLDED_LINE + 1, &flame), -1);
	assert_contains(error_text(), "at most");
}

static void assert_becomes(struct flame (*change)(const struct layers *, const struct flame *),
			   const char *before, const char *after)
{
	struct flame flame __flame = { 0 }, changed __flame = { 0 };
	struct layers *layers = layers_load();
	char *text __free = NULL;

	assert_int_equal(read_bytes(before, strlen(before), &flame), 0);
	changed = change(layers, &flame);
	text = folded(&changed);
	layers_free(layers);
	assert_string_equal(text, after);
}

TEST(only_the_oracle_part_of_oracle_stacks_has_layers)
{
	const char *annotated =
		"opiodr [server calls];pfrrun [PL/SQL];lnxdiv [NUMBER arithmetic] 1\n";

	assert_becomes(layers_annotate, "opiodr;pfrrun;lnxdiv 1", annotated);
	assert_becomes(layers_annotate, annotated, annotated);
	assert_becomes(
		layers_annotate, "opiodr;kskthbwt;kskthewt 1",
		"opiodr [server calls];kskthbwt [latches and waits];kskthewt [latches and waits] 1\n");
	assert_becomes(layers_annotate, "postgres;sort_tuples;lnxdiv 1",
		       "postgres;sort_tuples;lnxdiv 1\n");
	assert_becomes(
		layers_annotate, "kpoal8;kcblrs;ntohl;ksm_scan_[k];entry_SYSCALL_64;kfence 1",
		"kpoal8 [OCI calls];kcblrs [direct path I/O];ntohl;ksm_scan_[k];entry_SYSCALL_64;kfence 1\n");
}

TEST(stacks_reduce_to_the_shape_of_the_plan)
{
	static const char *const cases[][2] = {
		{ "opifch2;qerhjFetch;rwsfcd;qerhjFetch;qerstFetch;qertbFetch;kdsttgr 1",
		  "SELECT STATEMENT;HASH JOIN;HASH JOIN;TABLE ACCESS 1\n" },
		{ "opifch2;qerhjFetch;qertbFetch;kdsttgr;qerhjInnerProbeHashTable 1",
		  "SELECT STATEMENT;HASH JOIN 1\n" },
		{ "opifch;opifch2;qerjotFetch;qertbFetch;qerjotRowProc;qerixtFetch 1",
		  "SELECT STATEMENT;NESTED LOOPS;INDEX 1\n" },
		{ "[cut];qertbFetch;plsql_run;opifch2;qertbFetch;qertbFetchByRowID 1",
		  "[cut];TABLE ACCESS;PL/SQL;SELECT STATEMENT;TABLE ACCESS 1\n" },
		{ "main;opiodr 1\nother;qerhjFetch 2", "[no row source] 3\n" },
	};

	array_for_each(pair, cases, ARRAY_SIZE(cases))
		assert_becomes(layers_reduce_to_plan, (*pair)[0], (*pair)[1]);
}

static void assert_table(const struct flame *flame, struct table_options options, const char *part)
{
	char *text __free = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	tables_write(out, flame, &options);
	fclose(out);
	assert_contains(text, part);
	assert_int_equal(!strstr(text, "time,"),
			 options.format != FORMAT_CSV || options.is_repeated);
}

TEST(mean_cpus_come_from_the_period_and_the_elapsed_time)
{
	struct flame flame __flame = {
		.period_ns = 10000000, .elapsed_ns = 2000000000, .has_others = true, .others = 100
	};
	const char *text = "main;spin;spin 500\nmain;other 50\n";
	const char *rows =
		",inside,sp*,500,2.500\n,elsewhere,,50,0.250\n,other processes,,100,0.500\n";

	read_bytes(text, strlen(text), &flame);
	assert_table(&flame, (struct table_options){ .format = FORMAT_CSV, .inside = "sp*" }, rows);
	assert_table(&flame,
		     (struct table_options){
			     .format = FORMAT_CSV, .inside = "sp*", .is_repeated = true },
		     rows);
	assert_table(&flame, (struct table_options){ .format = FORMAT_TEXT },
		     "2.750 CPUs on average");
}

TEST(stacks_with_missing_frames_are_not_counted_as_elsewhere)
{
	struct flame flame __flame = { .period_ns = 10000000, .elapsed_ns = 1000000000 };
	const char *text =
		"main;spin 1\n[cut];spin;leaf 2\nmain;leaf 4\n[cut];leaf 80\n[lost] 30\n";

	read_bytes(text, strlen(text), &flame);
	assert_table(&flame, (struct table_options){ .format = FORMAT_CSV, .inside = "spin" },
		     ",inside,spin,3,0.030\n,elsewhere,,4,0.040\n,unknown,,110,1.100\n");
}

TEST(keys_and_durations_are_shown)
{
	struct flame flame __flame = { .unit = FLAME_NS };
	uint32_t frames[] = { flame_frame(&flame, "log file sync", FRAME_KEY),
			      flame_frame(&flame, "semop", FRAME_USER),
			      flame_frame(&flame, "[run queue]", FRAME_KEY) };

	flame_add(&flame, frames, 3, (struct weight){ 9000, 3, 1000, 5000 });
	assert_table(&flame, (struct table_options){ .format = FORMAT_CSV, .by_stack = true },
		     ",9000,100.000,3,1000,5000,\"log file sync;semop;[run queue]\"\n");
	assert_table(&flame, (struct table_options){ .format = FORMAT_TEXT, .by_stack = true },
		     "3 times, from 1");
	assert_table(&flame, (struct table_options){ .format = FORMAT_TEXT },
		     "100.0%  log file sync");
	assert_table(&flame, (struct table_options){ .format = FORMAT_CSV },
		     ",9000,100.000,9000,100.000,user,semop,\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(weights_and_shares_equal_those_of_a_plain_list),
		cmocka_unit_test(any_names_are_written_so_that_no_weight_or_frame_is_lost),
		cmocka_unit_test(any_text_is_read_or_refused_with_its_line),
		cmocka_unit_test(files_as_people_save_them_read_alike),
		cmocka_unit_test(doubtful_files_are_refused_with_the_cause),
		cmocka_unit_test(only_the_oracle_part_of_oracle_stacks_has_layers),
		cmocka_unit_test(stacks_reduce_to_the_shape_of_the_plan),
		cmocka_unit_test(mean_cpus_come_from_the_period_and_the_elapsed_time),
		cmocka_unit_test(stacks_with_missing_frames_are_not_counted_as_elsewhere),
		cmocka_unit_test(keys_and_durations_are_shown),
	};

	setenv("ORATRACE_FRAMES", "/dev/null", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
