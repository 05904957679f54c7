// SPDX-License-Identifier: GPL-2.0-only
/* Where the recovery from a fatal error meets a removal, or a start that has failed. */
#include <linux/delay.h>

#include "compat.h"
#include "recovery.h"

#define LOCK_RETRY_MS	20

static bool is_going_away(const struct mcg_card *card)
{
	return READ_ONCE(card->persist->interface_state) & MLX4_INTERFACE_STATE_DELETION;
}

/*
 * A removal or a failing probe holds the devlink lock while it waits for the recovery,
 * which therefore must not sleep on it for ever. It may go on without the lock once
 * the card is marked as going away, because it then does nothing.
 */
void mcg_recovery_lock(struct mcg_card *card)
{
	for (;;) {
		card->recovery_has_lock = devl_trylock(priv_to_devlink(mlx4_priv(card->dev)));
		if (card->recovery_has_lock || is_going_away(card))
			return;
		msleep(LOCK_RETRY_MS);
	}
}

void mcg_recovery_unlock(struct mcg_card *card)
{
	if (card->recovery_has_lock)
		devl_unlock(priv_to_devlink(mlx4_priv(card->dev)));
}

/* A removal has set the mark already, but a failed probe has not. */
void mcg_recovery_give_up(struct mcg_card *card)
{
	struct mlx4_dev_persistent *persist = card->persist;

	mutex_lock(&persist->interface_state_mutex);
	persist->interface_state |= MLX4_INTERFACE_STATE_DELETION;
	mutex_unlock(&persist->interface_state_mutex);
}

/*
 * The stock reset of a VF reads the channel to its host without asking whether there is
 * one. There is none while the VF is down, or early in a start, and nothing to reset either.
 */
void mcg_recovery_enter_error_state(struct mcg_card *card)
{
	mutex_lock(&card->channel_lock);
	if (!card->is_vf || READ_ONCE(mlx4_priv(card->dev)->mfunc.comm))
		mcg_stock_enter_error_state(card->persist);
	mutex_unlock(&card->channel_lock);
}

void mcg_recovery_unmap_channel(struct mcg_card *card)
{
	/* A host waits in there for its VFs' commands, one of which may meet a fatal error. */
	if (card->is_vf)
		mutex_lock(&card->channel_lock);
	mlx4_multi_func_cleanup(card->dev);
	if (card->is_vf)
		mutex_unlock(&card->channel_lock);
}

/* Returns whether the card is sure not to write to the memory that is about to be freed. */
bool mcg_recovery_contain(struct mcg_card *card)
{
	if (!card->is_vf)
		return false;
	pci_clear_master(card->persist->pdev);
	dev_err(&card->persist->pdev->dev, "The VF's reset failed; it may no longer reach memory\n");
	return true;
}
