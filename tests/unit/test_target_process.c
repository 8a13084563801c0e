// SPDX-License-Identifier: GPL-2.0
/* Finding files through running processes, which say themselves where their variables are. */
#include "target_fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "target/hazard.h"
#include "target/process.h"
#include "target/target.h"

struct child {
	pid_t pid;
	int input;
	uint64_t greeting;
	int64_t thread_byte, thread_aligned;
};

static struct child start_in(const char *root, const char *path, const char *argv0,
			     const char *mode)
{
	char line[128] = "", *at = line;
	int in[2], out[2];
	struct child child;

	assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
	child.pid = fork();
	if (!child.pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		if (!root || (!chroot(root) && !chdir("/")))
			execl(path, argv0, mode, NULL);
		_exit(1);
	}
	close(in[0]);
	close(out[1]);
	assert_true(read(out[0], line, sizeof(line) - 1) > 0);
	close(out[0]);
	child.input = in[1];
	child.greeting = strtoull(at, &at, 10);
	child.thread_byte = strtoll(at, &at, 10);
	child.thread_aligned = strtoll(at, &at, 10);
	return child;
}

static struct child start(const char *path, const char *mode)
{
	return start_in(NULL, path, path, mode);
}

static void stop(struct child *child)
{
	close(child->input);
	waitpid(child->pid, NULL, 0);
}

#define __child __attribute__((cleanup(stop)))
#define __targets __attribute__((cleanup(targets_free)))

/* The kernel opens /proc/PID/map_files only for the privileged. */
static void need_map_files(void)
{
	if (!take_hex(run("cat /proc/$$/map_files/* 2>/dev/null | head -c 1 | wc -c")))
		skip();
}

static void check_variables(const char *path)
{
	struct child child __child = start(path, NULL);
	struct binary *binary __binary = open_binary(path);
	struct symbol variable;
	int64_t offset;
	uint64_t bias;
	char text[14];

	assert_ok(symbol_find_data(binary, "greeting", &variable));
	assert_ok(process_load_bias(child.pid, binary, &bias));
	assert_int_equal(variable.value + bias, child.greeting);
	assert_int_equal(process_read_string(child.pid, child.greeting, text, sizeof(text)), 0);
	assert_string_equal(text, "hello, tracer");
	assert_int_equal(process_read_string(child.pid, child.greeting, text, 6), 1);
	assert_string_equal(text, "hello");
	assert_refused(process_read(child.pid, 8, text, 1), "readable");

	assert_ok(symbol_find_data(binary, "thread_byte", &variable));
	assert_ok(symbol_thread_offset(binary, &variable, &offset));
	assert_int_equal(offset, child.thread_byte);
	assert_ok(symbol_find_data(binary, "thread_aligned", &variable));
	assert_ok(symbol_thread_offset(binary, &variable, &offset));
	assert_int_equal(offset, child.thread_aligned);
}

static void variables_are_where_the_process_says(void **state UNUSED)
{
	check_variables("pie");
	check_variables("fixed");
}

static void a_string_may_end_at_the_last_readable_byte(void **state UNUSED)
{
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char text[64];

	assert_int_equal(mprotect(pages + 4096, 4096, PROT_NONE), 0);
	memcpy(pages + 4093, "ab", 3);
	assert_int_equal(process_read_string(getpid(), (uintptr_t)pages + 4093, text, 64), 0);
	assert_string_equal(text, "ab");
	pages[4095] = 'c';
	assert_int_equal(process_read_string(getpid(), (uintptr_t)pages + 4093, text, 64), -1);
	munmap(pages, 8192);
}

static void remapped_code_cannot_fire(void **state UNUSED)
{
	struct child plain __child = start("pie", NULL), remapped __child = start("pie", "remap");
	struct child other __child = start("fixed", NULL);
	struct binary *binary __binary = open_binary("pie");
	struct symbol function = function_named(binary, "alone");
	struct site site;

	assert_ok(site_at_entry(binary, &function, &site));
	assert_ok(process_check_site(plain.pid, binary, &site));
	assert_refused(process_check_site(remapped.pid, binary, &site), "anonymous or huge");
	assert_refused(process_check_site(other.pid, binary, &site), "has not loaded");
	assert_int_equal(targets_count_users(binary), 2);
}

static bool is_ours(const char *argv0)
{
	return !strcmp(argv0, scratch);
}

static void running_programs_are_grouped_by_file(void **state UNUSED)
{
	struct child first __child = start_in(NULL, "pie", scratch, NULL);
	struct child second __child = start_in(NULL, "pie", scratch, NULL);
	struct child third __child = start_in(NULL, "fixed", scratch, NULL);
	struct child stranger __child = start("pie", NULL);
	struct child impostor __child;
	struct targets targets __targets = { 0 };

	/* It runs without its section headers, but cannot be probed. */
	shell("head -c -100 pie >cut; chmod +x cut");
	impostor = start_in(NULL, "cut", scratch, NULL);
	assert_ok(targets_find_running(is_ours, &targets));
	assert_int_equal(targets.count, 2);
	assert_int_equal(targets.skipped_count, 1);
	array_for_each(target, targets.items, targets.count) {
		bool is_pie = strstr(target->binary->path, "/pie");

		assert_int_equal(target->pid_count, is_pie ? 2 : 1);
		assert_int_equal(target->pids[0] + (is_pie ? target->pids[1] : 0),
				 is_pie ? first.pid + second.pid : third.pid);
		assert_string_equal(target->argv0s[target->pid_count - 1], scratch);
	}
}

static void check_replaced(const char *file, const char *program)
{
	struct child old __child = start(program, NULL), new __child;
	struct targets both __targets = { 0 }, one __targets = { 0 }, gone __targets = { 0 };

	shell("cp %s next && mv next %s", file, file);
	new = start(program, NULL);
	assert_ok(targets_find_named(file, &both));
	assert_int_equal(both.count, 2);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(both.items[i].binary->deleted, i);
		assert_int_equal(both.items[i].pid_count, 1);
		assert_int_equal(both.items[i].pids[0], i ? old.pid : new.pid);
	}
	assert_string_equal(both.items[0].binary->path, both.items[1].binary->path);
	assert_ok(targets_find_in_process(old.pid, file, &one));
	assert_true(file_id_equal(one.items->binary->id, both.items[1].binary->id));
	unlink(file);
	assert_ok(targets_find_named(file, &gone));
	assert_int_equal(gone.count, 2);
}

static void replaced_files_are_found_while_in_use(void **state UNUSED)
{
	need_map_files();
	shell("cp pie server; echo 'void f(void) {}' | cc -xc -shared -o libf.so -;"
	      "cc -o client shapes.o -Wl,--no-as-needed ./libf.so");
	check_replaced("./server", "server");
	check_replaced("./libf.so", "client");
}

static void bare_names_are_commands_or_libraries(void **state UNUSED)
{
	static const char *const names[][2] = { { "libc", LIBC },
						{ "libc.so.6", LIBC },
						{ "sh", "/bin/sh" } };
	struct targets none __targets = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct binary *expected __binary = open_binary(names[i][1]);
		struct targets targets __targets = { 0 };

		assert_ok(targets_find_named(names[i][0], &targets));
		assert_true(file_id_equal(targets.items->binary->id, expected->id));
	}
	assert_refused(targets_find_named("pie", &none), "./pie");
	assert_refused(targets_find_named("./absent", &none), "No such file");
	assert_refused(targets_find_in_process(INT32_MAX, "libc", &none), "no process");
}

static bool defines(struct binary *binary, void *name)
{
	return symbol_defined(binary, name);
}

static void a_process_is_searched_program_first(void **state UNUSED)
{
	static char *const cases[][2] = { { "main", "/pie" },
					  { "getchar", "/libc" },
					  { "absent", "/pie" } };
	struct child child __child = { 0 };

	need_map_files();
	child = start("pie", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct targets targets __targets = { 0 };

		assert_ok(targets_search_process(child.pid, defines, cases[i][0], &targets));
		assert_non_null(strstr(targets.items->binary->path, cases[i][1]));
	}
}

static void paths_stay_inside_the_root_of_the_process(void **state UNUSED)
{
	static const char *const inside[] = { "/absolute", "/relative", "/../../bin/./other" };
	struct targets none __targets = { 0 };
	struct binary *expected __binary = NULL;
	struct child child __child = { 0 };

	need_map_files();
	shell("mkdir -p jail/bin; cc -static -o jail/bin/run shapes.o; cp pie jail/bin/other; cd jail;"
	      "ln -s /bin/other absolute; ln -s ../../../bin/other relative; ln -s ../pie up;"
	      "ln -s %s/pie out; ln -s circle circle",
	      scratch);
	child = start_in("jail", "/bin/run", "run", NULL);
	expected = open_binary("jail/bin/other");
	for (size_t i = 0; i < ARRAY_SIZE(inside); i++) {
		struct targets targets __targets = { 0 };

		assert_ok(targets_find_in_process(child.pid, inside[i], &targets));
		assert_true(file_id_equal(targets.items->binary->id, expected->id));
	}
	assert_refused(targets_find_in_process(child.pid, "/up", &none), "No such file");
	assert_refused(targets_find_in_process(child.pid, "/out", &none), "No such file");
	assert_refused(targets_find_in_process(child.pid, "/circle", &none), "symbolic links");
}

static void *ask_for_own_process(void *answer)
{
	*(pid_t *)answer = process_of_thread((pid_t)syscall(SYS_gettid));
	return NULL;
}

static void a_thread_stands_for_its_process(void **state UNUSED)
{
	pthread_t thread;
	pid_t answer = 0;

	assert_int_equal(pthread_create(&thread, NULL, ask_for_own_process, &answer), 0);
	pthread_join(thread, NULL);
	assert_int_equal(answer, getpid());
}

/* Only a few kernels are affected, so on most this shows that the question does no harm. */
static void seccomp_matters_only_to_filtered_processes(void **state UNUSED)
{
	struct child plain __child = start("pie", NULL), filtered __child = start("pie", "seccomp");

	if (take_hex(run("awk '/^Seccomp:/ { print $2 }' /proc/self/status")))
		skip();
	assert_ok(hazard_check_processes(&plain.pid, 1));
	if (hazard_check_processes(&filtered.pid, 1))
		assert_non_null(strstr(error_text(), "seccomp"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(variables_are_where_the_process_says),
		cmocka_unit_test(a_string_may_end_at_the_last_readable_byte),
		cmocka_unit_test(remapped_code_cannot_fire),
		cmocka_unit_test(running_programs_are_grouped_by_file),
		cmocka_unit_test(replaced_files_are_found_while_in_use),
		cmocka_unit_test(bare_names_are_commands_or_libraries),
		cmocka_unit_test(a_process_is_searched_program_first),
		cmocka_unit_test(paths_stay_inside_the_root_of_the_process),
		cmocka_unit_test(a_thread_stands_for_its_process),
		cmocka_unit_test(seccomp_matters_only_to_filtered_processes),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
