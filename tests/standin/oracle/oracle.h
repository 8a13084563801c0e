/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STANDIN_ORACLE_H
#define STANDIN_ORACLE_H

#include <libaio.h>

#include "../sga.h"
#include "version.h"

/* The compiler starts an ORACLE function with a nop; the assembler makes it the entry bytes. */
__asm__(".macro nop\n" ENTRY_BYTES "\n.endm");
#define ORACLE __attribute__((noipa, patchable_function_entry(1)))

/* Asking for the frame's address keeps the prologue even in a leaf. */
#define ENTER(name)                                                       \
	do {                                                              \
		__asm__ volatile("" : : "r"(__builtin_frame_address(0))); \
		self.process->calls[CALL_##name]++;                       \
	} while (0)

/*
 * A function whose arguments tracers read takes all six registers and ignores them. What it
 * needs itself comes seventh, on the stack, so the truth does not depend on the registers.
 */
#define IGNORED(name) u64 name __attribute__((unused))
#define REGISTERS IGNORED(rdi), IGNORED(rsi), IGNORED(rdx), IGNORED(rcx), IGNORED(r8), IGNORED(r9)
#define JUNK(n) (0xdeadbeef5eed0bad + (n) * 0x0101010101010101)
#define LOW_HALF(value) (0xbad0c0de00000000 | (u32)(value))

/* CALL(function, seventh, [RSI] = value, ...) leaves junk in the registers not named. */
#pragma GCC diagnostic ignored "-Woverride-init"
#define CALL(function, seventh, ...)                                                      \
	do {                                                                              \
		const u64 r[] = {                                                         \
			JUNK(0), JUNK(1), JUNK(2), JUNK(3), JUNK(4), JUNK(5), __VA_ARGS__ \
		};                                                                        \
		function(r[0], r[1], r[2], r[3], r[4], r[5], seventh);                    \
	} while (0)

#define SESSION(type, offset) (*(type *)(self.session + (offset)))

#define MEASURED (-1L)

struct wait {
	u32 event;
	u64 p[3];
	long us; /* the time to report, or MEASURED */
	u64 start_us;
	struct wait *outer;
};

/* `blocks` adjacent blocks, on their way into `images`. */
struct request {
	struct block first;
	u32 blocks;
	char *images;
	bool done;
	struct iocb iocb;
};

struct thread {
	struct process *process;
	const struct job *job;
	char *session;
	struct wait *wait;
	u64 pretended_us; /* how far reported times have put this thread's clock ahead */
	u64 random, step, loop_position;
	bool spinning;
	io_context_t aio;
	char *buffer;
};

extern __thread struct thread self __attribute__((tls_model("local-exec")));

static inline u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline void burn_cpu(long us)
{
	for (u64 end = now_ns() + us * 1000; now_ns() < end;)
		for (volatile int i = 0; i < 200; i++)
			;
}

/* session.c */
void create_fixed_sga(void);
void log_on(u32 slot);
void publish_session(bool visible);
const struct cursor *use_statement(u32 statement);
void append_record(enum call call, u32 count, struct record record);

static inline void account(enum call call, struct record record)
{
	if (!self.spinning && !self.job->quiet)
		append_record(call, 1, record);
}

static inline struct record block_record(struct block block, bool direct)
{
	return (struct record){ .field = { [F_OBJECT] = block_object(block),
					   [F_TABLESPACE] = block.file->tablespace,
					   [F_FILE] = block.file->number,
					   [F_RDBA] = block_rdba(block),
					   [F_DIRECT] = direct } };
}

/* wait.c */
void kslwtbctx(struct wait *wait);
void kslwtectx(void);
void stray_wait_time(void);
struct record wait_record(const struct wait *wait);

/* io.c */
void open_files(void);
void kcfrbd1(struct request *request);
void submit_reads(struct request *requests, u32 count);
void ksfdpoll(void);
void ksfdblock(struct request *request, struct wait *wait);
void await_read(struct request *request);
void write_redo(void);

/* cache.c */
void get_cached(struct request *requests, u32 count, bool current);
void get_direct(struct request *requests, u32 count);
void verify_block(const char *image, struct block block, bool direct);

/* workload.c */
void kpoal8(void);

#endif
