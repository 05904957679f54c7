// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every command on the table. What the card returns is checked here before
 * anyone indexes with it, and the cache is consulted, audited and updated.
 */
#include <linux/mlx4/cmd.h>

#include "table.h"

#define WRITE_MCG_DEFAULT_ENTRY	1

/* Returns what the stock driver does for the one corruption that it notices. */
int mcg_table_corrupt(struct mcg_table *table, u32 index, const char *what)
{
	mcg_warn_ratelimited(table, "MCG entry %x is corrupt: %s\n", index, what);
	table->saw_corruption = true;
	return -EINVAL;
}

static void distrust_cache(struct mcg_table *table, const char *what, u32 index)
{
	table->cache.mismatches++;
	mcg_cache_stop(&table->cache, MLX4_MCG_CACHE_DISTRUSTED);
	mlx4_warn(table->dev, "MCG cache disagrees with the card about %s %x; the cache is now off\n",
		  what, index);
}

/* The head of the chain for the request's group. */
int mcg_table_hash(struct mcg_table *table, const struct mcg_request *request, u32 *head)
{
	struct mcg_cache *cache = &table->cache;
	struct mcg_hash_key key = {
		.ethernet = request->prot == MLX4_PROT_ETH &&
			    table->dev->caps.flags & MLX4_DEV_CAP_FLAG_VEP_MC_STEER,
	};
	u64 answer;
	bool hit;
	int err;

	lockdep_assert_held(&table->card->lock);
	memcpy(key.gid, request->gid, sizeof(key.gid));
	hit = mcg_cache_get_hash(cache, &key, head);
	if (hit && !mcg_cache_audit_due(cache, MCG_CACHED_HASH))
		return 0;

	memcpy(table->hash_box->buf, key.gid, sizeof(key.gid));
	err = mlx4_cmd_imm(table->dev, table->hash_box->dma, &answer, 0, key.ethernet,
			   MLX4_CMD_MGID_HASH, MLX4_CMD_TIME_CLASS_A, MLX4_CMD_NATIVE);
	if (err)
		return err;
	answer = (u16)answer;

	if (hit)
		mcg_cache_audited(cache, MCG_CACHED_HASH);
	if (hit && answer != *head)
		distrust_cache(table, "the hash", *head);
	if (answer >= table->heads)
		return mcg_table_corrupt(table, answer, "the hash is beyond the heads");
	*head = answer;
	if (!hit)
		mcg_cache_put_hash(cache, &key, answer);
	return 0;
}

/* Reserved fields and unused slots are the firmware's business. */
static bool same_group(const struct mlx4_mgm *cached, const struct mlx4_mgm *read)
{
	return mcg_entry_count(cached) == mcg_entry_count(read) &&
	       mcg_entry_protocol(cached) == mcg_entry_protocol(read) &&
	       mcg_entry_next(cached) == mcg_entry_next(read) &&
	       !memcmp(cached->gid, read->gid, sizeof(read->gid)) &&
	       !memcmp(cached->qp, read->qp, mcg_entry_count(cached) * sizeof(read->qp[0]));
}

static int check_entry(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry)
{
	u32 count = mcg_entry_count(entry), next = mcg_entry_next(entry);

	if (count > table->capacity)
		return mcg_table_corrupt(table, index, "more members than slots");
	if (!count)
		return index < table->heads ? 0 :
		       mcg_table_corrupt(table, index, "an overflow entry without members");
	if (next && (next < table->heads || next >= mcg_table_entries(table)))
		return mcg_table_corrupt(table, index, "its link leaves the overflow entries");
	if (next && (next == index || !table->places[next].members))
		return mcg_table_corrupt(table, index, "it links to itself or to a free entry");
	return 0;
}

int mcg_table_read(struct mcg_table *table, u32 index, struct mlx4_cmd_mailbox *box)
{
	struct mcg_cache *cache = &table->cache;
	struct mlx4_mgm *entry = box->buf;
	const struct mlx4_mgm *cached;
	int err;

	lockdep_assert_held(&table->card->lock);
	cached = mcg_cache_get_entry(cache, index);
	if (cached && !mcg_cache_audit_due(cache, MCG_CACHED_ENTRY)) {
		memcpy_and_pad(entry, mlx4_get_mgm_entry_size(table->dev), cached,
			       mcg_entry_used_bytes(cached), 0);
		return 0;
	}

	err = mlx4_cmd_box(table->dev, 0, box->dma, index, 0, MLX4_CMD_READ_MCG,
			   MLX4_CMD_TIME_CLASS_A, MLX4_CMD_NATIVE);
	if (err)
		return err;

	if (cached)
		mcg_cache_audited(cache, MCG_CACHED_ENTRY);
	if (cached && !same_group(cached, entry))
		distrust_cache(table, "entry", index);
	err = check_entry(table, index, entry);
	if (err)
		return err;
	/* The card is right if it differs from what we wrote. */
	mcg_table_count(table, index, mcg_entry_count(entry));
	mcg_cache_put_entry(cache, index, entry);
	return 0;
}

int mcg_table_write(struct mcg_table *table, u32 index, struct mlx4_cmd_mailbox *box)
{
	int err;

	lockdep_assert_held(&table->card->lock);
	err = mlx4_cmd(table->dev, box->dma, index, 0, MLX4_CMD_WRITE_MCG,
		       MLX4_CMD_TIME_CLASS_A, MLX4_CMD_NATIVE);
	if (err) {
		/* Only the card knows what the entry holds now. */
		mcg_cache_drop_entry(&table->cache, index);
		return err;
	}
	mcg_card_changed(table->card);
	mcg_table_count(table, index, mcg_entry_count(box->buf));
	mcg_cache_put_entry(&table->cache, index, box->buf);
	return 0;
}

/* The entry for frames that match no group. It is outside the table and cannot be read. */
int mcg_table_write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer,
			    struct mlx4_cmd_mailbox *box)
{
	lockdep_assert_held(&table->card->lock);
	return mlx4_cmd(table->dev, box->dma, port << 16 | steer << 1, WRITE_MCG_DEFAULT_ENTRY,
			MLX4_CMD_WRITE_MCG, MLX4_CMD_TIME_CLASS_A, MLX4_CMD_NATIVE);
}
