// SPDX-License-Identifier: GPL-2.0
/* The order of kernel releases, against that of RPM itself. */
#include "target_fixture.h"

#include "doctor/release.h"

static const char *const releases[] = {
	"4.18.0-553.el8_10.x86_64",
	"4.18.0-553.5.1.el8_10.x86_64",
	"4.18.0-553.66.1.el8_10.x86_64",
	"4.18.0-513.24.1.el8_9.x86_64",
	"4.18.0-553.el8.x86_64",
	"4.18.0-553.el8_10.x86_64+debug",
	"5.15.0-300.163.18.el8uek.x86_64",
	"5.15.0-300.163.18.7.el8uek.x86_64",
	"6.1.0-9-amd64",
	"6.1.0-010-amd64",
	"6.1.0-10-amd64",
};

static void order_agrees_with_rpm(void **state UNUSED)
{
	array_for_each(left, releases, ARRAY_SIZE(releases))
		array_for_each(right, releases, left - releases + 1) {
			int order = compare_releases(*left, *right);

			assert_int_equal(order < 0, compare_releases(*right, *left) > 0);
			shell("[ $(rpm --eval '%%{lua:print(rpm.vercmp(\"%s\", \"%s\"))}') = %d ]",
			      *left, *right, (order > 0) - (order < 0));
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(order_agrees_with_rpm) };

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
