// SPDX-License-Identifier: GPL-2.0-only
/*
 * The commands on one entry. An entry in use is read before it is written, so that whatever
 * firmware may have put there survives, as it does on the stock driver. No count or link
 * that is read is ever followed, and the write repairs one that is wrong.
 */
#include <linux/mlx4/cmd.h>
#include <linux/random.h>

#include "b0/entry.h"

#define COUNT_MASK		0xffffff
#define PROTOCOL_SHIFT		30
#define LINK_SHIFT		6
#define WRITE_DEFAULT_ENTRY	1
/* With the cache on, so many reads are all made, and then one in so many. */
#define FIRST_CHECKS		64
#define CHECK_ONE_IN		256

static struct mlx4_mgm *blank_entry(struct b0_table *b0)
{
	return memset(b0->table.box->buf, 0, mlx4_get_mgm_entry_size(b0->table.dev));
}

static struct b0_slots slots_in(struct mlx4_mgm *entry)
{
	return (struct b0_slots){ be32_to_cpu(entry->members_count) & COUNT_MASK, entry->qp };
}

static void set_count(struct mlx4_mgm *entry, u32 count, enum mlx4_protocol prot)
{
	entry->members_count = cpu_to_be32(count | (u32)prot << PROTOCOL_SHIFT);
}

static void warn_corrupt(struct b0_table *b0, u32 index, const char *what)
{
	mcg_warn_ratelimited(&b0->table, "MCG entry %x is corrupt: %s\n", index, what);
}

/* The hash is the firmware's secret. */
int b0_entry_hash(struct b0_table *b0, const struct mcg_request *name, u32 *head)
{
	struct mcg_table *table = &b0->table;
	bool ethernet = mcg_request_is_ethernet(name) &&
			table->dev->caps.flags & MLX4_DEV_CAP_FLAG_VEP_MC_STEER;
	u64 answer = 0;
	int err;

	b0->cache.misses += b0->cache.state == MLX4_MCG_CACHE_ON;
	memcpy(table->box->buf, name->gid, sizeof(name->gid));
	err = mcg_table_command(table, MLX4_CMD_MGID_HASH, table->box->dma, 0, ethernet, &answer);
	*head = (u16)answer;
	if (err || *head < table->heads)
		return err;
	warn_corrupt(b0, *head, "the hash is beyond the heads");
	return -EUCLEAN;
}

/* The checks are random, because a fixed stride could keep step with a workload. */
static bool cache_answers(struct b0_cache *cache)
{
	if (cache->state != MLX4_MCG_CACHE_ON)
		return false;
	cache->hits++;
	if (cache->checks >= FIRST_CHECKS && get_random_u32() % CHECK_ONE_IN)
		return true;
	cache->checks++;
	return false;
}

static void note_mismatch(struct b0_table *b0, u32 index, const char *what)
{
	warn_corrupt(b0, index, what);
	if (b0->cache.state != MLX4_MCG_CACHE_ON)
		return;
	b0->cache.mismatches++;
	b0->cache.state = MLX4_MCG_CACHE_DISTRUSTED;
	mlx4_warn(b0->table.dev, "MCG cache disagrees with the card about entry %x; the cache is now off\n",
		  index);
}

static const char *header_fault(const struct b0_table *b0, const struct b0_group *record,
				struct mlx4_mgm *entry)
{
	const struct mcg_request *name = &record->group.name;

	if (slots_in(entry).count > b0->table.capacity)
		return "more members than slots";
	if (be32_to_cpu(entry->members_count) >> PROTOCOL_SHIFT != name->prot ||
	    memcmp(entry->gid, name->gid, sizeof(name->gid)))
		return "it holds another group";
	if (be32_to_cpu(entry->next_gid_index) >> LINK_SHIFT != b0_link_to(record->next))
		return "it has another link";
	return NULL;
}

/* Moves to the front of @entry the QPs that are not ours, and returns their number. */
static u32 find_strangers(struct b0_table *b0, const struct b0_group *record,
			  struct mlx4_mgm *entry, struct b0_slots coming)
{
	struct b0_slots read = slots_in(entry), written = b0_slots_of(record);
	const char *fault = header_fault(b0, record, entry);
	u32 slot, qpn, known = 0, strangers = 0;

	if (!fault && b0_slots_equal(read, written))
		return 0;
	for (slot = 0; !fault && slot < read.count; slot++) {
		qpn = b0_slot_qpn(read.qps[slot]);
		if (b0_slots_have(written, qpn))
			known++;
		else if (!b0_slots_have(coming, qpn))
			read.qps[strangers++] = read.qps[slot];
	}
	if (fault || known != written.count || known != read.count)
		note_mismatch(b0, record->group.index, fault ?: "it has other members");
	return strangers;
}

/* Writes the group to @index, which need not be where it is now. The record stays as it is. */
int b0_entry_write(struct b0_table *b0, const struct b0_group *record, u32 index,
		   struct b0_slots slots, u32 link)
{
	struct mcg_table *table = &b0->table;
	struct mlx4_mgm *entry = blank_entry(b0);
	u64 address = table->box->dma;
	u32 count = 0;
	int err;

	if (record->group.size && !cache_answers(&b0->cache)) {
		err = mcg_table_command(table, MLX4_CMD_READ_MCG, 0, record->group.index, 0,
					&address);
		if (err)
			return err;
		count = find_strangers(b0, record, entry, slots);
		count = min(count, table->capacity - slots.count);
	}
	memcpy(&entry->qp[count], slots.qps, slots.count * sizeof(*slots.qps));
	count += slots.count;
	memset(entry->qp + count, 0, (table->capacity - count) * sizeof(*slots.qps));
	set_count(entry, count, record->group.name.prot);
	memcpy(entry->gid, record->group.name.gid, sizeof(entry->gid));
	entry->next_gid_index = cpu_to_be32(link << LINK_SHIFT);
	return mcg_table_command(table, MLX4_CMD_WRITE_MCG, table->box->dma, index, 0, NULL);
}

/* For the only group of a chain. */
int b0_entry_clear(struct b0_table *b0, const struct b0_group *record)
{
	set_count(blank_entry(b0), 0, record->group.name.prot);
	return mcg_table_command(&b0->table, MLX4_CMD_WRITE_MCG, b0->table.box->dma,
				 record->group.index, 0, NULL);
}

/* The entry for frames that match no group. It is outside the table, and cannot be read. */
int b0_entry_write_default(struct b0_table *b0, u8 port, enum mlx4_steer_type steer,
			   struct b0_slots slots)
{
	struct mlx4_mgm *entry = blank_entry(b0);

	memcpy(entry->qp, slots.qps, slots.count * sizeof(*slots.qps));
	set_count(entry, slots.count, MLX4_PROT_ETH);
	return mcg_table_command(&b0->table, MLX4_CMD_WRITE_MCG, b0->table.box->dma,
				 port << 16 | steer << 1, WRITE_DEFAULT_ENTRY, NULL);
}
