// SPDX-License-Identifier: GPL-2.0
/* Kernel functions from a made-up kallsyms, and system calls against the kernel's header. */
#include "target_fixture.h"

#include "target/kernel.h"

static void functions_are_sorted_merged_and_capped(void **state UNUSED)
{
	struct kernel_function *found;
	size_t count;

	shell("printf '0 %%b\\n' 'T vfs_write' 'T __pfx_vfs_read' 'T vfs_read' 't vfs_read.cold' "
	      "'D vfs_data' 't vfs_twin' 't vfs_twin\\t[xfs]' 't switch.isra.0' '' >kallsyms");
	assert_ok(kernel_find_functions("kallsyms", "*vfs_*", 4, &found, &count));
	assert_int_equal(count, 4);
	assert_string_equal(found[0].name, "vfs_read");
	assert_int_equal(found[0].copies, 1);
	assert_string_equal(found[1].name, "vfs_twin");
	assert_int_equal(found[1].copies, 2);
	kernel_functions_free(found, count);
	assert_refused(kernel_find_functions("kallsyms", "vfs_*", 2, &found, &count), "matches 4");
	assert_ok(kernel_find_functions("kallsyms", "switch", 1, &found, &count));
	assert_string_equal(found->name, "switch.isra.0");
	assert_int_equal(found->suffix.base_length, strlen("switch"));
	kernel_functions_free(found, count);
	assert_refused(kernel_find_functions("kallsyms", "vfs_raed", 2, &found, &count),
		       "did you mean vfs_read?");
	assert_refused(kernel_find_functions("kallsyms", "vfs_data", 2, &found, &count), "inlined");
}

static void system_calls_agree_with_the_header(void **state UNUSED)
{
	char *lines __free = run("echo '#include <asm/unistd_64.h>' | cc -E -dM - |"
				 "sed -n 's/^#define __NR_//p'");
	unsigned int *numbers;
	size_t count, checked = 0;

	for (char *name = strtok(lines, " "); name; name = strtok(NULL, " ")) {
		unsigned long number = strtoul(strtok(NULL, "\n"), NULL, 10);

		/* The header may be newer than the table. */
		if (number > 450 && !syscall_name(number))
			continue;
		assert_ok(syscall_find(name, &numbers, &count));
		assert_int_equal(count, 1);
		assert_int_equal(*numbers, number);
		free(numbers);
		checked++;
	}
	assert_true(checked > 300);
	assert_ok(syscall_find("pread*", &numbers, &count));
	assert_int_equal(count, 3);
	free(numbers);
	assert_ok(syscall_find("900", &numbers, &count));
	assert_int_equal(*numbers, 900);
	free(numbers);
	assert_refused(syscall_find("pread", &numbers, &count), "pread64");
	assert_refused(syscall_find("99999", &numbers, &count), "end at");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_are_sorted_merged_and_capped),
		cmocka_unit_test(system_calls_agree_with_the_header),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
