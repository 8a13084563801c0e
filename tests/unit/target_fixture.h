/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of user/target/ share. They run from the top of the tree. */
#ifndef TESTS_TARGET_FIXTURE_H
#define TESTS_TARGET_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#undef fail /* util/error.h has its own */
#include "target/symbol.h"
#include "util/alloc.h"

#define POSTGRES "/usr/lib/postgresql/15/bin/postgres"
#define LIBJVM "/usr/lib/jvm/java-17-openjdk-amd64/lib/server/libjvm.so"
#define LIBC "/lib/x86_64-linux-gnu/libc.so.6"
#define PYTHON "/usr/bin/python3"

#define UNUSED __attribute__((unused))

static char scratch[] = "/tmp/oratrace-target-XXXXXX";

#define assert_ok(call) assert_string_equal((call) ? error_text() : "", "")
#define assert_refused(failed, words)                                                           \
	do {                                                                                    \
		assert_true(failed);                                                            \
		assert_string_equal(strstr(error_text(), words) ? words : error_text(), words); \
	} while (0)

/* Runs a shell command, which must succeed, and gives its output. */
static inline __printf_like(1, 2) char *run(const char *format, ...)
{
	char *command, *output = NULL;
	size_t capacity = 0;
	va_list args;
	FILE *pipe;

	va_start(args, format);
	command = xvasprintf(format, args);
	va_end(args);
	pipe = popen(command, "r"); /* NOLINT(cert-env33-c) */
	if (getdelim(&output, &capacity, '\0', pipe) < 0) {
		free(output);
		output = xstrdup("");
	}
	assert_string_equal(pclose(pipe) ? command : "", "");
	free(command);
	return output;
}

#define shell(...) free(run(__VA_ARGS__))

static inline uint64_t take_hex(char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 16);

	assert_true(end != text);
	free(text);
	return number;
}

static inline void close_binary(struct binary **binary)
{
	binary_close(*binary);
}

#define __binary __attribute__((cleanup(close_binary)))

/* Skips the test if the program is not installed. */
static inline struct binary *open_binary(const char *path)
{
	struct binary *binary;

	if (*path == '/' && access(path, F_OK))
		skip();
	binary = binary_open(path, 0);
	assert_ok(!binary);
	return binary;
}

static inline struct symbol function_named(struct binary *binary, const char *name)
{
	struct symbol *found __free = NULL;
	size_t count;

	assert_ok(symbol_find_functions(binary, name, 1, &found, &count));
	return *found;
}

/* Enters a new folder that holds target_shapes.c built as "pie" and as "fixed". */
static inline int enter_scratch(void **state UNUSED)
{
	if (!mkdtemp(scratch))
		return -1;
	shell("cp tests/workloads/target_shapes.c %s/shapes.c", scratch);
	if (chdir(scratch))
		return -1;
	shell("cc -O2 -fPIE -c shapes.c && cc -pie -o pie shapes.o && cc -no-pie -o fixed shapes.o");
	return 0;
}

static inline int leave_scratch(void **state UNUSED)
{
	shell("rm -r %s", scratch);
	return 0;
}

#endif
