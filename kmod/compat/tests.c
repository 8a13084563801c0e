// SPDX-License-Identifier: GPL-2.0
/*
 * One compile test for each way in which kernels differ. Enterprise kernels backport so much that
 * a version number says nothing. The code that relies on a result is checked by the compiler
 * again, so a kernel that fits no variant fails the build.
 */

#pragma GCC diagnostic error "-Wincompatible-pointer-types"

/*
 * It runs first, and the build ends unless it passes. Else a broken compiler would read as a kernel
 * that has nothing.
 */
#ifdef TEST_BASICS
#include <linux/version.h>
#if !defined(CONFIG_X86_64)
#error "oratrace supports x86-64 only"
#elif LINUX_VERSION_CODE < KERNEL_VERSION(4, 18, 0) || (__GNUC__ < 8 && !defined(__clang__))
#error "oratrace needs Linux 4.18 and gcc 8 or later, so Enterprise Linux 7 is not supported"
#elif !defined(CONFIG_UPROBES) || !defined(CONFIG_KRETPROBES) || !defined(CONFIG_TRACEPOINTS)
#error "oratrace needs a kernel with CONFIG_UPROBES, CONFIG_KRETPROBES and CONFIG_TRACEPOINTS"
#elif defined(CONFIG_PREEMPT_RT)
#error "oratrace allocates pages with interrupts off, which a PREEMPT_RT kernel forbids"
#else
#include <linux/kprobes.h>
#include <linux/uprobes.h>
#include <trace/events/block.h>
#include <trace/events/sched.h>
#endif
#endif

#ifdef TEST_UPROBE_HANDLE
#include <linux/uprobes.h>
void (*test)(void) = uprobe_unregister_sync;
#endif

#ifdef TEST_UPROBE_COOKIE
#include <linux/uprobes.h>
int handler(struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *cookie);
struct uprobe_consumer test = { .handler = handler };
#endif

#ifdef TEST_UPROBE_POOL
#include <linux/uprobes.h>
size_t test =
	offsetof(struct uprobe_task, ri_pool) + offsetof(struct return_instance, extra_consumers);
#endif

#ifdef TEST_UPROBE_PLAIN_FILTER
#include <linux/uprobes.h>
bool filter(struct uprobe_consumer *consumer, struct mm_struct *mm);
struct uprobe_consumer test = { .filter = filter };
#endif

/* Both came when the last shared lock left their path. RHEL 10.2 has the first, and the lock. */
#ifdef TEST_LOCKLESS_UPROBES
#include <linux/mm.h>
void *speculation = mmap_lock_speculate_try_begin;
size_t test = offsetof(struct uprobe_task, ri_pool);
#endif

#ifdef TEST_GET_KRETPROBE
#include <linux/kprobes.h>
void *test = get_kretprobe;
#endif

#ifdef TEST_KRETPROBE_OBJPOOL
#include <linux/kprobes.h>
size_t test = sizeof(struct objpool_head);
#endif

#ifdef TEST_KPROBE_FAULT_HANDLER
#include <linux/kprobes.h>
size_t test = offsetof(struct kprobe, fault_handler);
#endif

#ifdef TEST_MAKE_REQUEST
#include <linux/blkdev.h>
void *test = generic_make_request;
#endif

#ifdef TEST_RQ_ISSUE_WITHOUT_QUEUE
#include <trace/events/block.h>
void (*test)(void (*)(void *, struct request *)) = check_trace_callback_type_block_rq_issue;
#endif

#ifdef TEST_RQ_COMPLETE_STATUS
#include <trace/events/block.h>
void (*test)(void (*)(void *, struct request *, blk_status_t,
		      unsigned int)) = check_trace_callback_type_block_rq_complete;
#endif

#ifdef TEST_GETRQ_WITHOUT_QUEUE
#include <trace/events/block.h>
void (*test)(void (*)(void *, struct bio *)) = check_trace_callback_type_block_getrq;
#endif

#ifdef TEST_BIO_QUEUE_WITHOUT_QUEUE
#include <trace/events/block.h>
void (*test)(void (*)(void *, struct bio *)) = check_trace_callback_type_block_bio_queue;
#endif

#ifdef TEST_BIO_COMPLETE_WITHOUT_ERROR
#include <trace/events/block.h>
void (*test)(void (*)(void *, struct request_queue *,
		      struct bio *)) = check_trace_callback_type_block_bio_complete;
#endif

#ifdef TEST_RQ_DISK
#include <linux/blk-mq.h>
size_t test = offsetof(struct request, rq_disk);
#endif

#ifdef TEST_BIO_BDEV
#include <linux/blk_types.h>
size_t test = offsetof(struct bio, bi_bdev);
#endif

#ifdef TEST_EXIT_GROUP_DEAD
#include <trace/events/sched.h>
void (*test)(void (*)(void *, struct task_struct *,
		      bool)) = check_trace_callback_type_sched_process_exit;
#endif

#ifdef TEST_INODE_GET_MTIME
#include <linux/fs.h>
void *test = inode_get_mtime;
#endif

#ifdef TEST_CLOCK_SNAPSHOT_ID
#include <linux/ktime.h>
void *test = ktime_get_snapshot_id;
#endif

#ifdef TEST_PROC_OPS
#include <linux/proc_fs.h>
size_t test = sizeof(struct proc_ops);
#endif

#ifdef TEST_FD_FILE
#include <linux/file.h>
size_t test = sizeof(fd_file(fdget(0)));
#endif

#ifdef TEST_URING_SUBMIT_REQ
#include <trace/events/io_uring.h>
void (*test)(void (*)(void *, struct io_kiocb *)) = check_trace_callback_type_io_uring_submit_req;
#endif

#ifdef TEST_URING_SUBMIT_SQE
#include <trace/events/io_uring.h>
void (*test)(void (*)(void *, struct io_kiocb *,
		      bool)) = check_trace_callback_type_io_uring_submit_sqe;
#endif

#ifdef TEST_URING_COMPLETE_CQE
#include <trace/events/io_uring.h>
void (*test)(void (*)(void *, struct io_ring_ctx *, void *,
		      struct io_uring_cqe *)) = check_trace_callback_type_io_uring_complete;
#endif

#ifdef TEST_URING_COMPLETE_VALUES
#include <trace/events/io_uring.h>
void (*test)(void (*)(void *, void *, void *, u64, int, unsigned int, u64,
		      u64)) = check_trace_callback_type_io_uring_complete;
#endif

#ifdef TEST_URING_COOKIES
#include <trace/events/io_uring.h>
void (*submit)(void (*)(void *, void *, void *, u8, u64, u32, bool,
			bool)) = check_trace_callback_type_io_uring_submit_sqe;
void (*test)(void (*)(void *, void *, u64, int,
		      unsigned int)) = check_trace_callback_type_io_uring_complete;
#endif

#ifdef TEST_URING_FIXED_VECTORS
#include <uapi/linux/io_uring.h>
int test = IORING_OP_READV_FIXED;
#endif

#ifdef TEST_SWITCH_STATE
#include <trace/events/sched.h>
void (*test)(void (*)(void *, bool, struct task_struct *, struct task_struct *,
		      unsigned int)) = check_trace_callback_type_sched_switch;
#endif

#ifdef TEST_RENAMED_TASK_STATE
#include <linux/sched.h>
size_t test = offsetof(struct task_struct, __state);
#endif

/* By address, since RHEL 8 has the name as a macro for probe_kernel_read(). */
#ifdef TEST_KERNEL_NOFAULT
#include <linux/uaccess.h>
void *test = copy_from_kernel_nofault;
#endif

#ifdef TEST_SET_FS
#include <linux/uaccess.h>
size_t test = sizeof(KERNEL_DS);
#endif

#ifdef TEST_MMAP_LOCK
#include <linux/mm.h>
void *test = mmap_read_trylock;
#endif

#ifdef TEST_KTHREAD_USE_MM
#include <linux/kthread.h>
void *test = kthread_use_mm;
#endif

#ifdef TEST_FILE_USER_PATH
#include <linux/fs.h>
void *test = file_user_path;
#endif

#ifdef TEST_FILE_USER_INODE
#include <linux/fs.h>
void *test = file_user_inode;
#endif
