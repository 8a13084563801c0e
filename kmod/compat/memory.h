/* SPDX-License-Identifier: GPL-2.0 */
/* Address spaces, and reads that may fault. */
#ifndef OT_COMPAT_MEMORY_H
#define OT_COMPAT_MEMORY_H

#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/uaccess.h>

#include "compat/compat.h"

#ifdef OT_HAS_KERNEL_NOFAULT
#define ot_kernel_read(to, from) (!copy_from_kernel_nofault(&(to), from, sizeof(to)))
#else
/* For slab memory. This one copies as if from user space, and warns of a wild address. */
#define ot_kernel_read(to, from) \
	(virt_addr_valid(from) && !probe_kernel_read(&(to), from, sizeof(to)))
#endif

#ifndef OT_HAS_MMAP_LOCK
#define mmap_read_trylock(mm) down_read_trylock(&(mm)->mmap_sem)
#define mmap_read_unlock(mm) up_read(&(mm)->mmap_sem)
#endif

#ifndef OT_HAS_KTHREAD_USE_MM
#define kthread_use_mm use_mm
#define kthread_unuse_mm unuse_mm
#endif

/* A mapped file as /proc/PID/maps shows it, which on overlayfs is not the one that is mapped. */
#ifndef OT_HAS_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif
#ifndef OT_HAS_FILE_USER_INODE
#define file_user_inode file_inode
#endif

#endif
