/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that an instance's processes and the launcher share. */
#ifndef STANDIN_SGA_H
#define STANDIN_SGA_H

#include <err.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define SGA_ADDRESS 0x60000000UL
#define sga ((struct shared_area *)SGA_ADDRESS)

enum {
	MAX_PROCESSES = 2048,
	MAX_EVENTS = 2400,
	MAX_RECORDS = 1 << 22,
	MAX_CACHE = 1 << 16,
	MAX_DEPTH = 16,
	MAX_MULTIBLOCK = 128,
	DATA_FILES = 4,
	REDO_FILE = DATA_FILES,
	REDO_BLOCKS = 64,
	STATEMENTS = 8,
	SESSION_SIZE = 10216,
	FIRST_SID = 10,
};

/* Slots in sga->processes. SCMN is the main thread of the container in threaded execution. */
enum {
	PMON,
	DBW0,
	SCMN,
	LGWR,
	FIRST_SERVER
};

/* clang-format off */
#define CALLS(X) \
	X(kslwtbctx) X(kslwt_start_snapshot) X(kskthbwt) X(kslwtectx) X(kslwt_end_snapshot) \
	X(kews_update_wait_time) X(kskthewt) X(kcbgtcr) X(kcbgcur) X(kcbzib) X(kcbzgb) \
	X(kcbzibmlt) X(kcbldrget) X(kcbzvb) X(kcbhvbo) X(kcfrbd1) X(ksfdread) X(skgfqio) \
	X(ksfdpoll) X(ksfdblock) X(opiprs) X(opiexe) X(opifch2) X(qergsFetch) X(qertbFetch) \
	X(pread) X(pwrite) X(fsync) X(io_submit) X(iocb) X(io_getevents)

#define WORKLOADS(X) \
	X(wait) X(hold) X(sequential) X(current) X(scattered) X(parallel) X(direct) X(parse) \
	X(cpu) X(mixed) X(redo) X(tick)

#define AS_CALL(name) CALL_##name,
#define AS_JOB(name) JOB_##name,
#define AS_STRING(name) #name,

enum call { CALLS(AS_CALL) CALL_COUNT };
enum job_kind { WORKLOADS(AS_JOB) JOB_SPIN_WAITS, JOB_SPIN_BLOCKS, JOB_SPAWN, JOB_EXIT };
/* clang-format on */

enum pattern {
	UNIFORM,
	ZIPF,
	LOOP,
	MIXED
};

/* The options of these names are described in README.md. */
struct job {
	enum job_kind kind;
	enum pattern pattern;
	long count, seed, sql, sqls, null_session, quiet;
	long event, events, us, us_max, sleep, nested, stray;
	long file, blocks, multiblock, depth, think, cycle;
	long child; /* the slot that JOB_SPAWN fills */
};

struct settings {
	char home[PATH_MAX], sid[32], prefix[8];
	long threaded, direct, nowhere, bitmaps, block_size, blocks, cache, tick;
};

enum process_state {
	UNUSED,
	STARTING,
	IDLE,
	POSTED,
	WORKING,
	GONE
};

struct process {
	_Atomic u32 state, finish; /* futexes */
	pid_t pid, tid;
	u32 serial, container;
	char name[8], comm[16], user[32];
	struct job job;
	u64 elapsed_ns;
	u64 calls[CALL_COUNT];
};

enum field {
	F_TID,
	F_SID,
	F_USER,
	F_SQL_HASH,
	F_OBJECT,
	F_EVENT,
	F_TABLESPACE,
	F_FILE,
	F_RDBA,
	F_DIRECT,
	FIELD_COUNT
};

/* One call, or in a spin all the calls that were alike. F_USER holds the process's slot. */
struct record {
	u64 time_ns;
	u64 value; /* microseconds of a wait, bytes of an I/O or a statement */
	u32 field[FIELD_COUNT];
	u32 call;
	_Atomic u32 count; /* written last: 0 while the record is incomplete */
};

struct file {
	u32 number, tablespace, first_block, first_rdba;
	u64 offset; /* of first_block within path */
	char path[PATH_MAX];
};

struct cursor {
	u32 hash, hash_high;
	char unused[0x1c0 - 8];
	char text[12000];
};

struct event_slot {
	const char *name;
	char unknown[48];
};

struct shared_area {
	/* What a tracer may know of Oracle. */
	char fixed[0x10000];
	struct event_slot events[MAX_EVENTS];
	char sessions[MAX_PROCESSES][SESSION_SIZE];
	struct cursor cursors[STATEMENTS];

	/* The stand-in's own. */
	struct settings settings;
	char version[16];
	u32 event_count, process_count;
	struct column {
		char name[12];
		u32 offset;
	} columns[16]; /* of X$KSUSE, up to one without a name */
	char event_names[MAX_EVENTS][64];
	struct file files[DATA_FILES + 1];
	_Atomic u64 cache_tags[MAX_CACHE];
	struct process processes[MAX_PROCESSES];
	u64 calls_at_zero[CALL_COUNT], first_record;
	_Atomic u64 record_count;
	struct record records[MAX_RECORDS];
};

/* The `index`th block that the workloads use of a file. */
struct block {
	const struct file *file;
	u32 index;
};

static inline u32 block_rdba(struct block block)
{
	return block.file->first_rdba + block.index;
}

/* Each file holds two objects. */
static inline u32 block_object(struct block block)
{
	return 70000 + block.file->number * 10 + block.index / 16 % 2;
}

static inline off_t block_offset(struct block block)
{
	return (off_t)(block.file->offset + (u64)block.index * sga->settings.block_size);
}

/* The header: the type, a format whose top bits give the size, the address and the object. */
static inline void format_block(void *image, struct block block)
{
	bool is_bitmap = sga->settings.bitmaps && !(block.index % 16);
	u32 format = (__builtin_ctzl(sga->settings.block_size) - 8) << 5 | 2;
	u32 *words = image;

	words[0] = format << 8 | (is_bitmap ? 0x20 : 6);
	words[1] = block_rdba(block);
	words[6] = is_bitmap ? ~block.index : block_object(block);
}

static inline void map_sga(int fd)
{
	if (mmap(sga, sizeof(*sga), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, fd,
		 0) != sga)
		err(1, "cannot map the SGA (it needs a file system such as tmpfs)");
	close(fd);
}

/* Returns the event's number, or -1. */
static inline int find_event(const char *name)
{
	for (u32 event = 0; event < sga->event_count; event++)
		if (!strcmp(sga->event_names[event], name))
			return (int)event;
	return -1;
}

static inline void set_and_wake(_Atomic u32 *word, u32 value)
{
	*word = value;
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Sleeps while *word is `value`, at most `us` microseconds unless that is negative. */
static inline void sleep_while(_Atomic u32 *word, u32 value, long us)
{
	struct timespec timeout = { us / 1000000, us % 1000000 * 1000 };

	syscall(SYS_futex, word, FUTEX_WAIT, value, us < 0 ? NULL : &timeout);
}

#endif
