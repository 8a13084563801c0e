// SPDX-License-Identifier: GPL-2.0
/*
 * Uses /dev/oratrace as oractl never would. Prints how many requests it made, or exits with 1.
 *
 *   malformed ROUNDS   requests with one member broken: each must be refused
 *   demoted            a descriptor that was opened before giving up root: all must be refused
 *   reader             the same as a member of the reader group, whose id is nobody's
 *   trap NS            tells the governor that this is what a uprobe's trap costs
 *   crowd SITES        calls a function with so many uprobes until it is throttled, and says why
 *   churn ROUNDS       threads that read and reset probes while those fire and are deleted
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "oratrace/abi.h"

#define NOBODY 65534
#define KEYS 3000
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const unsigned int known[] = {
	OT_IOC_MODULE_INFO, OT_IOC_CALIBRATE,  OT_IOC_CREATE,	 OT_IOC_ADD_SITE,
	OT_IOC_START,	    OT_IOC_STOP,       OT_IOC_RESUME,	 OT_IOC_RESET,
	OT_IOC_DELETE,	    OT_IOC_PROBE_INFO, OT_IOC_SITE_INFO, OT_IOC_READ_ROWS,
	OT_IOC_READ_BLOCKS, OT_IOC_READ_TEXT,  OT_IOC_ADD_LABEL, OT_IOC_CREATE_RING,
};

/* A histogram of getppid's first register by that register. */
static const struct ot_insn program = { .op = OT_OP_RECORD,
					.flags = OT_INSN_LAST,
					.count = 2,
					.operand = { { OT_REG, 14, ~0ULL },
						     { OT_REG, 14, ~0ULL } } };
static const struct ot_probe_spec good_probe = {
	.abi_version = OT_ABI_VERSION,
	.nr_tables = 1,
	.name = "raw",
	.table = { { .kind = OT_TABLE_HISTOGRAM, .scale = 1, .nr_columns = 1 } },
};

static __thread char buffer[OT_READ_MIN_SIZE];
static int device;
static long requests;
static volatile bool finished;

static int open_device(void)
{
	int fd = open("/dev/" OT_DEVICE_NAME, O_RDWR);

	if (fd < 0)
		err(1, "open");
	return fd;
}

static void expect(int error, unsigned int number, void *argument, const char *what)
{
	int got = ioctl(device, number, argument) ? errno : 0;

	if (got != error)
		errx(1, "%s: '%s' in place of '%s'", what, strerror(got), strerror(error));
	__atomic_add_fetch(&requests, 1, __ATOMIC_RELAXED);
}

static __u32 create(void)
{
	struct ot_probe_spec spec = good_probe;

	expect(0, OT_IOC_CREATE, &spec, "a good probe");
	return spec.id;
}

static struct ot_site_spec good_site(__u32 probe, const struct ot_insn *insn)
{
	return (struct ot_site_spec){ .probe = probe,
				      .source = OT_SOURCE_SYSCALL,
				      .offset = SYS_getppid,
				      .insns[OT_PHASE_ENTRY] = (size_t)insn,
				      .nr_insns[OT_PHASE_ENTRY] = 1 };
}

static struct ot_read good_read(__u32 probe)
{
	return (struct ot_read){ .probe = probe, .size = sizeof(buffer), .buffer = (size_t)buffer };
}

static void start(__u32 probe)
{
	struct ot_site_spec site = good_site(probe, &program);

	expect(0, OT_IOC_ADD_SITE, &site, "a good site");
	expect(0, OT_IOC_START, &probe, "a good start");
}

/* From least to most, and often at the lower end. */
static __u64 from(__u64 least, __u64 most)
{
	return least + (random() % (most - least + 1) >> random() % 32);
}

/* Sends the good request that RESET makes, with one change. */
#define REFUSED(error, change)                            \
	do {                                              \
		RESET;                                    \
		change;                                   \
		expect(error, number, &request, #change); \
	} while (0)

#define UNENDED(text) memset(text, 'x', sizeof(text))

static void break_probes(void)
{
	const unsigned int number = OT_IOC_CREATE;
	struct ot_probe_spec request;
	struct ot_table_spec *table = request.table;

#define RESET (request = good_probe)
	REFUSED(EPROTO, request.abi_version ^= from(1, ~0U));
	REFUSED(EINVAL, request.flags = 1U << from(16, 31));
	REFUSED(EINVAL, request.flags = OT_PROBE_UNGOVERNED);
	REFUSED(EINVAL, request.pid = -(int)from(1, 1 << 30));
	REFUSED(ESRCH, request.pid = from(1 << 23, 1 << 30));
	REFUSED(EINVAL, request.thread_vars = from(OT_MAX_THREAD_VARS + 1, 0xffff));
	REFUSED(EINVAL, request.frame_vars = from(OT_MAX_FRAME_VARS + 1, 0xffff));
	REFUSED(EINVAL, request.nr_group_rules = from(OT_MAX_GROUP_RULES + 1, 0xffff));
	REFUSED(EINVAL, request.nr_tables = from(OT_MAX_TABLES + 1, 0xffff));
	REFUSED(EINVAL, request.name[1] = from(1, ' '));
	REFUSED(EINVAL, UNENDED(request.name));
	REFUSED(EINVAL, UNENDED(request.description));
	REFUSED(EINVAL, UNENDED(table->column[0].name));
	REFUSED(EINVAL, table->kind = from(OT_TABLE_KINDS, 0xffff));
	REFUSED(EINVAL, table->kind = OT_TABLE_LINEAR);
	REFUSED(EINVAL, table->flags = 1U << from(8, 15));
	REFUSED(EINVAL, table->nr_columns = from(OT_MAX_COLUMNS + 1, 0xffff));
	REFUSED(EINVAL, table->column[0].type = from(OT_COLUMN_TYPES, 0xffff));
	REFUSED(EEXIST, (void)"the same name");
#undef RESET
}

static void break_sites(__u32 probe)
{
	const unsigned int number = OT_IOC_ADD_SITE;
	struct ot_site_spec request;
	struct ot_insn insn;

#define RESET (insn = program, request = good_site(probe, &insn))
	REFUSED(ENOENT, request.probe += from(1, 1 << 30));
	REFUSED(EINVAL, request.source = from(OT_SOURCES, 0xffff));
	REFUSED(EINVAL, request.flags = 1U << from(8, 15));
	REFUSED(EINVAL, request.reserved = from(1, 0xffff));
	REFUSED(EINVAL, request.max_active = from(1, ~0U));
	REFUSED(EINVAL, request.offset = from(OT_MAX_SYSCALLS, ~0U));
	REFUSED(EINVAL, UNENDED(request.name));
	REFUSED(EINVAL, request.nr_insns[OT_PHASE_ORIGIN] = 1);
	REFUSED(EINVAL, request.nr_insns[OT_PHASE_ENTRY] = from(OT_MAX_INSNS + 1, 0xffff));
	REFUSED(EFAULT, request.insns[OT_PHASE_ENTRY] = from(0, 2048));
	REFUSED(EBADF, (request.source = OT_SOURCE_UPROBE, request.fd = from(100, 1 << 30)));
	REFUSED(EINVAL, (request.source = OT_SOURCE_UPROBE, request.fd = device));
	REFUSED(EINVAL, insn.op = from(OT_OPS, 0xff));
	REFUSED(EINVAL, insn.flags = from(2, 0xff));
	REFUSED(EINVAL, insn.aux = from(1, 0xff));
	REFUSED(EINVAL, insn.count = from(3, 0xff));
	REFUSED(EINVAL, insn.branch = from(1, 0xffff));
	REFUSED(EINVAL, insn.operand[0].space = from(OT_SPACES, ~0U));
	REFUSED(EINVAL, insn.operand[1].index = from(OT_REGS, ~0U));
#undef RESET
}

static void break_reads(__u32 probe)
{
	const unsigned int number = OT_IOC_READ_ROWS;
	struct ot_read request;

#define RESET (request = good_read(probe))
	REFUSED(ESTALE, request.epoch = from(1, ~0U));
	REFUSED(EINVAL, request.table = from(1, ~0U));
	REFUSED(EINVAL, request.size = from(0, OT_READ_MIN_SIZE - 1));
	REFUSED(EINVAL, request.size = from(OT_READ_MAX_SIZE + 1, ~0U));
	REFUSED(EINVAL, request.position = from(1, ~0U));
	RESET;
#undef RESET
	expect(EINVAL, OT_IOC_READ_BLOCKS, &request, "blocks of a histogram");
}

static void break_others(__u32 probe)
{
	struct ot_text_io label = { probe, 0, from(OT_MAX_TEXT + 1, 0xffff), 1, (size_t)buffer };
	unsigned int number = known[random() % COUNT(known)];

	expect(ENOTTY, number ^ from(1, _IOC_SIZEMASK) << _IOC_SIZESHIFT, buffer, "another size");
	expect(ENOTTY, number + 0x80, buffer, "another number");
	expect(EFAULT, number, NULL, "no argument");
	expect(EINVAL, OT_IOC_ADD_LABEL, &label, "a long label");
	expect(EINVAL, OT_IOC_START, &probe, "no sites");
	expect(EINVAL, OT_IOC_CREATE_RING, &(__u32){ from(0, ~0U) | 1 }, "an odd ring");
	expect(EINVAL, OT_IOC_CALIBRATE, &(struct ot_calibration){ from(OT_TRAPS, ~0U), 1 },
	       "trap");
}

static void malformed(long rounds)
{
	__u32 probe = create();
	struct ot_read read = good_read(probe);

	while (rounds--) {
		break_probes();
		break_sites(probe);
		break_reads(probe);
		break_others(probe);
	}
	start(probe);
	syscall(SYS_getppid, 1);
	expect(0, OT_IOC_READ_ROWS, &read, "a good read");
	if (!read.size)
		errx(1, "the good probe has no rows");
}

static void demoted(void)
{
	expect(0, OT_IOC_CREATE_RING, &(__u32){ OT_RING_MIN_SIZE }, "a good ring");
	if (setuid(NOBODY))
		err(1, "setuid");
	for (size_t i = 0; i < COUNT(known); i++)
		expect(EPERM, known[i], buffer, "without privilege");
	if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0) != MAP_FAILED)
		errx(1, "the ring can be mapped without privilege");
}

static bool only_reads(unsigned int number)
{
	return number == OT_IOC_MODULE_INFO || number == OT_IOC_PROBE_INFO ||
	       number == OT_IOC_SITE_INFO || number == OT_IOC_READ_ROWS ||
	       number == OT_IOC_READ_BLOCKS || number == OT_IOC_READ_TEXT;
}

static void read_as_reader(__u32 probe, bool is_shared)
{
	struct ot_read read = good_read(probe);
	struct ot_text_io label = {
		.probe = probe, .flags = OT_TEXT_LABEL, .id = 1, .buffer = (size_t)buffer
	};
	int error = is_shared ? 0 : ENOENT;

	expect(error, OT_IOC_PROBE_INFO, &(struct ot_probe_info){ .id = probe }, "a probe");
	expect(error, OT_IOC_SITE_INFO, &(struct ot_site_info){ .probe = probe }, "a site");
	expect(error, OT_IOC_READ_TEXT, &label, "a label");
	expect(error ?: EINVAL, OT_IOC_READ_BLOCKS, &read, "blocks of a histogram");
	expect(error, OT_IOC_READ_ROWS, &read, "rows");
}

static __u32 start_labelled(const char *name, __u32 flags)
{
	const struct ot_insn read_text = {
		.op = OT_OP_TEXT_READ, .flags = OT_INSN_LAST, .count = 2, .imm = 8
	};
	struct ot_text_io label = { .id = 1, .length = 1, .buffer = (size_t)name };
	struct ot_probe_spec spec = good_probe;
	struct ot_site_spec site;

	snprintf(spec.name, sizeof(spec.name), "%s", name);
	spec.flags = flags;
	expect(0, OT_IOC_CREATE, &spec, name);
	site = good_site(spec.id, &read_text);
	expect(flags & OT_PROBE_SHARED ? EINVAL : 0, OT_IOC_ADD_SITE, &site, "reading text");
	site = good_site(spec.id, &program);
	site.offset = SYS_getpgrp;
	expect(0, OT_IOC_ADD_SITE, &site, "a good site");
	label.probe = spec.id;
	expect(0, OT_IOC_ADD_LABEL, &label, "a good label");
	expect(0, OT_IOC_START, &spec.id, "starting");
	return spec.id;
}

static void reader(void)
{
	__u32 shared = start_labelled("shared", OT_PROBE_SHARED);
	__u32 private = start_labelled("private", 0);

	expect(0, OT_IOC_CREATE_RING, &(__u32){ OT_RING_MIN_SIZE }, "a good ring");
	if (setgid(NOBODY) || setuid(NOBODY))
		err(1, "setuid");
	read_as_reader(shared, true);
	read_as_reader(private, false);
	for (size_t i = 0; i < COUNT(known); i++) {
		memcpy(buffer, &shared, sizeof(shared));
		if (!only_reads(known[i]))
			expect(EPERM, known[i], buffer, "a reader's change");
	}
	if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0) != MAP_FAILED)
		errx(1, "a reader can map the ring");
}

static void *fire(void *unused)
{
	for (long hit = 0; !finished; hit++)
		syscall(SYS_getppid, hit % KEYS);
	return unused;
}

static void check_rows(size_t size)
{
	for (const char *at = buffer; at < buffer + size;) {
		const struct ot_row *row = (const struct ot_row *)at;

		if (row->nr_buckets != 1 || row->min != row->max || (__u64)row->min != row->key[0])
			errx(1, "the row of %llu is torn", row->key[0]);
		at += sizeof(*row) + sizeof(struct ot_bucket);
	}
}

static __u32 churned_probe;

static void *read_rows(void *unused)
{
	struct ot_probe_info info;
	int fd = open_device();

	while (!finished) {
		struct ot_read read;

		info.id = __atomic_load_n(&churned_probe, __ATOMIC_RELAXED);
		info.reserved = 0;
		if (ioctl(fd, OT_IOC_PROBE_INFO, &info))
			continue;
		read = good_read(info.id);
		read.epoch = info.status.epoch;
		for (; !ioctl(fd, OT_IOC_READ_ROWS, &read) && read.size;
		     read.size = sizeof(buffer)) {
			check_rows(read.size);
			__atomic_add_fetch(&requests, 1, __ATOMIC_RELAXED);
		}
		if (random() % 4 == 0)
			ioctl(fd, OT_IOC_RESET, &info.id);
	}
	return unused;
}

static void *read_proc(void *unused)
{
	while (!finished) {
		int fd = open("/proc/" OT_DEVICE_NAME "/histograms", O_RDONLY);

		if (read(fd, buffer, sizeof(buffer)) < 0)
			err(1, "histograms");
		close(fd);
	}
	return unused;
}

static void churn(long rounds)
{
	void *(*const jobs[])(void *) = { fire, fire, read_rows, read_rows, read_proc };
	pthread_t thread[COUNT(jobs)];

	for (size_t i = 0; i < COUNT(jobs); i++)
		pthread_create(&thread[i], NULL, jobs[i], NULL);
	while (rounds--) {
		__u32 probe = create();

		__atomic_store_n(&churned_probe, probe, __ATOMIC_RELAXED);
		start(probe);
		usleep(from(10000, 100000));
		expect(0, OT_IOC_DELETE, &probe, "delete");
	}
	finished = true;
	for (size_t i = 0; i < COUNT(jobs); i++)
		pthread_join(thread[i], NULL);
}

static void set_trap_cost(__u32 ns)
{
	for (__u32 trap = OT_TRAP_UPROBE; trap <= OT_TRAP_UPROBE_STEPPED; trap++)
		expect(0, OT_IOC_CALIBRATE, &(struct ot_calibration){ trap, ns }, "a trap's cost");
}

/* The linker's: where the file's first byte is mapped. */
extern const char __executable_start[];

static __attribute__((noipa)) void crowded(void)
{
}

static void crowd(long sites)
{
	const struct ot_insn decline = { .op = OT_OP_DECLINE };
	struct ot_probe_info info = { .spec = good_probe };
	struct ot_site_spec site;

	info.spec.pid = getpid();
	expect(0, OT_IOC_CREATE, &info.spec, "a probe on ourselves");
	site = good_site(info.spec.id, &decline);
	site.source = OT_SOURCE_UPROBE;
	site.fd = open("/proc/self/exe", O_RDONLY);
	site.offset = (const char *)crowded - __executable_start;
	while (sites--)
		expect(0, OT_IOC_ADD_SITE, &site, "a uprobe");
	expect(0, OT_IOC_START, &info.spec.id, "a good start");
	while (info.status.state != OT_STATE_THROTTLED) {
		for (int call = 0; call < 1000; call++)
			crowded();
		expect(0, OT_IOC_PROBE_INFO, &info, "its state");
	}
	puts(info.status.reason);
}

int main(int argc, char **argv)
{
	device = open_device();
	if (argc == 3 && !strcmp(argv[1], "malformed"))
		malformed(strtol(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "churn"))
		churn(strtol(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "crowd"))
		crowd(strtol(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "trap"))
		set_trap_cost(strtol(argv[2], NULL, 10));
	else if (argc == 2 && !strcmp(argv[1], "demoted"))
		demoted();
	else if (argc == 2 && !strcmp(argv[1], "reader"))
		reader();
	else
		return 2;
	printf("%ld\n", requests);
	return 0;
}
