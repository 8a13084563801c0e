// SPDX-License-Identifier: GPL-2.0
#include "target/kernel.h"

#include <ctype.h>
#include <stdlib.h>

#include "target/names.h"
#include "util/alloc.h"

/* Leaves room for calls that are newer than the table. */
#define MAX_SYSCALL 1023

/* The numbers never change, and the headers of a build machine may be older than the kernel. */
/* clang-format off */
static const char *const names[] = {
	[0] = "read", "write", "open", "close", "stat", "fstat", "lstat", "poll", "lseek", "mmap",
	[10] = "mprotect", "munmap", "brk", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn",
	[16] = "ioctl", "pread64", "pwrite64", "readv", "writev", "access", "pipe", "select",
	[24] = "sched_yield", "mremap", "msync", "mincore", "madvise", "shmget", "shmat", "shmctl",
	[32] = "dup", "dup2", "pause", "nanosleep", "getitimer", "alarm", "setitimer", "getpid",
	[40] = "sendfile", "socket", "connect", "accept", "sendto", "recvfrom", "sendmsg",
	[47] = "recvmsg", "shutdown", "bind", "listen", "getsockname", "getpeername", "socketpair",
	[54] = "setsockopt", "getsockopt", "clone", "fork", "vfork", "execve", "exit", "wait4",
	[62] = "kill", "uname", "semget", "semop", "semctl", "shmdt", "msgget", "msgsnd", "msgrcv",
	[71] = "msgctl", "fcntl", "flock", "fsync", "fdatasync", "truncate", "ftruncate",
	[78] = "getdents", "getcwd", "chdir", "fchdir", "rename", "mkdir", "rmdir", "creat", "link",
	[87] = "unlink", "symlink", "readlink", "chmod", "fchmod", "chown", "fchown", "lchown",
	[95] = "umask", "gettimeofday", "getrlimit", "getrusage", "sysinfo", "times", "ptrace",
	[102] = "getuid", "syslog", "getgid", "setuid", "setgid", "geteuid", "getegid", "setpgid",
	[110] = "getppid", "getpgrp", "setsid", "setreuid", "setregid", "getgroups", "setgroups",
	[117] = "setresuid", "getresuid", "setresgid", "getresgid", "getpgid", "setfsuid",
	[123] = "setfsgid", "getsid", "capget", "capset", "rt_sigpending", "rt_sigtimedwait",
	[129] = "rt_sigqueueinfo", "rt_sigsuspend", "sigaltstack", "utime", "mknod", "uselib",
	[135] = "personality", "ustat", "statfs", "fstatfs", "sysfs", "getpriority", "setpriority",
	[142] = "sched_setparam", "sched_getparam", "sched_setscheduler", "sched_getscheduler",
	[146] = "sched_get_priority_max", "sched_get_priority_min", "sched_rr_get_interval",
	[149] = "mlock", "munlock", "mlockall", "munlockall", "vhangup", "modify_ldt", "pivot_root",
	[156] = "_sysctl", "prctl", "arch_prctl", "adjtimex", "setrlimit", "chroot", "sync", "acct",
	[164] = "settimeofday", "mount", "umount2", "swapon", "swapoff", "reboot", "sethostname",
	[171] = "setdomainname", "iopl", "ioperm", "create_module", "init_module", "delete_module",
	[177] = "get_kernel_syms", "query_module", "quotactl", "nfsservctl", "getpmsg", "putpmsg",
	[183] = "afs_syscall", "tuxcall", "security", "gettid", "readahead", "setxattr",
	[189] = "lsetxattr", "fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr",
	[195] = "llistxattr", "flistxattr", "removexattr", "lremovexattr", "fremovexattr", "tkill",
	[201] = "time", "futex", "sched_setaffinity", "sched_getaffinity", "set_thread_area",
	[206] = "io_setup", "io_destroy", "io_getevents", "io_submit", "io_cancel",
	[211] = "get_thread_area", "lookup_dcookie", "epoll_create", "epoll_ctl_old",
	[215] = "epoll_wait_old", "remap_file_pages", "getdents64", "set_tid_address",
	[219] = "restart_syscall", "semtimedop", "fadvise64", "timer_create", "timer_settime",
	[224] = "timer_gettime", "timer_getoverrun", "timer_delete", "clock_settime",
	[228] = "clock_gettime", "clock_getres", "clock_nanosleep", "exit_group", "epoll_wait",
	[233] = "epoll_ctl", "tgkill", "utimes", "vserver", "mbind", "set_mempolicy",
	[239] = "get_mempolicy", "mq_open", "mq_unlink", "mq_timedsend", "mq_timedreceive",
	[244] = "mq_notify", "mq_getsetattr", "kexec_load", "waitid", "add_key", "request_key",
	[250] = "keyctl", "ioprio_set", "ioprio_get", "inotify_init", "inotify_add_watch",
	[255] = "inotify_rm_watch", "migrate_pages", "openat", "mkdirat", "mknodat", "fchownat",
	[261] = "futimesat", "newfstatat", "unlinkat", "renameat", "linkat", "symlinkat",
	[267] = "readlinkat", "fchmodat", "faccessat", "pselect6", "ppoll", "unshare",
	[273] = "set_robust_list", "get_robust_list", "splice", "tee", "sync_file_range",
	[278] = "vmsplice", "move_pages", "utimensat", "epoll_pwait", "signalfd", "timerfd_create",
	[284] = "eventfd", "fallocate", "timerfd_settime", "timerfd_gettime", "accept4",
	[289] = "signalfd4", "eventfd2", "epoll_create1", "dup3", "pipe2", "inotify_init1",
	[295] = "preadv", "pwritev", "rt_tgsigqueueinfo", "perf_event_open", "recvmmsg",
	[300] = "fanotify_init", "fanotify_mark", "prlimit64", "name_to_handle_at",
	[304] = "open_by_handle_at", "clock_adjtime", "syncfs", "sendmmsg", "setns", "getcpu",
	[310] = "process_vm_readv", "process_vm_writev", "kcmp", "finit_module", "sched_setattr",
	[315] = "sched_getattr", "renameat2", "seccomp", "getrandom", "memfd_create",
	[320] = "kexec_file_load", "bpf", "execveat", "userfaultfd", "membarrier", "mlock2",
	[326] = "copy_file_range", "preadv2", "pwritev2", "pkey_mprotect", "pkey_alloc",
	[331] = "pkey_free", "statx", "io_pgetevents", "rseq", "uretprobe", "uprobe",
	[424] = "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register",
	[428] = "open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "pidfd_open",
	[435] = "clone3", "close_range", "openat2", "pidfd_getfd", "faccessat2", "process_madvise",
	[441] = "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset",
	[445] = "landlock_add_rule", "landlock_restrict_self", "memfd_secret", "process_mrelease",
	[449] = "futex_waitv", "set_mempolicy_home_node", "cachestat", "fchmodat2",
	[453] = "map_shadow_stack", "futex_wake", "futex_wait", "futex_requeue", "statmount",
	[458] = "listmount", "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal",
	[463] = "setxattrat", "getxattrat", "listxattrat", "removexattrat", "open_tree_attr",
	[468] = "file_getattr", "file_setattr",
};
/* clang-format on */

const char *syscall_name(unsigned int number)
{
	return number < ARRAY_SIZE(names) ? names[number] : NULL;
}

int syscall_find(const char *pattern, unsigned int **numbers, size_t *count)
{
	struct near_names near = { .wanted = pattern };
	char *advice __free = NULL;
	char *end;
	unsigned long typed = strtoul(pattern, &end, 10);

	*numbers = NULL;
	*count = 0;
	if (isdigit((unsigned char)*pattern) && !*end) {
		if (typed > MAX_SYSCALL)
			return fail("system call numbers end at %d", MAX_SYSCALL);
		*array_push(*numbers, *count) = typed;
		return 0;
	}
	for (unsigned int number = 0; number < ARRAY_SIZE(names); number++) {
		if (!names[number])
			continue;
		if (name_matches(pattern, names[number]))
			*array_push(*numbers, *count) = number;
		near_names_offer(&near, names[number]);
	}
	if (*count)
		return 0;
	advice = near_names_advice(&near);
	return fail("there is no system call %s%s", pattern, advice);
}
