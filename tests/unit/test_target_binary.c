// SPDX-License-Identifier: GPL-2.0
/* Files, symbols, sites and hazards, against binutils. */
#include "target_fixture.h"

#include <fcntl.h>

#include "target/frame.h"
#include "target/hazard.h"
#include "target/site.h"
#include "target/usdt.h"

static int find(struct binary *binary, const char *pattern, size_t limit)
{
	struct symbol *found __free = NULL;
	size_t count;

	return symbol_find_functions(binary, pattern, limit, &found, &count) ? -1 : (int)count;
}

static void other_files_are_refused_with_the_cause(void **state UNUSED)
{
	shell("mkfifo fifo; echo '#!/bin/sh' >script; : >empty; head -c 2000 pie >cut;"
	      "printf '\\177ELF\\1\\1' >narrow; cp pie arm;"
	      "printf '\\267' | dd of=arm bs=1 seek=18 conv=notrunc status=none");
	assert_refused(!binary_open("fifo", 0), "not a regular file");
	assert_refused(!binary_open(".", 0), "a directory");
	assert_refused(!binary_open("script", 0), "is a script");
	assert_refused(!binary_open("empty", 0), "not an ELF");
	assert_refused(!binary_open("cut", 0), "truncated");
	assert_refused(!binary_open("narrow", 0), "32-bit");
	assert_refused(!binary_open("arm", 0), "another processor");
	assert_refused(!binary_open("shapes.o", 0), "object");
	assert_refused(!binary_open("absent", 0), "No such file");
}

static void postgres_functions_agree_with_nm(void **state UNUSED)
{
	struct binary *binary __binary = open_binary(POSTGRES);
	char *lines __free = run("nm -D " POSTGRES " | awk '$2 == \"T\" { print $1, $3 }'");
	size_t count = 0;

	for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n"), count++)
		assert_int_equal(function_named(binary, strchr(line, ' ') + 1).value,
				 strtoull(line, NULL, 16));
	assert_true(count > 5000);
	assert_int_equal(find(binary, "Exec*", 1000),
			 take_hex(run("printf %%x $(nm -D " POSTGRES
				      " | grep ' T Exec' | cut -c-16 | sort -u | wc -l)")));
	assert_refused(find(binary, "Exec*", 10) < 0, "the limit is 10");
	assert_refused(find(binary, "standard_executorrn", 1) < 0, "mean standard_ExecutorRun");
	assert_refused(find(binary, "malloc", 1) < 0, "--binary " LIBC);
	assert_refused(find(binary, "NBuffers", 1) < 0, "variable");
	assert_ok(hazard_check_binary(binary)); /* although it calls longjmp() */
}

static void names_match_in_every_form(void **state UNUSED)
{
	struct binary *binary __binary = open_binary("pie");
	struct binary *libc __binary = open_binary(LIBC);
	struct binary *twins __binary = NULL;
	struct symbol variable;

	assert_int_equal(find(binary, "guided", 9), 2);
	assert_int_equal(find(binary, "guid*", 9), 2);
	assert_int_equal(find(binary, "__PGOSF45_guided", 9), 1);
	assert_string_equal(function_named(binary, "*shape_plain*").name, "shape_plain");
	assert_refused(find(binary, "chosen_late", 9) < 0, "IFUNC");
	assert_int_equal(function_named(binary, "chosen_*").kind, SYMBOL_RESOLVER);
	assert_int_equal(function_named(libc, "pthread_cond_wait").value,
			 take_hex(run("nm -D " LIBC " | grep ' pthread_cond_wait@@'")));
	assert_ok(symbol_find_data(binary, "fixed_", &variable));
	assert_int_equal(variable.kind, SYMBOL_ABSOLUTE);
	assert_int_equal(variable.value, 0x600069f0);

	shell("echo 'static int n; static int twin(void) { return n; }' >twin.c;"
	      "cc -shared -o twins twin.c twin.c");
	twins = open_binary("twins");
	assert_int_equal(find(twins, "twin", 9), 2);
	assert_refused(symbol_find_data(twins, "n", &variable), "several");
}

static void a_debug_file_gives_the_hidden_functions(void **state UNUSED)
{
	char *path __free = run("readelf -n " LIBC " | sed -n 's|.*Build ID: \\(..\\)\\(.*\\)|"
				"/usr/lib/debug/.build-id/\\1/\\2.debug|p' | tr -d '\\n'");
	bool installed = !access(path, F_OK);
	struct binary *libc __binary = NULL;

	if (!installed) {
		print_message("libc6-dbg is not installed\n");
		free(path);
		path = NULL;
		skip();
	}
	libc = open_binary(LIBC);
	assert_int_equal(function_named(libc, "_int_malloc").value,
			 take_hex(run("nm %s | grep ' _int_malloc$'", path)));
}

static void entries_skip_only_what_is_safe(void **state UNUSED)
{
	static const struct {
		const char *name;
		uint64_t offset;
	} shapes[] = {
		{ "shape_plain", 0 },	   { "shape_hotpatch", 2 },   { "shape_endbr", 4 },
		{ "shape_both", 6 },	   { "shape_loop", 0 },	      { "shape_far_loop", 0 },
		{ "shape_false_loop", 4 }, { "shape_only_endbr", 0 }, { "shape_endbr_lock", 0 },
	};
	static const char *const files[] = { "pie", "fixed" };

	for (size_t i = 0; i < ARRAY_SIZE(files) * ARRAY_SIZE(shapes); i++) {
		const char *file = files[i % 2], *name = shapes[i / 2].name;
		struct binary *binary __binary = open_binary(file);
		struct symbol function = function_named(binary, name);
		uint64_t start = take_hex(
			run("objdump -dF %s | sed -n 's/.*<_*%s> (File Offset: \\(.*\\)):$/\\1/p'",
			    file, name));
		struct site site;

		assert_ok(site_at_entry(binary, &function, &site));
		assert_int_equal(site.function_offset, shapes[i / 2].offset);
		assert_int_equal(site.file_offset, start + site.function_offset);
	}
}

static void what_the_kernel_refuses_is_refused(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "bad_loop", "jumps back" },  { "bad_hotpatch_loop", "66 90" },
		{ "bad_lock", "lock prefix" }, { "bad_notrack", "segment" },
		{ "bad_int3", "interrupt" },   { "bad_hlt", "privileged" },
		{ "bad_port", "port input" },  { "bad_ss", "move to ss" },
		{ "bad_branch", "66 prefix" }, { "bad_vector", "vector instruction" },
	};
	struct binary *binary __binary = open_binary("pie");
	struct symbol symbol;
	struct site site;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		symbol = function_named(binary, cases[i][0]);
		assert_refused(site_at_entry(binary, &symbol, &site), cases[i][1]);
	}
	symbol = function_named(binary, "undecodable");
	assert_refused(site_at_offset(binary, &symbol, 2, &site), "cannot be decoded");
	symbol = function_named(binary, "shape_both");
	assert_ok(site_at_offset(binary, &symbol, 7, &site));
	assert_refused(site_at_offset(binary, &symbol, 8, &site), "+7 and +10");
	assert_refused(site_at_offset(binary, &symbol, symbol.size, &site), "bytes long");
	assert_ok(symbol_find_data(binary, "greeting", &symbol));
	assert_refused(site_at_address(binary, symbol.value, &site), "not in the code");
}

static void boundaries_agree_with_objdump(void **state UNUSED)
{
	struct binary *binary __binary = open_binary(POSTGRES);
	struct symbol function = function_named(binary, "standard_ExecutorRun");
	char *listing __free = run("objdump -d --no-show-raw-insn --start-address=%lu "
				   "--stop-address=%lu " POSTGRES,
				   function.value, function.value + function.size);

	assert_true(function.size > 100);
	for (uint64_t offset = 0; offset < function.size; offset++) {
		char *label __free = xasprintf(" %lx:\t", function.value + offset);
		struct site site;
		bool inside = site_at_offset(binary, &function, offset, &site) &&
			      !strstr(error_text(), "cannot take a breakpoint");

		assert_int_equal(inside, !strstr(listing, label));
	}
}

static int check_built(const char *compiler, const char *source)
{
	struct binary *binary __binary = NULL;

	shell("echo '%s' | %s -o built -", source, compiler);
	binary = open_binary("built");
	return hazard_check_binary(binary);
}

static void return_probes_are_refused_where_they_kill(void **state UNUSED)
{
	static const char *const fragile[] = { "_setjmp", "__sigsetjmp", "__vfork",
					       "__clone", "swapcontext", "dlopen" };
	const char *switcher =
		"#include <ucontext.h>\nucontext_t a; int main() { swapcontext(&a, &a); }";
	struct binary *libc __binary = open_binary(LIBC);
	struct binary *program __binary = open_binary("pie");
	struct symbol function = function_named(program, "_start");

	assert_refused(hazard_check_function(program, &function), "not entered by a call");
	for (size_t i = 0; i < ARRAY_SIZE(fragile); i++) {
		function = function_named(libc, fragile[i]);
		assert_refused(hazard_check_function(libc, &function), fragile[i]);
	}
	function = function_named(libc, "malloc");
	assert_ok(hazard_check_function(libc, &function));
	assert_ok(hazard_check_binary(libc));
	assert_ok(check_built("cc -xc -static", "int main() {}"));
	assert_refused(check_built("c++ -xc++ -s", "int main() { throw 1; }"), "exceptions");
	assert_refused(check_built("cc -xc", switcher), "switches stacks");
	assert_refused(check_built("cc -xc -static", switcher), "switches stacks");
	assert_refused(check_built("cc -xc",
				   "__attribute__((section(\".go.buildinfo\"))) int go = 1;"
				   "int main() {}"),
		       "Go moves");
}

static void exercise(struct binary *binary, size_t file_size)
{
	struct symbol *functions __free = NULL;
	struct usdt_site *sites __free = NULL;
	struct symbol variable;
	size_t count = 0;
	struct site site;
	int64_t offset;

	symbol_find_functions(binary, "*", SIZE_MAX, &functions, &count);
	array_for_each(function, functions, count) {
		if (!site_at_entry(binary, function, &site))
			assert_true(site.file_offset < file_size);
		site_at_offset(binary, function, 5, &site);
		hazard_check_function(binary, function);
		frame_check_return_address(binary, function);
	}
	find(binary, "shape_plane", 1);
	if (!symbol_find_data(binary, "thread_byte", &variable))
		symbol_thread_offset(binary, &variable, &offset);
	if (!usdt_find(binary, "*", "*", &sites, &count))
		assert_true(sites->site.semaphore_offset < file_size);
	hazard_check_binary(binary);
}

static void damaged_files_never_crash(void **state UNUSED)
{
	static uint8_t whole[1 << 16], damaged[sizeof(whole)];
	int in __close = open("pie", O_RDONLY), out __close = creat("damaged", 0600);
	size_t size = read(in, whole, sizeof(whole)), opened = 0;

	assert_in_range(size, 8192, sizeof(whole) - 1);
	srandom(1);
	for (int round = 0; round < 1500; round++) {
		size_t kept = round % 20 ? size : random() % size;
		struct binary *binary __binary = NULL;

		memcpy(damaged, whole, size);
		/* The headers and tables are at the two ends. */
		for (int n = 1 << round % 7; n; n--)
			damaged[n % 4 ? size - 1 - random() % 6000 : (size_t)random() % 2000] =
				random() % 3 ? random() : 0xff;
		assert_int_equal(pwrite(out, damaged, kept, 0), kept);
		assert_int_equal(ftruncate(out, kept), 0);
		binary = binary_open("damaged", 0);
		if (binary)
			exercise(binary, kept);
		opened += binary != NULL;
	}
	assert_in_range(opened, 500, 1499);
}

static void a_file_may_shrink_while_it_is_open(void **state UNUSED)
{
	struct binary *binary __binary = NULL;

	shell("cp pie shrinking");
	binary = binary_open("shrinking", 0);
	assert_int_equal(find(binary, "shape_plain", 1), 1);
	assert_int_equal(truncate("shrinking", 0), 0);
	assert_int_equal(find(binary, "shape_plain", 1), -1);
	exercise(binary, SIZE_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_files_are_refused_with_the_cause),
		cmocka_unit_test(postgres_functions_agree_with_nm),
		cmocka_unit_test(names_match_in_every_form),
		cmocka_unit_test(a_debug_file_gives_the_hidden_functions),
		cmocka_unit_test(entries_skip_only_what_is_safe),
		cmocka_unit_test(what_the_kernel_refuses_is_refused),
		cmocka_unit_test(boundaries_agree_with_objdump),
		cmocka_unit_test(return_probes_are_refused_where_they_kill),
		cmocka_unit_test(damaged_files_never_crash),
		cmocka_unit_test(a_file_may_shrink_while_it_is_open),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
