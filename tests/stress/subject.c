// SPDX-License-Identifier: GPL-2.0
/* The traced workload. A round fires every source, and always comes to the same digest. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "stress.h"

#define BLOCK 4096
#define DEPTH 3
#define SELF "/proc/self/exe"

/* Not in .bss, which has no place in the file. */
volatile unsigned short semaphore __attribute__((section(".data")));

static u64 block[BLOCK / sizeof(u64)] __attribute__((aligned(BLOCK)));
static int disk;
static aio_context_t context;
static struct {
	int fd;
	struct io_uring_params params;
	char *rings;
	struct io_uring_sqe *entry;
} uring;

/* What descend() does when all its calls are under way. */
static void (*at_bottom)(void);
static jmp_buf way_out;

__attribute__((noipa)) u64 marked(u64 value)
{
	return ot_hash_mix(value, 1);
}

__attribute__((noipa)) u64 descend(unsigned int depth, u64 value)
{
	if (!depth && at_bottom)
		at_bottom();
	return ot_hash_mix(depth ? descend(depth - 1, value + 1) : marked(value), value);
}

static u64 descend_to(void (*action)(void))
{
	at_bottom = action;
	return descend(DEPTH, 0);
}

static void nap(void)
{
	usleep(2000);
}

static void leap(void)
{
	longjmp(way_out, 1);
}

static void *map_uring(off_t part)
{
	void *map = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, uring.fd, part);

	must(-(map == MAP_FAILED), "io_uring's rings");
	return map;
}

static void open_disk(const char *path)
{
	disk = must(open(path, O_RDWR | O_DIRECT), path);
	context = 0;
	must(syscall(SYS_io_setup, 1, &context), "io_setup");
	memset(&uring, 0, sizeof(uring));
	uring.fd = (int)syscall(SYS_io_uring_setup, 1, &uring.params);
	if (uring.fd < 0 && errno == ENOSYS)
		return;
	must(uring.fd, "io_uring_setup");
	uring.rings = map_uring(IORING_OFF_SQ_RING);
	uring.entry = map_uring(IORING_OFF_SQES);
}

static long read_directly(off_t offset)
{
	return pread(disk, block, BLOCK, offset);
}

static long read_by_aio(off_t offset)
{
	struct iocb iocb = { .aio_fildes = disk,
			     .aio_buf = (size_t)block,
			     .aio_nbytes = BLOCK,
			     .aio_offset = offset };
	struct io_event event = { .res = -1 };

	if (syscall(SYS_io_submit, context, 1, &(struct iocb *){ &iocb }) == 1)
		while (syscall(SYS_io_getevents, context, 1, 1, &event, NULL) < 0 && errno == EINTR)
			;
	return event.res;
}

/* The ring has one entry, so its index array can stay zero. Without io_uring it uses AIO. */
static long read_by_uring(off_t offset)
{
	const struct io_uring_cqe *events;
	u32 *head;

	if (uring.fd < 0)
		return read_by_aio(offset);
	events = (void *)(uring.rings + uring.params.cq_off.cqes);
	head = (u32 *)(uring.rings + uring.params.cq_off.head);
	*uring.entry = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					      .fd = disk,
					      .addr = (size_t)block,
					      .len = BLOCK,
					      .off = offset,
					      .user_data = 1 };
	++*(u32 *)(uring.rings + uring.params.sq_off.tail);
	must(syscall(SYS_io_uring_enter, uring.fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0),
	     "io_uring_enter");
	return events[(*head)++ % uring.params.cq_entries].res;
}

static long (*const ways_to_read[])(off_t offset) = { read_directly, read_by_aio, read_by_uring };

static u64 one_round(void)
{
	u64 digest;

	if (!setjmp(way_out))
		descend_to(leap);
	digest = descend_to(nap) + (getppid() > 0);
	for (size_t way = 0; way < ARRAY_SIZE(ways_to_read); way++) {
		memset(block, 0, BLOCK);
		digest = ot_hash_mix(digest, ways_to_read[way](way * BLOCK));
		digest = ot_hash_mix(digest, ot_text_id((char *)block, BLOCK, 0));
	}
	return digest;
}

static u64 first_round(const char *path)
{
	open_disk(path);
	return one_round();
}

static void check_round(u64 digest)
{
	if (one_round() != digest)
		errx(1, "a round came to another result");
}

/* The first round is to run before any probe exists, and the input is to end after the last. */
void run_subject(long pause_ms, char **words)
{
	const u8 *code[] = { (const u8 *)descend, (const u8 *)marked };
	const u8 first_bytes[] = { READ_ONCE(*code[0]), READ_ONCE(*code[1]) };
	u64 digest = first_round(words[0]);
	long rounds = 0;

	puts("ready");
	for (; !poll(&(struct pollfd){ .events = POLLIN }, 1, (int)pause_ms); rounds++)
		check_round(digest);
	if (semaphore || *code[0] != first_bytes[0] || *code[1] != first_bytes[1])
		errx(1, "a breakpoint was left, or the semaphore at %u", semaphore);
	printf("%ld\n", rounds);
}

/* Its status is the one thing that it has to get right. */
void run_child(long unused, char **words)
{
	(void)unused, (void)words;
	_exit(descend_to(NULL) % 256);
}

static void execute(void)
{
	execl(SELF, "stress", "child", "0", NULL);
	err(1, SELF);
}

static pid_t forked;

/* Both processes return through the probed calls. */
static void fork_here(void)
{
	forked = must(fork(), "fork");
}

static void *execute_in_probed_call(void *unused)
{
	descend_to(execute);
	return unused;
}

static pid_t spawn_child(long number)
{
	pthread_t thread;
	pid_t child;
	u64 result;

	if (number % 3 == 0) {
		child = vfork(); /* NOLINT(bugprone-unsafe-functions): vfork is under test */
		if (!child)
			execute(); /* NOLINT(clang-analyzer-unix.Vfork): it only calls exec */
		return must(child, "vfork");
	}
	result = descend_to(fork_here);
	if (forked)
		return forked;
	if (number % 3 == 1)
		_exit(result % 256);
	/* The thread takes over the process's id. */
	pthread_create(&thread, NULL, execute_in_probed_call, NULL);
	for (;;)
		pause();
}

static void kill_in_a_round(const char *path)
{
	pid_t victim = must(fork(), "fork");
	int status;

	if (!victim)
		for (u64 digest = first_round(path);;)
			check_round(digest);
	usleep(random_below(100000) >> random_below(4));
	kill(victim, SIGKILL);
	if (waitpid(victim, &status, 0) < 0 || status != SIGKILL)
		errx(1, "a victim ended by itself, with status %#x", status);
}

void run_storm(long count, char **words)
{
	int wanted = descend_to(NULL) % 256, status;

	for (long round = 1; round <= count; round++) {
		pid_t children[6];

		for (size_t i = 0; i < ARRAY_SIZE(children); i++)
			children[i] = spawn_child(i);
		kill_in_a_round(words[0]);
		for (size_t i = 0; i < ARRAY_SIZE(children); i++)
			if (waitpid(children[i], &status, 0) < 0 || status != W_EXITCODE(wanted, 0))
				errx(1, "child %zu ended with status %#x", i, status);
		printf("%ld\n", round);
	}
}

void run_reader(long unused, char **words)
{
	size_t way;

	(void)unused;
	for (way = 0; way + 1 < ARRAY_SIZE(ways_to_read) && must(fork(), "fork"); way++)
		;
	open_disk(words[0]);
	while (ways_to_read[way](0) == BLOCK)
		;
	while (wait(NULL) > 0)
		;
}
