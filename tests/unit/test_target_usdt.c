// SPDX-License-Identifier: GPL-2.0
/* USDT notes against readelf, and the operand parser. */
#include "target_fixture.h"

#include <sys/user.h>

#include "target/usdt.h"

/* ptrace's registers start with the kernel's struct pt_regs. */
#define AT(name) offsetof(struct user_regs_struct, name)

static void check_against_readelf(const char *path)
{
	struct binary *binary __binary = open_binary(path);
	char *truth __free = run("readelf -n %s | awk '/Provider:/ { p = $2 } /Name:/ { n = $2 }"
				 "/Location:/ { l = $2; s = $6 }"
				 "/Arguments:/ { print p, n, l, s, NF - 1 }'",
				 path);
	struct usdt_site *sites __free = NULL;
	char *rest = truth;
	size_t count;

	assert_ok(usdt_find(binary, "*", "*", &sites, &count));
	array_for_each(site, sites, count) {
		char *line __free = xasprintf("%s %s 0x%016lx, 0x%016lx %zu", site->note.provider,
					      site->note.name, site->site.address,
					      site->note.semaphore, site->operand_count);
		uint8_t code;

		assert_string_equal(line, strsep(&rest, "\n"));
		assert_int_equal(pread(binary->fd, &code, 1, site->site.file_offset), 1);
		assert_int_equal(code, 0x90);
		for (size_t i = 0; i < site->operand_count; i++)
			assert_int_not_equal(site->operands[i].kind, OPERAND_UNAVAILABLE);
	}
	assert_string_equal(rest, "");
}

static void postgres_agrees_with_readelf(void **state UNUSED)
{
	check_against_readelf(POSTGRES);
}

static void python_agrees_with_readelf(void **state UNUSED)
{
	check_against_readelf(PYTHON);
}

static void the_jvm_agrees_with_readelf(void **state UNUSED)
{
	check_against_readelf(LIBJVM);
}

static void every_site_has_its_own_operands(void **state UNUSED)
{
	struct binary *binary __binary = open_binary("fixed");
	uint64_t semaphore =
		take_hex(run("objdump -h fixed | awk '$2 == \".probes\" { print $6 }'"));
	uint64_t greeting = take_hex(run("nm fixed | grep greeting"));
	struct usdt_site *sites __free = NULL;
	size_t count;

	assert_refused(usdt_find(binary, "shapes", "two_sites", &sites, &count),
		       "shapes:two__sites");
	assert_refused(usdt_find(binary, "x", "two-sites", &sites, &count), "shapes:two__sites");
	assert_ok(usdt_find(binary, "shapes", "two-sites", &sites, &count));
	assert_int_equal(count, 2);
	assert_int_equal(sites[0].site.semaphore_offset, semaphore);
	assert_int_equal(sites[0].operands[1].kind, OPERAND_CONSTANT);
	assert_int_equal(sites[0].operands[1].value, -7);
	assert_int_equal(sites[1].operands[0].kind, OPERAND_SITE_RELATIVE);
	assert_int_equal(sites[1].site.address + sites[1].operands[0].value, greeting + 3);
	assert_string_equal(sites[1].operands[1].reason, "it is a floating-point number");
}

static void moved_files_are_adjusted_by_their_base(void **state UNUSED)
{
	struct binary *before __binary = open_binary("fixed");
	struct binary *after __binary = NULL;
	struct usdt_note *old __free = NULL;
	struct usdt_note *new __free = NULL;

	shell("objcopy --change-section-address .stapsdt.base+0x100000 fixed moved 2>/dev/null");
	after = open_binary("moved");
	assert_int_equal(usdt_list(before, "*", "*", &old), usdt_list(after, "*", "*", &new));
	assert_int_equal(new->address, old->address + 0x100000);
	assert_int_equal(new->semaphore, old->semaphore + 0x100000);
}

static void special_forms(void **state UNUSED)
{
	static const char *const unavailable[] = {
		"",
		"8@",
		"8@%xmm0",
		"16@%rax",
		"8@%fs:8",
		"8@8(%rip)",
		"8@absent(%rip)",
		"8@(%eax)",
		"8@(%rax",
		"8@(%rax,%rbx,3)",
		"8@$",
		"8@%rax)",
		"8@[x8]",
		"8@greeting",
		"@%rax",
		"8@$99999999999999999999",
		"8@greeting+greeting(%rip)",
		"8@thread_byte(%rip)",
	};
	struct binary *pie __binary = open_binary("pie");
	struct binary *fixed __binary = open_binary("fixed");
	struct operand high = operand_parse("-1@%ah", pie, 0);
	uint64_t greeting = take_hex(run("nm fixed | grep greeting"));

	assert_true(high.kind == OPERAND_REGISTER && high.is_signed && high.size == 1);
	assert_true(high.base.offset == AT(rax) && high.base.size == 1 && high.base.shift == 8);
	assert_int_equal(operand_parse("%R10D", pie, 0).base.size, 4);
	assert_int_equal(operand_parse("1@$-1", pie, 0).value, 255);
	assert_int_equal(operand_parse("-2@$0xffff", pie, 0).value, -1);
	assert_int_equal(operand_parse("4@greeting-8(%rip)", fixed, 100).value, greeting - 108);
	assert_int_equal(operand_parse("4@greeting(,%rax,4)", fixed, 100).value, greeting);
	assert_int_equal(operand_parse("8@$greeting+1", fixed, 100).value, greeting + 1);
	for (size_t i = 0; i < ARRAY_SIZE(unavailable); i++) {
		struct operand operand = operand_parse(unavailable[i], pie, 0);

		assert_int_equal(operand.kind, OPERAND_UNAVAILABLE);
		assert_non_null(operand.reason);
	}
}

static void random_operands_read_back_and_survive_damage(void **state UNUSED)
{
#define NAMED(name)             \
	{                       \
		#name, AT(name) \
	}
	static const struct {
		const char *name;
		size_t offset;
	} registers[] = { NAMED(rax), NAMED(rbx), NAMED(rcx), NAMED(rdx), NAMED(rsi), NAMED(rdi),
			  NAMED(rbp), NAMED(rsp), NAMED(r8),  NAMED(r9),  NAMED(r10), NAMED(r11),
			  NAMED(r12), NAMED(r13), NAMED(r14), NAMED(r15) };
	static const char noise[] = "%$@(),-+:f019ax_. \xff";
	struct binary *binary __binary = open_binary("pie");

	srandom(1);
	for (int round = 0; round < 20000; round++) {
		long base = random() % 16, index = random() % 16,
		     distance = random() - RAND_MAX / 2;
		int size = 1 << random() % 4, scale = 1 << random() % 4;
		char *text __free =
			xasprintf("%d@%ld(%%%s,%%%s,%d)", round % 2 ? -size : size, distance,
				  registers[base].name, registers[index].name, scale);
		struct operand operand = operand_parse(text, binary, 0);

		assert_int_equal(operand.kind, OPERAND_MEMORY);
		assert_int_equal(operand.size, size);
		assert_int_equal(operand.is_signed, round % 2);
		assert_int_equal(operand.value, distance);
		assert_int_equal(operand.base.offset, registers[base].offset);
		assert_int_equal(operand.index.offset, registers[index].offset);
		assert_int_equal(operand.scale, scale);

		for (int n = round % 3; n >= 0 && *text; n--)
			text[random() % strlen(text)] = noise[random() % sizeof(noise)];
		operand = operand_parse(text, binary, 0);
		assert_int_equal(operand.kind == OPERAND_UNAVAILABLE, operand.reason != NULL);
		assert_true(operand.size <= 8 && __builtin_popcount(operand.size) == 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(postgres_agrees_with_readelf),
		cmocka_unit_test(python_agrees_with_readelf),
		cmocka_unit_test(the_jvm_agrees_with_readelf),
		cmocka_unit_test(every_site_has_its_own_operands),
		cmocka_unit_test(moved_files_are_adjusted_by_their_base),
		cmocka_unit_test(special_forms),
		cmocka_unit_test(random_operands_read_back_and_survive_damage),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
