// SPDX-License-Identifier: GPL-2.0-only
/* Puts a card and its table together with their interfaces, and takes them apart. */
#include "devlink.h"
#include "flows.h"
#include "lifecycle.h"
#include "quota.h"
#include "sysfs.h"
#include "waiter.h"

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
	table = mcg_table_alloc(card);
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

/* The card works as well without the record. */
void mcg_lifecycle_start_flows(struct mcg_card *card)
{
	struct mcg_flows *flows;

	mcg_lifecycle_stop(card);
	flows = mcg_flows_alloc(card);
	if (!flows)
		mlx4_warn(card->dev, "No memory to record flow rules: no group will be listed\n");
	mutex_lock(&card->lock);
	card->flows = flows;
	mutex_unlock(&card->lock);
}

static void stop_flows(struct mcg_card *card)
{
	struct mcg_flows *flows = mcg_flows_lock(card);

	xa_destroy(&card->mailboxes);
	if (!flows)
		return;
	card->flows = NULL;
	memset(card->default_rules, 0, sizeof(card->default_rules));
	mutex_unlock(&card->lock);
	mcg_flows_free(flows);
}

static struct mcg_table *take_table(struct mcg_card *card)
{
	struct mcg_receiver *receiver;
	struct mcg_table *table;
	unsigned long key;
	int function;

	mutex_lock(&card->lock);
	table = card->table;
	xa_for_each(&card->receivers, key, receiver) {
		mcg_waiters_remove_all(table, receiver);
		mcg_receiver_forget(table, receiver);
	}
	for (function = 0; function < MLX4_MFUNC_MAX; function++)
		mcg_function_clear(card, function);
	card->table = NULL;
	mcg_card_changed(card);
	mutex_unlock(&card->lock);
	return table;
}

/* The card is going down, or failing to come up. It may have no table, or be stopped already. */
void mcg_lifecycle_stop(struct mcg_card *card)
{
	struct mcg_table *table;

	card->late_error = 0;
	mcg_card_withdraw(card);
	stop_flows(card);
	xa_destroy(&card->qp_ports);
	table = take_table(card);
	if (!table)
		return;
	mcg_devlink_remove_resources(card);
	mcg_table_free(table);
}
