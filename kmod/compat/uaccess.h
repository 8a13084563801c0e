/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_COMPAT_UACCESS_H
#define OT_COMPAT_UACCESS_H

#include <linux/uaccess.h>

#include "compat/detected.h"

/* With set_fs(), access_ok() passes kernel addresses in a worker, and may warn in an interrupt. */
#ifdef OT_HAS_SET_FS
#define ot_access_ok(from, size) (!__range_not_ok(from, size, TASK_SIZE_MAX))
#else
#define ot_access_ok(from, size) access_ok(from, size)
#endif

#endif
