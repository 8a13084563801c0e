// SPDX-License-Identifier: GPL-2.0
/* Names are judged by nm and /proc/kallsyms, and stacks by backtrace(). */
#include "../workloads/self_sampler.h"
#include "live_space.h"
#include "symbols/demangle.h"
#include "symbols_fixture.h"

#define TEST(name) static void name(void **state UNUSED)
#define MAX_MAPPINGS 16

static struct self_sample samples[SELF_SAMPLES];

struct recording {
	struct code_mapping mappings[MAX_MAPPINGS];
	char paths[MAX_MAPPINGS][256];
	size_t count;
};

static int build_samplers(void **state UNUSED)
{
	if (!mkdtemp(scratch))
		return -1;
	shell("cc -O2 -D_GNU_SOURCE -fomit-frame-pointer -fPIE -c -o %s/sampler.o "
	      "tests/workloads/self_sampler.c",
	      scratch);
	if (chdir(scratch))
		return -1;
	/* The default depends on how the compiler was configured, so both cases are explicit. */
	shell("cc -pie -Wl,--build-id -o pie sampler.o && "
	      "cc -no-pie -Wl,--build-id=none -o fixed sampler.o");
	return 0;
}

static struct child start_sampler(const char *command)
{
	struct child child = start_child(command);

	assert_int_equal(fread(samples, sizeof(samples), 1, child.output), 1);
	return child;
}

static size_t unwind_sample(struct space *space, const struct self_sample *sample, size_t size,
			    uint64_t *addresses, bool *is_cut)
{
	struct unwind_sample taken = { .stack = sample->stack, .size = size };

	memcpy(taken.registers, sample->registers, sizeof(taken.registers));
	return unwind(space, &taken, addresses, MAX_FRAMES, is_cut);
}

static void assert_starts_like_backtrace(const struct self_sample *sample,
					 const uint64_t *addresses, size_t count, bool is_cut)
{
	/* The handler and the C library's way back from it come first. */
	void *const *truth = sample->frames + 2;

	assert_in_range(count, is_cut ? 1 : sample->nr_frames - 2, sample->nr_frames - 2);
	assert_int_equal(addresses[0], (uint64_t)truth[0]);
	for (size_t i = 1; i < count; i++)
		assert_in_range((uint64_t)truth[i] - addresses[i], 0, 1);
}

static void assert_samples_are_whole(struct space *space)
{
	size_t in_handler = 0, through_libc = 0;

	array_for_each(sample, samples, SELF_SAMPLES) {
		uint64_t addresses[MAX_FRAMES];
		bool is_cut;
		size_t count = unwind_sample(space, sample, sample->stack_size, addresses, &is_cut);
		char *names __free = fold(space, addresses, count);

		assert_string_equal(is_cut ? names : "", "");
		assert_starts_like_backtrace(sample, addresses, count, false);
		assert_memory_equal(names, "_start;__libc_start_main;", 25);
		assert_non_null(strstr(names, ";main;"));
		assert_null(strstr(names, "[unknown]"));
		in_handler += strstr(names, ";raise;") && strstr(names, ";handle;descend;");
		through_libc += strstr(names, ";qsort_r;") && strstr(names, ";compare;");
	}
	assert_true(in_handler && through_libc);
}

TEST(stacks_without_frame_pointers_equal_backtrace)
{
	static const char *const commands[] = { "exec ./pie", "exec ./fixed" };
	struct symbols *symbols __symbols = symbols_new();

	array_for_each(command, commands, ARRAY_SIZE(commands)) {
		struct child child = start_sampler(*command);
		struct space *space = create_live_space(symbols, child.pid);

		assert_ok(add_live_mappings(space, child.pid));
		assert_ok(space_read_jit(space));
		end_child(&child);
		assert_samples_are_whole(space);
		assert_refused(add_live_mappings(space, child.pid), "there is no process");
	}
}

TEST(short_and_damaged_stacks_are_survived)
{
	struct symbols *symbols __symbols = symbols_new();
	struct child child = start_sampler("cp pie deleted && exec ./deleted");
	struct space *space = create_live_space(symbols, child.pid);
	unsigned short seed[3] = { 1, 2, 3 };
	uint64_t addresses[MAX_FRAMES];
	bool is_cut;

	assert_ok(add_live_mappings(space, child.pid));
	shell("rm deleted");
	end_child(&child);
	array_for_each(sample, samples, SELF_SAMPLES) {
		size_t size = nrand48(seed) % (sample->stack_size / 4);
		size_t count = unwind_sample(space, sample, size, addresses, &is_cut);

		assert_starts_like_backtrace(sample, addresses, count, is_cut);
		assert_int_equal(is_cut, count < sample->nr_frames - 2);
		for (int i = 0; i < 200; i++)
			sample->stack[nrand48(seed) % sample->stack_size] = (char)nrand48(seed);
		count = unwind_sample(space, sample, sample->stack_size, addresses, &is_cut);
		free(fold(space, addresses, count));
	}
}

static void record_mapping(void *context, const struct code_mapping *mapping)
{
	struct recording *recording = context;
	char *path = recording->paths[recording->count];

	snprintf(path, sizeof(recording->paths[0]), "%s", mapping->path);
	recording->mappings[recording->count] = *mapping;
	recording->mappings[recording->count++].path = path;
}

static struct space *replay(struct symbols *symbols, pid_t pid, const struct recording *recording)
{
	struct space *space = create_live_space(symbols, pid);

	array_for_each(mapping, recording->mappings, recording->count)
		space_add(space, mapping);
	return space;
}

static pid_t record_run(const char *command, struct recording *recording)
{
	struct child child = start_sampler(command);

	assert_ok(code_for_each_mapping(child.pid, record_mapping, recording));
	end_child(&child);
	return child.pid;
}

static uint64_t address_in(const char *program, const char *name)
{
	return take_hex(run("nm %s | grep ' %s$'", program, name));
}

TEST(an_exited_process_has_names_only_from_the_same_file)
{
	struct symbols *symbols __symbols = symbols_new(), *later __symbols = symbols_new();
	uint64_t address = address_in("fixed", "descend");
	struct recording recording = { 0 };
	pid_t pid = record_run("cp fixed gone && exec ./gone", &recording);
	struct space *space = replay(symbols, pid, &recording);

	assert_samples_are_whole(space);
	assert_string_equal(space_name(space, address).text, "descend");
	shell("cp fixed new && mv new gone");
	assert_string_equal(space_name(replay(later, pid, &recording), address).text, "[gone]");
}

TEST(a_reused_pid_is_not_the_process_of_a_space)
{
	struct symbols *symbols __symbols = symbols_new();
	struct child child = start_sampler("cp fixed reused && exec ./reused");
	/* A process that had the pid at boot cannot be the child. */
	struct space *earlier = space_new(symbols, (struct space_owner){ .pid = child.pid });
	struct space *current = create_live_space(symbols, child.pid);

	assert_ok(add_live_mappings(earlier, child.pid));
	assert_ok(add_live_mappings(current, child.pid));
	symbols_collect(symbols);
	symbols_collect(symbols);
	assert_true(space_reclaim(earlier));
	assert_false(space_reclaim(current));
	assert_samples_are_whole(current);
	end_child(&child);
	symbols_collect(symbols);
	symbols_collect(symbols);
	assert_true(space_reclaim(current));
}

TEST(each_version_of_a_file_has_its_own_names)
{
	struct symbols *symbols __symbols = symbols_new();
	uint64_t address = address_in("fixed", "descend");
	struct recording recording = { 0 };
	pid_t pid = record_run("cp fixed rewritten && exec ./rewritten", &recording);
	struct space *first = create_live_space(symbols, pid), *second = space_new_version(first);
	struct space *resized = create_live_space(symbols, pid);
	uint64_t size = take_hex(run("printf %%x $(stat -c %%s rewritten)"));

	space_add_versioned(first, recording.mappings, (struct file_version){ size, 1 });
	assert_string_equal(space_name(first, address).text, "descend");
	shell("sed s/descend/dascend/g fixed > rewritten");
	space_add_versioned(second, recording.mappings, (struct file_version){ size, 2 });
	space_add_versioned(resized, recording.mappings, (struct file_version){ size + 1, 3 });
	assert_string_equal(space_name(second, address).text, "dascend");
	assert_string_equal(space_name(resized, address).text, "[rewritten]");
}

TEST(a_later_mapping_replaces_what_it_overlaps)
{
	struct symbols *symbols __symbols = symbols_new();
	uint64_t first = address_in("pie", "main"), second = address_in("pie", "descend");
	struct recording recording = { 0 };
	struct space *space = replay(symbols, record_run("exec ./pie", &recording), &recording);
	uint64_t base = recording.mappings[0].start - recording.mappings[0].offset;

	space_add(space, &(struct code_mapping){ base + first + 1, base + second, .path = "" });
	assert_string_equal(space_name(space, base + first).text, "main");
	assert_string_equal(space_name(space, base + first + 1).text, "[jit]");
	assert_string_equal(space_name(space, base + second).text, "descend");
	assert_true(space_covers(space, base + first + 1));
	assert_false(space_covers(space, recording.mappings[0].end));
	assert_string_equal(space_name(space, 16).text, "[unknown]");
}

TEST(code_that_moved_to_anonymous_pages_keeps_its_names)
{
	struct symbols *symbols __symbols = symbols_new();
	struct recording recording = { 0 };
	struct space *space = replay(symbols, record_run("exec ./fixed", &recording), &recording);
	const struct code_mapping *code = recording.mappings;

	space_add(space, &(struct code_mapping){ code->start, code->end, .path = "" });
	assert_samples_are_whole(space);
}

TEST(names_are_plain_and_a_stripped_file_shows_itself)
{
	struct symbols *symbols __symbols = symbols_new();
	struct recording renamed = { 0 }, stripped = { 0 };
	uint64_t descend = address_in("fixed", "descend");
	struct space *space;

	shell("objcopy --redefine-sym descend=__PGOSF12_kcbgtcr "
	      "--redefine-sym compare=_ZNK3geo5Shape4areaEi fixed renamed && strip -o bare fixed");
	space = replay(symbols, record_run("exec ./renamed", &renamed), &renamed);
	assert_string_equal(space_name(space, descend + 3).text, "kcbgtcr");
	assert_string_equal(space_name(space, address_in("fixed", "compare")).text,
			    "geo::Shape::area");
	space = replay(symbols, record_run("exec ./bare", &stripped), &stripped);
	assert_string_equal(space_name(space, descend).text, "[bare]");
}

TEST(a_container_has_its_own_files_and_debug_files)
{
	struct symbols *symbols __symbols = symbols_new();
	struct space *space;
	struct child child;

	if (system("unshare -rm true")) /* NOLINT(cert-env33-c) */
		skip();
	shell("id=$(readelf -n pie | sed -n 's/.*Build ID: \\(..\\)/\\1\\//p') && "
	      "mkdir -p box lib/x86_64-linux-gnu $(dirname lib/debug/.build-id/$id) && "
	      "objcopy --only-keep-debug pie lib/debug/.build-id/$id.debug");
	child = start_sampler(
		"exec unshare -rm sh -c 'mount -t tmpfs none box && strip -o box/p pie && "
		"mount --bind /usr/lib/x86_64-linux-gnu lib/x86_64-linux-gnu && "
		"mount --rbind lib /usr/lib && exec box/p'");
	space = create_live_space(symbols, child.pid);
	assert_ok(add_live_mappings(space, child.pid));
	end_child(&child);
	assert_samples_are_whole(space);
}

TEST(demangling_drops_parameters_and_bounds_its_cost)
{
	static const char *const cxx[][2] = {
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()" },
		{ "_ZN12_GLOBAL__N_13runEPFviE.cold", "(anonymous namespace)::run" },
		{ "_Znot", "_Znot" },
	};
	static const char *const java[][2] = {
		{ "long a.B.run(int, java.lang.String)", "a.B.run" },
		{ "StubRoutines (1)", "StubRoutines (1)" },
		{ "I2C/C2I adapters(0xbb)", "I2C/C2I adapters(0xbb)" },
	};
	char bomb[512] = "_Z1f1p1a", *end = strchr(bomb, '\0');

	for (size_t i = 0; i < ARRAY_SIZE(cxx) + ARRAY_SIZE(java); i++) {
		const char *const *pair = i < ARRAY_SIZE(cxx) ? cxx[i] : java[i - ARRAY_SIZE(cxx)];
		char *name __free = (i < ARRAY_SIZE(cxx) ? demangle_cxx : demangle_java)(pair[0]);

		assert_string_equal(name, pair[1]);
	}
	/* Each parameter is p<last, last>. */
	for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		end += sprintf(end, "S_IS%c_S%c_E", *last, *last);
	end = demangle_cxx(bomb);
	assert_string_equal(end, bomb);
	free(end);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_without_frame_pointers_equal_backtrace),
		cmocka_unit_test(short_and_damaged_stacks_are_survived),
		cmocka_unit_test(an_exited_process_has_names_only_from_the_same_file),
		cmocka_unit_test(a_reused_pid_is_not_the_process_of_a_space),
		cmocka_unit_test(each_version_of_a_file_has_its_own_names),
		cmocka_unit_test(a_later_mapping_replaces_what_it_overlaps),
		cmocka_unit_test(code_that_moved_to_anonymous_pages_keeps_its_names),
		cmocka_unit_test(names_are_plain_and_a_stripped_file_shows_itself),
		cmocka_unit_test(a_container_has_its_own_files_and_debug_files),
		cmocka_unit_test(demangling_drops_parameters_and_bounds_its_cost),
	};

	return cmocka_run_group_tests(tests, build_samplers, leave_scratch);
}
