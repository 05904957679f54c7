/* SPDX-License-Identifier: GPL-2.0-only */
/* What the table's code needs of the kernel, for one thread on a little-endian host. */
#ifndef SHIM_KERNEL_H
#define SHIM_KERNEL_H

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16, __be16;
typedef uint32_t u32, __be32;
typedef uint64_t u64, __be64;

#undef static_assert
#define static_assert(truth)		_Static_assert(truth, #truth)
#define __aligned(bytes)		__attribute__((aligned(bytes)))
#define __packed			__attribute__((packed))
#define U8_MAX				UINT8_MAX
#define BIT(number)			(1UL << (number))
#define ARRAY_SIZE(array)		(sizeof(array) / sizeof((array)[0]))
#define sizeof_field(type, field)	sizeof(((type *)0)->field)
#define struct_size(whole, tail, count)	(sizeof(*(whole)) + (count) * sizeof((whole)->tail[0]))
#define container_of(part, type, field)	((type *)((char *)(part) - offsetof(type, field)))
#define min(a, b)			((a) < (b) ? (a) : (b))
#define max(a, b)			((a) > (b) ? (a) : (b))
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define roundup_pow_of_two(n)		((n) < 2 ? 1U : 2U << (31 - __builtin_clz((n) - 1)))
#define lower_32_bits(n)		((u32)(n))
#define upper_32_bits(n)		((u32)((n) >> 32))
#define cpu_to_be16			__builtin_bswap16
#define be16_to_cpu			__builtin_bswap16
#define cpu_to_be32			__builtin_bswap32
#define be32_to_cpu			__builtin_bswap32
#define READ_ONCE(place)		(place)
#define WRITE_ONCE(place, value)	((place) = (value))
#define WARN_ON_ONCE(wrong)		(assert(!(wrong)), false)
#define IS_ERR(pointer)			(!(pointer))
#define PTR_ERR(pointer)		(-ENOMEM)
#define cond_resched()			((void)0)
#define HZ				100
#define jiffies				0UL
#define time_after(a, b)		((a) > (b))
/* Never a multiple of anything, so the cache's later checks do not happen. */
#define get_random_u32()		1U

void *memchr_inv(const void *start, int byte, size_t bytes);
u32 jhash(const void *key, u32 bytes, u32 seed);

#define GFP_KERNEL			0
void *kzalloc(size_t bytes, int flags);
void *krealloc(void *old, size_t bytes, int flags);
void kfree(const void *block);
#define kcalloc(count, bytes, flags)	kzalloc((count) * (bytes), flags)
#define kvzalloc			kzalloc
#define kvcalloc			kcalloc
#define kvfree				kfree

struct mutex {
	bool held;
};

#define lockdep_assert_held(lock)	assert((lock)->held)
#define mutex_lock(lock)		(assert(!(lock)->held), (lock)->held = true)
#define mutex_unlock(lock)		(lockdep_assert_held(lock), (lock)->held = false)

struct kref {
};

struct ratelimit_state {
};

#define ETH_ALEN			6
#define is_multicast_ether_addr(mac)	(*(const u8 *)(mac) & 1)
#define is_broadcast_ether_addr(mac)	(!memchr_inv(mac, 0xff, ETH_ALEN))
#define eth_zero_addr(mac)		memset(mac, 0, ETH_ALEN)
void u64_to_ether_addr(u64 number, u8 *mac);

struct nlattr {
	u16 nla_len;
	u16 nla_type;
};

#define NLA_ALIGNTO			4
#define nla_attr_size(bytes)		((int)sizeof(struct nlattr) + (bytes))
#define nla_total_size(bytes)		((nla_attr_size(bytes) + 3) & ~3)
#define nla_data(attr)			((void *)((attr) + 1))
#define nla_len(attr)			((attr)->nla_len - nla_attr_size(0))
const struct nlattr *nla_find(const struct nlattr *first, int bytes, int type);

#include "containers.h"

#endif /* SHIM_KERNEL_H */
