/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/oratrace. A request's size is part of its number, so an unknown size is
 * refused as an unknown request. Unknown flags and non-zero reserved members are refused too.
 * Strings end in a NUL.
 *
 * A probe is made by CREATE, ADD_SITE for each site, and START. It belongs to the descriptor
 * that created it, and goes with it, unless it has OT_PROBE_PERSISTENT and was started.
 */
#ifndef ORATRACE_ABI_H
#define ORATRACE_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "oratrace/program.h"

#define OT_ABI_VERSION 1
#define OT_DEVICE_NAME "oratrace"

#define OT_MAX_PROBES 256
#define OT_MAX_SITES 8192 /* in one probe */
#define OT_MAX_TABLES 8
#define OT_MAX_COLUMNS 6
#define OT_MAX_GROUP_RULES 16
#define OT_MAX_GROUP_ACCESS 64
#define OT_MAX_LINEAR_BUCKETS 900
#define OT_MAX_ACTIVE_CALLS 32768
#define OT_MAX_SYSCALLS 1024
#define OT_MAX_TIMER_HZ 5000
#define OT_NAME_SIZE 128
#define OT_SHORT_NAME_SIZE 32
#define OT_MESSAGE_SIZE 256

enum ot_loss {
	OT_LOSS_UNPAIRED,
	OT_LOSS_TABLE_FULL,
	OT_LOSS_NO_MEMORY,
	OT_LOSS_MISMATCH,
	OT_LOSS_UNREADABLE,
	OT_LOSS_NO_RETURN,
	OT_LOSS_MISSED,
	OT_LOSS_NESTED,
	OT_LOSS_RING_FULL,
	OT_LOSS_CLOCK,
	OT_LOSS_DIVISION,
	OT_LOSS_WRAPPED,
	OT_LOSS_UNREAPED,
	OT_LOSSES
};

/* What it costs to reach a handler, which the handler cannot time itself. */
enum ot_trap {
	OT_TRAP_UPROBE,
	OT_TRAP_UPROBE_NOP,
	OT_TRAP_UPROBE_STEPPED,
	OT_TRAP_URETPROBE,
	OT_TRAP_KPROBE,
	OT_TRAP_KRETPROBE,
	OT_TRAP_TRACEPOINT,
	OT_TRAPS
};

struct ot_module_info {
	__u32 abi_version;
	__u32 cpus; /* CPU numbers are below this */
	__u64 now; /* ns, on the clock of the programs and events */
	__u64 memory_used;
	__u64 memory_limit;
	__u32 cpu_budget;
	__u32 calibrated; /* a bit for each enum ot_trap */
	__u32 trap_ns[OT_TRAPS];
	char version[OT_SHORT_NAME_SIZE];
};

struct ot_calibration {
	__u32 trap;
	__u32 ns;
};

/* Tables */

enum ot_table_kind {
	OT_TABLE_COUNT,
	OT_TABLE_SUM, /* also the least and greatest value */
	OT_TABLE_HISTOGRAM, /* also log-linear buckets */
	OT_TABLE_LINEAR, /* also equal buckets */
	OT_TABLE_BLOCKS, /* how often each 32-bit value was seen */
	OT_TABLE_KINDS
};

enum ot_column_type {
	OT_COLUMN_SIGNED,
	OT_COLUMN_UNSIGNED,
	OT_COLUMN_HEX,
	OT_COLUMN_BASE32, /* see ot_base32() */
	OT_COLUMN_TEXT, /* a text id; 0 is the unknown text */
	OT_COLUMN_NAMED, /* shown as its label */
	OT_COLUMN_TYPES
};

#define OT_COLUMN_QUALIFIED 0x1 /* a value's label depends on the first column */

struct ot_column {
	char name[OT_NAME_SIZE];
	char label_name[OT_SHORT_NAME_SIZE]; /* if set, the label is a column of its own */
	__u16 type;
	__u16 flags;
	__u32 label_set; /* 0 for none */
	__u64 least; /* unsigned; with greatest 0 every key is in range */
	__u64 greatest;
};

#define OT_TABLE_TIME 0x1 /* values are ns, and buckets meet at powers of two in microseconds */

struct ot_table_spec {
	char name[OT_SHORT_NAME_SIZE];
	char note[OT_MESSAGE_SIZE]; /* shown whenever the table has rows */
	__u16 kind;
	__u16 flags;
	__u16 nr_columns;
	__u16 linear_buckets;
	__u32 scale; /* each value is multiplied by it; at least 1 */
	__u32 own_ns; /* the part of each value that is the probe's own cost */
	__s64 linear_from;
	__s64 linear_step;
	struct ot_column column[OT_MAX_COLUMNS];
};

/* Probes */

/* See ot_group_name(). */
struct ot_group_rule {
	char prefix[15];
	__u8 skip_fields;
	char single_field_initial; /* a name that starts with this character ends before a '_' */
};

enum ot_access_kind {
	OT_ACCESS_ALLOW_ALL,
	OT_ACCESS_ALLOW_UID, /* .value is the effective uid */
	OT_ACCESS_ALLOW_GID, /* .value is the effective or a supplementary gid */
	OT_ACCESS_DENY_NAME, /* .value is from ot_group_name_hash() */
	OT_ACCESS_DENY_ALL,
	OT_ACCESS_KINDS
};

/* The first match decides whether a process's group name gets OT_GROUP_UID_SUFFIX. */
struct ot_group_access {
	__u32 kind;
	__u32 value;
};

#define OT_PROBE_PERSISTENT 0x1
#define OT_PROBE_DESCENDANTS 0x2 /* the descendants of .pid in its place */
#define OT_PROBE_NOT_CREATOR 0x4 /* leaves out the process that creates it */
#define OT_PROBE_GROUPED_ONLY 0x8 /* leaves out processes in no group */
#define OT_PROBE_UNGOVERNED 0x10 /* to calibrate: only for a probe on its creator alone */
#define OT_PROBE_SHARED 0x20 /* the reader group sees it; see ot_program_copies_memory() */

struct ot_probe_spec {
	__u32 abi_version;
	__u32 flags;
	__u32 id; /* out */
	__s32 pid; /* only this process, if not 0 */
	__u64 group; /* only processes whose group passes ot_group_matches(), if not 0 */
	__u64 quota; /* for OT_OP_QUOTA */
	__u16 thread_vars; /* counted from OT_THREAD_FIRST_FREE */
	__u16 frame_vars;
	__u16 nr_group_rules;
	__u16 nr_tables;
	char name[OT_NAME_SIZE];
	char description[OT_MESSAGE_SIZE];
	struct ot_group_rule group_rule[OT_MAX_GROUP_RULES];
	struct ot_group_access group_access[OT_MAX_GROUP_ACCESS];
	struct ot_table_spec table[OT_MAX_TABLES];
};

enum ot_state {
	OT_STATE_STARTING,
	OT_STATE_ACTIVE,
	OT_STATE_THROTTLED, /* the governor runs it for part of the time */
	OT_STATE_STALE, /* a probed file was replaced or changed */
	OT_STATE_STOPPED,
	OT_STATES
};

struct ot_probe_status {
	__u32 state;
	__u32 epoch; /* grows with each reset */
	__u32 nr_sites;
	__s32 owner; /* the pid whose descriptor holds it, or 0 */
	__u64 since; /* the module's clock at its start or last reset */
	__u64 elapsed_ns; /* from then until now, or until it was stopped */
	__u64 hits;
	__u64 lost[OT_LOSSES];
	__u64 cost_ns; /* estimated, since it was created */
	__u64 paused_ns; /* the part of elapsed_ns in which the governor had it disarmed */
	__u64 memory;
	__u64 quota_left;
	__u64 passed; /* samples and system calls that were not for it */
	char reason[OT_MESSAGE_SIZE]; /* why it is throttled or stale */
};

struct ot_probe_info {
	__u32 id; /* in: gives the probe with the least id at or above it */
	__u32 reserved;
	struct ot_probe_status status;
	struct ot_probe_spec spec;
};

/* Sites */

enum ot_source_kind {
	OT_SOURCE_UPROBE, /* .fd, .offset, .semaphore */
	OT_SOURCE_KPROBE, /* the function .name, or the one at address .offset; .max_active */
	OT_SOURCE_SYSCALL, /* number .offset; OT_FIELD_DEVICE takes argument 0 for a descriptor */
	OT_SOURCE_TRACEPOINT, /* .name */
	OT_SOURCE_BLOCK_REQUEST, /* entry is its issue to the driver, exit its completion */
	OT_SOURCE_BLOCK_BIO, /* on disks without requests, such as LVM and md volumes */
	OT_SOURCE_AIO, /* entry is io_submit() of one iocb, exit its reaping by a system call */
	OT_SOURCE_URING, /* entry is the submission of a read, write or fsync, exit its event */
	OT_SOURCE_TIMER, /* .offset times a second on each CPU that is not idle */
	OT_SOURCE_OFF_CPU, /* a thread is back after at least .offset ns; see OT_IOC_CONCLUDE */
	OT_SOURCES
};

enum ot_phase {
	/* Runs in the task that asks for a block request; or for a spell off the CPU too short. */
	OT_PHASE_ORIGIN,
	OT_PHASE_ENTRY,
	OT_PHASE_EXIT,
	OT_PHASES
};

#define OT_SITE_STEPPED 0x1 /* the kernel cannot emulate the probed instruction */
#define OT_SITE_STANDBY 0x2 /* not armed until a program runs OT_OP_WAKE */
#define OT_SITE_SUPERSEDED 0x4 /* its file was replaced already, which does not make it stale */
#define OT_SITE_NOP 0x8 /* it is a nop, which costs less to emulate than a push */
#define OT_SITE_TRAP_RETURNS 0x10 /* seccomp filters see this kernel's uretprobe system call */

struct ot_site_spec {
	__u32 probe;
	__u16 source;
	__u16 flags;
	__s32 fd;
	__u32 max_active;
	__u64 offset;
	__u64 semaphore; /* a USDT semaphore's file offset, or 0 */
	__u64 insns[OT_PHASES]; /* the address of each program */
	__u16 nr_insns[OT_PHASES];
	__u16 reserved;
	char name[OT_NAME_SIZE];
	char error[OT_MESSAGE_SIZE]; /* out: why it was refused */
};

struct ot_site_info {
	__u32 probe;
	__u32 index; /* in: below nr_sites */
	__u16 source;
	__u16 armed;
	__u32 paired;
	__u64 offset;
	char name[OT_NAME_SIZE];
	char file[1024];
};

/* Reading */

struct ot_bucket {
	__u64 index; /* see buckets.h; in a block table, the blocks read at least 2^index times */
	__u64 count;
};

/* The sum of all CPUs. Its buckets follow it, in rising order. */
struct ot_row {
	__u64 key[OT_MAX_COLUMNS];
	__u64 count;
	__u64 sum_low; /* the halves of a signed 128-bit number */
	__s64 sum_high;
	__s64 min;
	__s64 max;
	__u64 nr_buckets;
};

struct ot_block_count {
	__u64 block;
	__u64 reads;
};

#define OT_READ_MIN_SIZE (64 << 10)
#define OT_READ_MAX_SIZE (1 << 20)

/*
 * READ_ROWS gives rows; READ_BLOCKS the block counts of the row .key from block .position on. Call
 * again with the members as they came back, until .size is 0. A descriptor serves one reading of
 * rows at a time. A reset since .epoch gives ESTALE.
 */
struct ot_read {
	__u32 probe;
	__u32 epoch;
	__u32 table;
	__u32 size; /* in: of the buffer; out: of the data */
	__u64 buffer;
	__u64 position; /* 0 at first */
	__u64 key[OT_MAX_COLUMNS];
};

#define OT_TEXT_CUT 0x1
#define OT_TEXT_UNREADABLE 0x2 /* from its end on */
#define OT_TEXT_HIDDEN 0x4 /* a label whose rows are shown only on request */
#define OT_TEXT_LABEL 0x8 /* in: the id is from ot_label_id() */
#define OT_TEXT_KERNEL_STACK 0x10 /* see stacks.h */
#define OT_TEXT_USER_STACK 0x20
#define OT_TEXT_CLIPPED 0x40 /* the kernel stack of a wait that outlasted an end of the run */
#define OT_TEXT_TRUSTED 0x80 /* a user stack that needs no copy */

/* READ_TEXT gives a text or a label; ADD_LABEL stores a label, unless its id has one. */
struct ot_text_io {
	__u32 probe;
	__u16 flags;
	__u16 length;
	__u64 id;
	__u64 buffer; /* OT_MAX_TEXT bytes when reading */
};

/* Events */

#define OT_RING_MIN_SIZE (64 << 10)
#define OT_RING_MAX_SIZE (256 << 20)
#define OT_RING_HEADER_SIZE 4096

/*
 * CREATE_RING takes the size of each CPU's ring, a power of two. The descriptor then maps, for
 * each CPU in turn, this header and the ring. Probes that it creates afterwards can emit.
 */
struct ot_ring_header {
	__u64 head; /* bytes ever written */
	__u64 padding[15];
	__u64 tail; /* bytes ever read: the reader writes it */
};

#define OT_EVENT_WRAP 0 /* as a size: the next event is at the ring's start */

/* The operands follow, then each text as struct ot_event_text and its bytes, padded to 8. */
struct ot_event {
	__u16 size;
	__u16 kind;
	__u16 nr_values;
	__u16 nr_texts;
	__u32 pid;
	__u32 tid;
	__u64 time;
};

struct ot_event_text {
	__u32 length;
	__u32 flags;
};

#define OT_IOC_TYPE 0xb9
#define OT_IOC_MODULE_INFO _IOR(OT_IOC_TYPE, 0x40, struct ot_module_info)
#define OT_IOC_CALIBRATE _IOW(OT_IOC_TYPE, 0x41, struct ot_calibration)
#define OT_IOC_CREATE _IOWR(OT_IOC_TYPE, 0x42, struct ot_probe_spec)
#define OT_IOC_ADD_SITE _IOWR(OT_IOC_TYPE, 0x43, struct ot_site_spec)
#define OT_IOC_START _IOW(OT_IOC_TYPE, 0x44, __u32)
#define OT_IOC_STOP _IOW(OT_IOC_TYPE, 0x45, __u32)
#define OT_IOC_RESUME _IOW(OT_IOC_TYPE, 0x46, __u32)
#define OT_IOC_RESET _IOW(OT_IOC_TYPE, 0x47, __u32)
#define OT_IOC_DELETE _IOW(OT_IOC_TYPE, 0x48, __u32)
#define OT_IOC_PROBE_INFO _IOWR(OT_IOC_TYPE, 0x49, struct ot_probe_info)
#define OT_IOC_SITE_INFO _IOWR(OT_IOC_TYPE, 0x4a, struct ot_site_info)
#define OT_IOC_READ_ROWS _IOWR(OT_IOC_TYPE, 0x4b, struct ot_read)
#define OT_IOC_READ_BLOCKS _IOWR(OT_IOC_TYPE, 0x4c, struct ot_read)
#define OT_IOC_READ_TEXT _IOWR(OT_IOC_TYPE, 0x4d, struct ot_text_io)
#define OT_IOC_ADD_LABEL _IOW(OT_IOC_TYPE, 0x4e, struct ot_text_io)
#define OT_IOC_CREATE_RING _IOW(OT_IOC_TYPE, 0x4f, __u32)

/*
 * Ends the time of a probe with OT_SOURCE_OFF_CPU, and runs that program for the threads that are
 * off the CPU now. While it gives EAGAIN, empty the ring and ask again.
 */
#define OT_IOC_CONCLUDE _IOW(OT_IOC_TYPE, 0x5f, __u32)

#endif
