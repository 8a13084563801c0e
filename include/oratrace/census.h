/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The request of /dev/oratrace that tells what each thread is doing. It needs no probe. */
#ifndef ORATRACE_CENSUS_H
#define ORATRACE_CENSUS_H

#include "oratrace/abi.h"

#define OT_THREAD_STATES "RSDTtXZPI"
#define OT_STATE_BITS ((1U << (sizeof(OT_THREAD_STATES) - 1)) - 1)
#define OT_CENSUS_BATCH 512
#define OT_MAX_COMM_PREFIXES 24
#define OT_NO_SYSCALL (-1)

enum ot_thread_state {
	OT_RUNNABLE,
	OT_SLEEPING,
	OT_UNINTERRUPTIBLE,
};

/* Ids are those of the caller's namespace. While a thread stays asleep, no member changes. */
struct ot_census_entry {
	__u32 tid;
	__u32 pid;
	__u32 uid; /* effective */
	__s16 syscall; /* none for a thread that is runnable, or in a 32-bit call */
	__u8 state; /* its place in OT_THREAD_STATES */
	__u8 is_kernel_thread;
	__u64 started; /* tells apart two threads that had one id */
	__u64 progress; /* changes each time the thread has run */
	__u64 argument; /* the system call's first */
	char comm[16]; /* bytes after its NUL mean nothing */
};

/* A thread passes by its state, or by how its comm starts. */
struct ot_census_filter {
	__u32 states; /* a bit for each */
	__u32 nr_prefixes;
	struct ot_comm_prefix {
		__u64 bytes, mask;
	} prefix[OT_MAX_COMM_PREFIXES];
};

static inline int ot_comm_has_prefix(const char *comm, const struct ot_comm_prefix *prefix)
{
	__u64 start;

	__builtin_memcpy(&start, comm, sizeof(start));
	return (start & prefix->mask) == prefix->bytes;
}

static inline int ot_census_passes(const struct ot_census_filter *filter, unsigned int state,
				   const char *comm)
{
	if (filter->states >> state & 1)
		return 1;
	for (__u32 i = 0; i < filter->nr_prefixes; i++)
		if (ot_comm_has_prefix(comm, &filter->prefix[i]))
			return 1;
	return 0;
}

/*
 * Looks at the next OT_CENSUS_BATCH ids in use, and gives the threads that pass, in rising order.
 * It leaves out the caller's process. Call again with the members as they are, until .next is 0.
 */
struct ot_census {
	__u32 next; /* the least id to look at; 0 at first */
	__u32 count; /* out: entries in the buffer */
	__u32 seen; /* out: threads, whether or not they passed */
	__u32 reserved;
	__u64 buffer; /* room for OT_CENSUS_BATCH entries */
	struct ot_census_filter filter;
};

#define OT_IOC_CENSUS _IOWR(OT_IOC_TYPE, 0x5e, struct ot_census)

#endif
