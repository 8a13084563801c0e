// SPDX-License-Identifier: GPL-2.0
/* From a function's name to its entry points, in the output of real compilers and against nm. */
#include "target_fixture.h"

#include <dlfcn.h>

#include "target/demangle.h"
#include "target/frame.h"
#include "target/function.h"
#include "target/process.h"

static struct binary *build_library(const char *compiler, const char *source)
{
	shell("rm -f built; echo '%s' | %s -shared -fPIC -o built -", source, compiler);
	return open_binary("built");
}

/* Checks that the entries of @pattern are the symbols whose lines of nm match @regex. */
static void assert_entries(struct binary *binary, const char *pattern, const char *regex,
			   size_t expected_count)
{
	char *expected __free = run("nm built | grep -E '%s' | cut -c-16 | sort -u", regex);
	struct function_set functions __function_set = { 0 };
	char actual[512] = "";

	assert_ok(function_find_entries(&(struct target){ .binary = binary }, pattern, 16,
					&functions));
	array_for_each(function, functions.items, functions.count)
		sprintf(strchr(actual, '\0'), "%016lx\n", function->symbol.value);
	assert_string_equal(actual, expected);
	assert_int_equal(functions.count, expected_count);
}

static void clone_suffixes_are_parsed(void **state UNUSED)
{
	static const struct {
		const char *name, *base;
		unsigned int flags;
	} cases[] = {
		{ "f.isra.0.constprop.12", "f", CLONE_SUFFIXED | CLONE_CHANGED_SIGNATURE },
		{ "f.part.3", "f", CLONE_SUFFIXED | CLONE_CHANGED_SIGNATURE | CLONE_PART },
		{ "f.lto_priv.0.cold", "f", CLONE_SUFFIXED | CLONE_COLD },
		{ "_ZN1a4b..cE.llvm.1234", "_ZN1a4b..cE", CLONE_SUFFIXED },
		{ "main.part", "main.part", 0 },
		{ "main.coldStart", "main.coldStart", 0 },
		{ "f.", "f.", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct clone_suffix suffix = name_parse_clone_suffix(cases[i].name);

		assert_int_equal(suffix.base_length, strlen(cases[i].base));
		assert_int_equal(suffix.flags, cases[i].flags);
	}
}

static void gcc_clones_are_entries_and_cold_parts_are_not(void **state UNUSED)
{
	struct binary *binary __binary = build_library(
		"gcc -xc -O3 -fno-semantic-interposition",
		"volatile long sink; __attribute__((cold)) void report(long *);"
		"__attribute__((noinline)) long scale(long k, long n) { long s = 0;"
		"  for (long i = 0; i < n; i++) s += k == 1 ? i : sink * k / (i + k); return s; }"
		"long loop(void) { for (int i = 0; i < 90; i++) sink = scale(1, sink); return 0; }"
		"long check(long n) { long a[2] = { n, sink }; asm(\"\" :: \"r\"(a) : \"memory\");"
		"  if (n == 9) { report(a); sink++; } return a[0] + a[1]; }");
	struct symbol cold = function_named(binary, "check.cold");
	struct symbol hot = function_named(binary, "check");

	assert_entries(binary, "scale", " scale", 2);
	assert_entries(binary, "*cale", " scale", 2);
	assert_entries(binary, "scale.constprop.0", " scale.constprop", 1);
	assert_entries(binary, "check*", " check$", 1);
	assert_ok(frame_check_return_address(binary, &hot));
	cold.name = "renamed";
	assert_refused(frame_check_return_address(binary, &cold), "not entered by a call");
}

static void a_version_that_calls_another_is_counted_there(void **state UNUSED)
{
	struct binary *binary __binary = NULL;

	shell("echo 'V1 { global: f; g; local: *; }; V2 { global: f; g; } V1;' >versions");
	binary = build_library(
		"gcc -xc -O0 -Wl,--version-script=versions",
		"int new_f(int n) { return n; } int old_f(int n) { return new_f(n + 1); }"
		"int new_g(int n) { return n; } int old_g(int n) { return n + 1; }"
		"asm(\".symver new_f,f@@V2; .symver old_f,f@V1\");"
		"asm(\".symver new_g,g@@V2; .symver old_g,g@V1\");");
	for (int is_stripped = 0; is_stripped < 2; is_stripped++) {
		assert_entries(binary, "f", " new_f", 1);
		assert_entries(binary, "f@V1", " old_f", 1);
		assert_entries(binary, "g", " (new|old)_g", 2);
		assert_entries(binary, "g@@V2", " new_g", 1);
		binary_close(binary);
		shell("strip -o stripped built");
		binary = open_binary("stripped");
	}
}

static void every_printed_cxx_name_finds_its_symbol(void **state UNUSED)
{
	struct binary *binary __binary = build_library(
		"g++ -xc++ -O0", "#include <map>\n#include <string>\n"
				 "std::string name(int) { return \"\"; } void name() {}"
				 "static void hidden(char) {} namespace { void local() {} }"
				 "struct A {}; A operator+(A, A) { return {}; }"
				 "int use() { std::map<int, char *> m; hidden(0); local();"
				 "  return [&] { return *m[1]; }(); }");
	char *lines __free = run("nm built | awk '$2 ~ /[tTW]/ && $3 ~ /^_Z/ { print $1, $3 }'");
	size_t symbol_count = 0;

	for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n"), symbol_count++) {
		struct function_set functions __function_set = { 0 };
		char *printed __free = demangle_cxx(strchr(line, ' ') + 1);
		bool is_found = false;

		function_list_matches(binary, printed, &functions);
		array_for_each(function, functions.items, functions.count)
			is_found |= function->symbol.value == strtoull(line, NULL, 16);
		assert_string_equal(is_found && !functions.is_glob ? "" : printed, "");
	}
	assert_true(symbol_count > 30);
	assert_entries(binary, "hid*", " _ZL6hidden", 1);
}

static void rust_names_need_no_hash(void **state UNUSED)
{
	struct binary *binary __binary = build_library(
		"gcc -xc",
		"void a(void) asm(\"_ZN4shop5total17h0123456789abcdefE\"); void a(void) {}"
		"void b(void) asm(\"_ZN4shop5total17hfedcba9876543210E.llvm.77\"); void b(void) {}"
		"void c(void) asm(\"_ZN4shop6totals17h0123456789abcdefE\"); void c(void) {}");

	assert_entries(binary, "shop::total", "5total", 2);
	assert_entries(binary, "shop::total::hfedcba9876543210", "llvm", 1);
}

static void an_ifunc_of_libc_resolves_as_the_linker_does(void **state UNUSED)
{
	struct binary *libc __binary = open_binary(LIBC);
	uint64_t bias;

	assert_ok(process_load_bias(getpid(), libc, &bias));
	assert_int_equal(bias + function_named(libc, "rawmemchr").value,
			 (uintptr_t)dlsym(RTLD_DEFAULT, "rawmemchr"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clone_suffixes_are_parsed),
		cmocka_unit_test(gcc_clones_are_entries_and_cold_parts_are_not),
		cmocka_unit_test(a_version_that_calls_another_is_counted_there),
		cmocka_unit_test(every_printed_cxx_name_finds_its_symbol),
		cmocka_unit_test(rust_names_need_no_hash),
		cmocka_unit_test(an_ifunc_of_libc_resolves_as_the_linker_does),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
