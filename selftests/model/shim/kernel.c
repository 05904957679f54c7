// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's memory, and its helpers for bytes. */
#include <stdlib.h>

#include "heap.h"
#include "kernel.h"

#define GRAIN	16
#define CLASSES	256

struct block {
	size_t bytes;
	struct block *next_free;
};

/* All of the driver's state is in here, so that a copy of its start is a snapshot. */
static struct {
	size_t used;
	unsigned int blocks;
	unsigned int fail_in;
	u32 first_free[CLASSES];
	char bytes[1 << 20] __aligned(GRAIN);
} heap;

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer must see each block, and a search that takes snapshots is not for it. */
#define take(bytes)	malloc(sizeof(struct block) + (bytes))
#define give(block)	free(block)
#else
#define class_of(bytes)	(((bytes) + GRAIN - 1) / GRAIN)

static struct block *take(size_t bytes)
{
	u32 *first = &heap.first_free[class_of(bytes)];
	struct block *block;

	assert(class_of(bytes) < CLASSES);
	if (*first) {
		block = (struct block *)((char *)&heap + *first);
		*first = block->next_free ? (char *)block->next_free - (char *)&heap : 0;
		return block;
	}
	block = (struct block *)&heap.bytes[heap.used];
	heap.used += sizeof(*block) + class_of(bytes) * GRAIN;
	assert(heap.used <= sizeof(heap.bytes));
	return block;
}

static void give(struct block *block)
{
	u32 *first = &heap.first_free[class_of(block->bytes)];

	memset(block + 1, 0x6b, block->bytes);
	block->next_free = *first ? (struct block *)((char *)&heap + *first) : NULL;
	*first = (char *)block - (char *)&heap;
}
#endif

void *kzalloc(size_t bytes, int flags)
{
	struct block *block;

	if (heap.fail_in && !--heap.fail_in)
		return NULL;
	block = take(bytes);
	block->bytes = bytes;
	heap.blocks++;
	return memset(block + 1, 0, bytes);
}

void *krealloc(void *old, size_t bytes, int flags)
{
	void *grown = kzalloc(bytes, flags);

	if (grown && old) {
		memcpy(grown, old, ((struct block *)old - 1)->bytes);
		kfree(old);
	}
	return grown;
}

void kfree(const void *block)
{
	if (!block)
		return;
	heap.blocks--;
	give((struct block *)block - 1);
}

void *heap_start(void)
{
	return &heap;
}

size_t heap_bytes(void)
{
	return offsetof(typeof(heap), bytes) + heap.used;
}

unsigned int heap_blocks(void)
{
	return heap.blocks;
}

unsigned int heap_fail_in(unsigned int allocations)
{
	unsigned int left = heap.fail_in;

	heap.fail_in = allocations;
	return left;
}

void *memchr_inv(const void *start, int byte, size_t bytes)
{
	const u8 *at;

	for (at = start; bytes--; at++) {
		if (*at != byte)
			return (void *)at;
	}
	return NULL;
}

u32 jhash(const void *key, u32 bytes, u32 seed)
{
	const u8 *at;

	for (at = key; bytes--; at++)
		seed = seed * 31 + *at;
	return seed;
}

void u64_to_ether_addr(u64 number, u8 *mac)
{
	number = __builtin_bswap64(number << 16);
	memcpy(mac, &number, ETH_ALEN);
}

const struct nlattr *nla_find(const struct nlattr *first, int bytes, int type)
{
	const struct nlattr *attr;
	int at;

	for (at = 0; at < bytes; at += nla_total_size(nla_len(attr))) {
		attr = first + at / sizeof(*attr);
		if (attr->nla_type == type)
			return attr;
	}
	return NULL;
}
