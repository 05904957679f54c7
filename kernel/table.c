// SPDX-License-Identifier: GPL-2.0-only
/* The table's life and its bookkeeping. */
#include <linux/mlx4/cmd.h>

#include "table.h"

#define HOST_RESERVE	64

static struct mlx4_cmd_mailbox *new_mailbox(struct mlx4_dev *dev)
{
	struct mlx4_cmd_mailbox *box = mlx4_alloc_cmd_mailbox(dev);

	return IS_ERR(box) ? NULL : box;
}

/* Before the command interface goes, since the mailboxes come from its pool. */
void mcg_table_free(struct mcg_table *table)
{
	mcg_cache_stop(&table->cache, MLX4_MCG_CACHE_OFF);
	mlx4_free_cmd_mailbox(table->dev, table->hash_box);
	mlx4_free_cmd_mailbox(table->dev, table->neighbour_box);
	mlx4_free_cmd_mailbox(table->dev, table->entry_box);
	mcg_fullness_destroy(&table->fullness);
	kvfree(table->places);
	kvfree(table);
}

struct mcg_table *mcg_table_alloc(struct mcg_card *card)
{
	struct mlx4_dev *dev = card->dev;
	struct mcg_table *table;

	table = kvzalloc(sizeof(*table), GFP_KERNEL);
	if (!table)
		return NULL;
	table->card = card;
	table->dev = dev;
	table->capacity = dev->caps.num_qp_per_mgm;
	table->heads = dev->caps.num_mgms;
	table->overflow = dev->caps.num_amgms;
	if (mlx4_is_master(dev))
		table->host_reserve = min_t(u32, HOST_RESERVE, table->overflow / 8);
	xa_init_flags(&table->waiters, XA_FLAGS_ALLOC);
	hash_init(table->waiters_by_head);

	table->places = kvcalloc(mcg_table_entries(table), sizeof(*table->places), GFP_KERNEL);
	table->entry_box = new_mailbox(dev);
	table->neighbour_box = new_mailbox(dev);
	table->hash_box = new_mailbox(dev);
	if (!table->places || !table->entry_box || !table->neighbour_box || !table->hash_box ||
	    mcg_fullness_init(&table->fullness, table->capacity)) {
		mcg_table_free(table);
		return NULL;
	}

	if (mcg_param_cache && mcg_cache_start(&table->cache))
		mlx4_warn(dev, "No memory for the MCG cache; running without it\n");
	return table;
}

/* For a caller that has just taken the card's lock: its table, or NULL if it runs none. */
struct mcg_table *mcg_table_begin(struct mcg_card *card)
{
	struct mcg_table *table = card->table;

	lockdep_assert_held(&card->lock);
	if (table) {
		table->saw_corruption = false;
		table->saw_timeout = false;
	}
	return table;
}

/* The table, locked; or NULL if the driver runs none just now. */
struct mcg_table *mcg_table_lock(struct mlx4_dev *dev)
{
	struct mcg_card *card = mcg_card_of(dev);
	struct mcg_table *table;

	if (!card)
		return NULL;
	mutex_lock(&card->lock);
	table = mcg_table_begin(card);
	if (!table)
		mutex_unlock(&card->lock);
	return table;
}

void mcg_table_unlock(struct mcg_table *table)
{
	/* Taken here, so that a change that was rolled back leaves no peak. */
	mcg_fullness_note_peak(&table->fullness);
	mutex_unlock(&table->card->lock);
}

/* Records what the card now holds at @index. NULL is a free entry. */
void mcg_table_count(struct mcg_table *table, u32 index, const struct mlx4_mgm *entry)
{
	u32 *used = index < table->heads ? &table->heads_used : &table->overflow_used;
	struct mcg_place *place = &table->places[index];
	u32 members = entry ? mcg_entry_count(entry) : 0;

	lockdep_assert_held(&table->card->lock);
	mcg_fullness_move(&table->fullness, place->members, members);
	WRITE_ONCE(*used, *used + !!members - !!place->members);
	if (members) {
		place->members = members;
		place->chained = !!mcg_entry_next(entry);
		place->first_qpn = mcg_entry_qpn(entry, 0);
	} else {
		*place = (struct mcg_place){};
	}

	if (mcg_is_low(members, table->capacity))
		place->high_water = false;
	if (mcg_is_low(table->overflow_used, table->overflow))
		table->high_water = false;
}

/* The index of a free overflow entry, or -ENOMEM. */
int mcg_table_take_overflow(struct mcg_table *table)
{
	int slot = mlx4_bitmap_alloc(&mlx4_priv(table->dev)->mcg_table.bitmap);

	return slot < 0 ? -ENOMEM : table->heads + slot;
}

/* No chain may lead to it any more. Its bytes stay on the card, where nothing reads them. */
void mcg_table_free_overflow(struct mcg_table *table, u32 index)
{
	mcg_table_count(table, index, NULL);
	mcg_cache_drop_entry(&table->cache, index);
	mlx4_bitmap_free(&mlx4_priv(table->dev)->mcg_table.bitmap, index - table->heads,
			 MLX4_USE_RR);
}
