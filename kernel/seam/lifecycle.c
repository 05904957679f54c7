// SPDX-License-Identifier: GPL-2.0-only
/* Puts a card and its table together with their interfaces, and takes them apart. */
#include "abi/devlink.h"
#include "abi/sysfs.h"
#include "b0/steering.h"
#include "dmfs/steering.h"
#include "quota.h"
#include "seam/lifecycle.h"

int mcg_lifecycle_bind(struct mlx4_dev *dev)
{
	struct mcg_card *card = mcg_card_create(dev);
	int err;

	if (IS_ERR(card))
		return PTR_ERR(card);
	mcg_quota_start(card);
	err = mcg_devlink_add_params(card);
	if (err)
		goto err_card;
	err = device_add_group(&dev->persist->pdev->dev, &mcg_sysfs_group);
	if (err)
		goto err_params;
	return 0;

err_params:
	mcg_devlink_remove_params(card);
err_card:
	mcg_card_destroy(card);
	return err;
}

void mcg_lifecycle_unbind(struct mcg_card *card)
{
	/* After a failed change of a port's type, the stock driver never takes the card down. */
	mcg_lifecycle_stop(card);
	device_remove_group(&card->dev->persist->pdev->dev, &mcg_sysfs_group);
	mcg_devlink_remove_params(card);
	mcg_card_destroy(card);
}

int mcg_lifecycle_start_table(struct mcg_card *card)
{
	struct mcg_table *table;
	int err;

	/* As above, the card may not have been taken down. */
	mcg_lifecycle_stop(card);
	table = mcg_runs_dmfs(card->dev) ? mcg_dmfs_alloc(card) : mcg_b0_alloc(card);
	if (!table)
		return -ENOMEM;
	err = mcg_devlink_add_resources(card, table);
	if (err) {
		mcg_table_free(table);
		return err;
	}

	mutex_lock(&card->lock);
	card->table = table;
	mcg_card_changed(card);
	mutex_unlock(&card->lock);
	return 0;
}

static struct mcg_table *take_table(struct mcg_card *card)
{
	struct mcg_table *table = mcg_table_lock(card);
	int function;

	if (!table)
		return NULL;
	for (function = 0; function < MLX4_MFUNC_MAX; function++)
		card->functions[function].promisc_denied = 0;
	card->table = NULL;
	mcg_card_changed(card);
	mcg_table_unlock(table);
	return table;
}

/* The card is going down, or failing to come up. It may have no table, or be stopped already. */
void mcg_lifecycle_stop(struct mcg_card *card)
{
	struct mcg_table *table;

	card->late_error = 0;
	mcg_card_withdraw(card);
	xa_destroy(&card->mailboxes);
	xa_destroy(&card->qp_ports);
	table = take_table(card);
	if (!table)
		return;
	mcg_devlink_remove_resources(card);
	mcg_table_free(table);
}
