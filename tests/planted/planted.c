// SPDX-License-Identifier: GPL-2.0
/* One bug for each checker of the debug kernel: write its name to the parameter "bug". */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>

/* The compiler must not see what the bugs do. */
#define HIDDEN(value)                           \
	({                                      \
		typeof(value) hidden = (value); \
		OPTIMIZER_HIDE_VAR(hidden);     \
		hidden;                         \
	})

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);
static int result;

/* Several, since a stale word on a stack can keep one alive. */
static void leak(void)
{
	for (int i = 0; i < 16; i++)
		WRITE_ONCE(result, !HIDDEN(kmalloc(200, GFP_KERNEL)));
}

static void shift_too_far(void)
{
	WRITE_ONCE(result, 1 << HIDDEN(40));
}

static void sleep_in_atomic(void)
{
	local_irq_disable();
	mutex_lock(&first);
	mutex_unlock(&first);
	local_irq_enable();
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void invert_locks(void)
{
	lock_both(&first, &second);
	lock_both(&second, &first);
}

static void add_twice(void)
{
	struct list_head entry;
	LIST_HEAD(list);

	list_add(&entry, &list);
	list_add(HIDDEN(&entry), &list);
}

static void never_runs(struct timer_list *timer)
{
}

static void free_pending_timer(void)
{
	struct timer_list *timer = kmalloc(sizeof(*timer), GFP_KERNEL | __GFP_NOFAIL);

	timer_setup(timer, never_runs, 0);
	mod_timer(timer, jiffies + 3600 * HZ);
	kfree(timer);
}

static void use_after_free(void)
{
	int *word = kzalloc(sizeof(*word), GFP_KERNEL | __GFP_NOFAIL), *stale = HIDDEN(word);

	kfree(word);
	WRITE_ONCE(result, READ_ONCE(*stale));
}

#define BUG_NAMED(function) { #function, function }

static int commit(const char *name, const struct kernel_param *parameter)
{
	static const struct {
		const char *name;
		void (*commit)(void);
	} bugs[] = {
		BUG_NAMED(leak),	   BUG_NAMED(shift_too_far), BUG_NAMED(sleep_in_atomic),
		BUG_NAMED(invert_locks),   BUG_NAMED(add_twice),     BUG_NAMED(free_pending_timer),
		BUG_NAMED(use_after_free),
	};

	for (size_t i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (sysfs_streq(name, bugs[i].name)) {
			bugs[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}

static const struct kernel_param_ops operations = { .set = commit };

module_param_cb(bug, &operations, NULL, 0200);

MODULE_DESCRIPTION("Bugs on request, to test the debug kernel");
MODULE_LICENSE("GPL");
