/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's vocabulary, as far as kmod/core uses it, on the host. See core_harness.h. */
#ifndef TESTS_HOST_PLATFORM_H
#define TESTS_HOST_PLATFORM_H

#include <linux/types.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;
typedef struct {
	int counter;
} atomic_t;
typedef struct {
	s64 counter;
} atomic64_t;

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define U32_MAX 0xffffffffU
#define U64_MAX (~0ULL)
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define noinline __attribute__((__noinline__))
#define barrier() __asm__ volatile("" ::: "memory")
#define smp_rmb() barrier()
#define cpu_relax() sched_yield()
#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define smp_store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define cmpxchg(place, old, value) __sync_val_compare_and_swap(place, old, value)
#define try_cmpxchg(place, old, value) \
	__atomic_compare_exchange_n(place, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)
#define atomic_read(atomic) READ_ONCE((atomic)->counter)
#define atomic_inc_return(atomic) __sync_add_and_fetch(&(atomic)->counter, 1)
#define atomic64_read atomic_read
#define atomic64_inc atomic_inc_return
#define atomic64_dec_return(atomic) __sync_sub_and_fetch(&(atomic)->counter, 1)
#define atomic64_set(atomic, value) WRITE_ONCE((atomic)->counter, value)
#define min_t(type, a, b) ((type)(a) < (type)(b) ? (type)(a) : (type)(b))
#define max_t(type, a, b) ((type)(a) > (type)(b) ? (type)(a) : (type)(b))
#define round_up(value, unit) (((value) + (unit) - 1) & -(unit))
#define is_power_of_2(value) ((value) && !((value) & ((value) - 1)))
#define hweight8(value) __builtin_popcount((u8)(value))

static inline const void *memchr_inv(const void *start, int byte, size_t size)
{
	for (const unsigned char *at = start; size; size--, at++)
		if (*at != byte)
			return at;
	return NULL;
}

bool ot_user_word(u64 address, u64 *value);

#endif
