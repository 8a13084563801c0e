// SPDX-License-Identifier: GPL-2.0
// build: -pthread
/*
 * Asynchronous I/O of the kinds that fio does not make, by bare system calls. Each scenario checks
 * what the kernel answers. aio-loop and uring-loop follow the protocol of bench_loop.c.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
	BLOCK = 4096,
	DEPTH = 16,
	NO_FILE = 999,
	SKIP_EVENT = 1 << 6, /* IOSQE_CQE_SKIP_SUCCESS, which older headers lack */
};

static char block[2 * BLOCK] __attribute__((aligned(BLOCK)));
static struct iovec vector[] = { { block, 1024 }, { block + BLOCK, 512 } };
static int file;

static void expect(long result, long wanted, const char *what)
{
	if (result != wanted)
		err(1, "%s gave %ld, not %ld", what, result, wanted);
}

static aio_context_t new_context(void)
{
	aio_context_t context = 0;

	expect(syscall(SYS_io_setup, DEPTH, &context), 0, "io_setup");
	return context;
}

static struct iocb iocb_of(int op, void *buffer, size_t length, long offset)
{
	return (struct iocb){ .aio_lio_opcode = op,
			      .aio_fildes = file,
			      .aio_buf = (uintptr_t)buffer,
			      .aio_nbytes = length,
			      .aio_offset = offset };
}

static void submit(aio_context_t context, struct iocb *iocbs, int count, int accepted)
{
	struct iocb *list[DEPTH];

	for (int i = 0; i < count; i++)
		list[i] = &iocbs[i];
	expect(syscall(SYS_io_submit, context, count, list), accepted ?: -1, "io_submit");
}

static void submit_reads(aio_context_t context, int count)
{
	static struct iocb iocbs[DEPTH];

	for (int i = 0; i < count; i++)
		iocbs[i] = iocb_of(IOCB_CMD_PREAD, block, BLOCK, 0);
	submit(context, iocbs, count, count);
}

static void reap(aio_context_t context, int count, long call)
{
	struct io_event events[DEPTH];

	expect(syscall(call, context, count, count, events, NULL, NULL), count, "reaping");
}

static int accepted_count;

static void *reap_late(void *context)
{
	usleep(50000);
	reap((aio_context_t)context, accepted_count, SYS_io_pgetevents);
	return NULL;
}

/* A kernel without IOCB_CMD_POLL refuses it with EINVAL. */
static int has_aio_poll(void)
{
	struct iocb iocb = { .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = 1, .aio_buf = POLLOUT };
	aio_context_t context = new_context();

	if (syscall(SYS_io_submit, context, 1, &(struct iocb *){ &iocb }) != 1)
		return 0;
	reap(context, 1, SYS_io_getevents);
	return 1;
}

/*
 * Five I/Os and, if the kernel has it, a poll are accepted. Another thread reaps them 50 ms later.
 */
static void aio_shapes(void)
{
	struct iocb iocbs[] = {
		iocb_of(IOCB_CMD_PREAD, block, 4096, 8192),
		iocb_of(IOCB_CMD_PREADV, vector, 2, 512),
		iocb_of(IOCB_CMD_PWRITE, block, 2048, 16384),
		iocb_of(IOCB_CMD_PWRITEV, vector, 2, 1024),
		iocb_of(IOCB_CMD_FDSYNC, NULL, 0, 0),
		{ .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = 1, .aio_buf = POLLOUT },
		{ .aio_fildes = NO_FILE },
		iocb_of(IOCB_CMD_PREAD, block, 512, 0),
	};
	aio_context_t context = new_context();
	pthread_t reaper;

	accepted_count = 5 + has_aio_poll();
	submit(context, iocbs, 8, accepted_count);
	submit(context, &iocbs[6], 2, 0);
	expect(syscall(SYS_io_submit, context, 1L << 40, NULL), -1, "io_submit");
	expect(pthread_create(&reaper, NULL, reap_late, (void *)context), 0, "pthread_create");
	pthread_join(reaper, NULL);
}

/* Reaps 3, and leaves 5 to io_destroy(), 2 to exec and 7 to the exit. */
static void aio_abandon(void)
{
	aio_context_t kept = new_context(), destroyed = new_context();

	submit_reads(kept, 3);
	submit_reads(destroyed, 5);
	expect(syscall(SYS_io_destroy, destroyed), 0, "io_destroy");
	reap(kept, 3, SYS_io_getevents);
	submit_reads(kept, 2);
	execl("/proc/self/exe", "io_subject", "aio-exit", "/proc/self/exe", NULL);
	err(1, "exec");
}

static void aio_exit(void)
{
	submit_reads(new_context(), 7);
}

static void *submit_and_reap(void *shared)
{
	aio_context_t own = new_context();

	for (int i = 0; i < 500; i++) {
		struct iocb iocb = iocb_of(IOCB_CMD_PREAD, block, BLOCK, 0);

		/* The same iocb in two contexts is two I/Os. Any thread may get the shared one. */
		iocb.aio_data = i;
		submit(own, &iocb, 1, 1);
		submit((aio_context_t)shared, &iocb, 1, 1);
		reap(own, 1, SYS_io_getevents);
		reap((aio_context_t)shared, 1, SYS_io_getevents);
	}
	submit_reads(own, 2);
	return NULL;
}

/* Four threads reap 4,000 reads from five contexts, and leave 8. */
static void aio_threads(void)
{
	void *shared = (void *)new_context();
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		expect(pthread_create(&threads[i], NULL, submit_and_reap, shared), 0, "a thread");
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* Names 5,000 contexts that do not exist, and then reads once through each of 4,100 that do. */
static void aio_contexts(void)
{
	struct iocb iocb = iocb_of(IOCB_CMD_PREAD, block, BLOCK, 0);

	for (aio_context_t page = 1; page <= 5000; page++)
		submit(page * BLOCK, &iocb, 1, 0);
	for (int i = 0; i < 4100; i++) {
		aio_context_t context = 0;

		expect(syscall(SYS_io_setup, 1, &context), 0, "io_setup");
		submit_reads(context, 1);
		reap(context, 1, SYS_io_getevents);
	}
}

/* Takes events straight from the kernel's ring, and no two iocbs look alike. */
static void bypass(int count)
{
	aio_context_t context = new_context();
	volatile struct {
		unsigned int id, size, head, tail;
	} *ring = (void *)context;
	struct iocb iocbs[10];

	for (int i = 0; i < count; i++) {
		iocbs[i % 10] = iocb_of(IOCB_CMD_PREAD, block, 1, 0);
		iocbs[i % 10].aio_data = i;
		if (i % 10 == 9) {
			submit(context, iocbs, 10, 10);
			ring->head = ring->tail;
		}
	}
}

static void aio_bypass(void)
{
	bypass(60000);
}

static void aio_bypass_widely(void)
{
	for (int i = 0; i < 10; i++)
		bypass(16000);
}

static struct {
	int fd;
	struct io_uring_params params;
	char *rings;
	struct io_uring_sqe *entries;
	uint64_t cookie;
} uring;

static void *map_uring(off_t part)
{
	void *map = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, uring.fd, part);

	if (map == MAP_FAILED)
		err(1, "io_uring");
	return map;
}

static void open_uring(void)
{
	uring.fd = (int)syscall(SYS_io_uring_setup, 1, &uring.params);
	uring.rings = map_uring(IORING_OFF_SQ_RING);
	uring.entries = map_uring(IORING_OFF_SQES);
	uring.cookie = 1;
}

/* The ring has one entry, so its index array can stay zero. Waits for that many events. */
static void enter_uring(struct io_uring_sqe entry, int events)
{
	*uring.entries = entry;
	uring.entries->user_data = uring.cookie;
	++*(unsigned int *)(uring.rings + uring.params.sq_off.tail);
	expect(syscall(SYS_io_uring_enter, uring.fd, 1, events, IORING_ENTER_GETEVENTS, NULL, 0), 1,
	       "io_uring_enter");
	*(unsigned int *)(uring.rings + uring.params.cq_off.head) += events;
}

static void run_uring(int op, int fd, void *buffer, unsigned int length, long offset, int flags)
{
	enter_uring((struct io_uring_sqe){ .opcode = op,
					   .flags = flags,
					   .fd = fd,
					   .addr = (uintptr_t)buffer,
					   .len = length,
					   .off = offset },
		    !(flags & SKIP_EVENT));
}

/* The I/Os of aio_shapes(); then no I/O, a refused one, and one that asks for no event. */
static void uring_shapes(void)
{
	open_uring();
	run_uring(IORING_OP_READ, file, block, 4096, 8192, 0);
	run_uring(IORING_OP_READV, file, vector, 2, 512, 0);
	run_uring(IORING_OP_WRITE, file, block, 2048, 16384, 0);
	run_uring(IORING_OP_WRITEV, file, vector, 2, 1024, 0);
	run_uring(IORING_OP_FSYNC, file, NULL, 0, 0, 0);
	run_uring(IORING_OP_NOP, -1, NULL, 0, 0, 0);
	run_uring(IORING_OP_READ, NO_FILE, block, 512, 0, 0);
	run_uring(IORING_OP_READ, file, block, 512, 0, SKIP_EVENT);
}

/* Reads of 512 bytes: two under way with one user_data, one with it alone, and one with none. */
static void uring_cookies(void)
{
	struct io_uring_sqe read = {
		.opcode = IORING_OP_READ, .addr = (uintptr_t)block, .len = 512, .off = -1
	};
	int ends[2];

	open_uring();
	expect(pipe(ends), 0, "pipe");
	read.fd = ends[0];
	enter_uring(read, 0);
	enter_uring(read, 0);
	expect(write(ends[1], block, 1024), 1024, "write");
	expect(syscall(SYS_io_uring_enter, uring.fd, 0, 2, IORING_ENTER_GETEVENTS, NULL, 0), 0,
	       "io_uring_enter");
	*(unsigned int *)(uring.rings + uring.params.cq_off.head) += 2;
	run_uring(IORING_OP_READ, file, block, 512, 0, 0);
	uring.cookie = 0;
	run_uring(IORING_OP_READ, file, block, 512, 0, 0);
}

static void sync_shapes(void)
{
	expect(pread(file, block, 4096, 8192), 4096, "pread");
	expect(preadv(file, vector, 2, 512), 1536, "preadv");
	expect(pwrite(file, block, 2048, 16384), 2048, "pwrite");
	expect(pwritev(file, vector, 2, 1024), 1536, "pwritev");
	expect(fdatasync(file), 0, "fdatasync");
}

static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* With no context it uses io_uring. */
static void loop(aio_context_t context)
{
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		long count = strtol(line, NULL, 10), start = now_ns();

		for (long i = 0; i < count; i++) {
			if (context) {
				submit_reads(context, 1);
				reap(context, 1, SYS_io_getevents);
			} else {
				run_uring(IORING_OP_READ, file, block, BLOCK, 0, 0);
			}
		}
		printf("{\"count\": %ld, \"elapsed_ns\": %ld}\n", count, now_ns() - start);
		fflush(stdout);
	}
}

static void aio_loop(void)
{
	loop(new_context());
}

static void uring_loop(void)
{
	open_uring();
	loop(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
		int flags;
	} scenarios[] = {
		{ "sync-shapes", sync_shapes, O_RDWR },
		{ "aio-shapes", aio_shapes, O_RDWR },
		{ "uring-shapes", uring_shapes, O_RDWR },
		{ "uring-cookies", uring_cookies, O_RDONLY },
		{ "aio-abandon", aio_abandon, O_RDONLY },
		{ "aio-exit", aio_exit, O_RDONLY },
		{ "aio-threads", aio_threads, O_RDONLY },
		{ "aio-contexts", aio_contexts, O_RDONLY },
		{ "aio-bypass", aio_bypass, O_RDONLY },
		{ "aio-bypass-widely", aio_bypass_widely, O_RDONLY },
		{ "aio-loop", aio_loop, O_RDONLY | O_DIRECT },
		{ "uring-loop", uring_loop, O_RDONLY | O_DIRECT },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) != 0)
			continue;
		file = open(argv[2], scenarios[i].flags);
		if (file < 0)
			err(1, "%s", argv[2]);
		scenarios[i].run();
		return 0;
	}
	errx(2, "usage: io_subject SCENARIO FILE");
}
