/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_USER_WORD_H
#define OT_USER_WORD_H

#include <linux/sched.h>

#include "compat/uaccess.h"

/*
 * ot_user_copy() of a few words, for handlers in the task's own context. A null pointer is common,
 * and is refused before it can cost a page fault.
 */
static __always_inline bool ot_user_words(u64 address, u64 *value, unsigned int count)
{
	const u64 __user *from = (const u64 __user *)address;

	if (unlikely(address < PAGE_SIZE))
		return false;
	pagefault_disable();
	if (unlikely(!ot_access_ok(from, count * sizeof(*from))))
		goto refused;
	/* With the test above this is user_access_begin(), whose arguments differ by kernel. */
	__uaccess_begin_nospec();
	for (unsigned int i = 0; i < count; i++)
		unsafe_get_user(value[i], from + i, faulted);
	user_access_end();
	pagefault_enable();
	return true;
faulted:
	user_access_end();
refused:
	pagefault_enable();
	return false;
}

static __always_inline bool ot_user_word(u64 address, u64 *value)
{
	return ot_user_words(address, value, 1);
}

#endif
