// SPDX-License-Identifier: GPL-2.0-only
/* The cards that the driver is bound to, and what is known of each. */
#include <linux/ktime.h>

#include "card.h"
#include "compat.h"
#include "history.h"

static DEFINE_XARRAY_ALLOC(cards);

static void release_card(struct kref *ref)
{
	struct mcg_card *card = container_of(ref, struct mcg_card, ref);

	mcg_history_clear(&card->history);
	mutex_destroy(&card->channel_lock);
	mutex_destroy(&card->lock);
	kvfree(card);
}

void mcg_card_put(struct mcg_card *card)
{
	kref_put(&card->ref, release_card);
}

/* The first card whose id is at least *@id, which is set to it. */
struct mcg_card *mcg_card_get_from(unsigned long *id)
{
	struct mcg_card *card;

	xa_lock(&cards);
	card = xa_find(&cards, id, ULONG_MAX, XA_PRESENT);
	if (card)
		kref_get(&card->ref);
	xa_unlock(&cards);
	return card;
}

struct mcg_card *mcg_card_get_by_name(const char *name)
{
	struct mcg_card *card;
	unsigned long id;

	for (id = 0; (card = mcg_card_get_from(&id)); id++) {
		if (!strcmp(card->name, name))
			break;
		mcg_card_put(card);
	}
	return card;
}

struct mcg_card *mcg_card_of(struct mlx4_dev *dev)
{
	struct mcg_card *card;
	unsigned long id;

	/* The lock keeps the other cards alive while we look at them. */
	xa_lock(&cards);
	xa_for_each(&cards, id, card) {
		if (card->dev == dev)
			break;
	}
	xa_unlock(&cards);
	return card;
}

struct mcg_card *mcg_card_create(struct mlx4_dev *dev)
{
	struct mcg_card *card;
	int port, cause, err;

	card = kvzalloc(sizeof(*card), GFP_KERNEL);
	if (!card)
		return ERR_PTR(-ENOMEM);
	kref_init(&card->ref);
	mutex_init(&card->lock);
	mutex_init(&card->channel_lock);
	xa_init(&card->qps);
	xa_init(&card->qp_ports);
	xa_init(&card->mailboxes);
	INIT_LIST_HEAD(&card->history);
	ratelimit_default_init(&card->spill_lines);
	for (cause = 0; cause < MCG_CAUSE_COUNT; cause++) {
		ratelimit_default_init(&card->host_lines[cause]);
		ratelimit_default_init(&card->vf_lines[cause]);
	}
	for (port = 1; port <= MLX4_MAX_PORTS; port++)
		mcg_filter_init(&card->filters[port - 1], dev, port);
	strscpy(card->name, pci_name(dev->persist->pdev), sizeof(card->name));
	card->is_vf = mlx4_priv(dev)->pci_dev_data & MLX4_PCI_DEV_IS_VF;
	card->dev = dev;
	card->persist = dev->persist;
	card->asked = mcg_param_shape_of(&dev->persist->pdev->dev);
	card->generation = 1;

	err = xa_alloc(&cards, &card->id, card, xa_limit_31b, GFP_KERNEL);
	if (err) {
		mcg_card_put(card);
		return ERR_PTR(err);
	}
	return card;
}

void mcg_card_destroy(struct mcg_card *card)
{
	xa_erase(&cards, card->id);
	mcg_card_put(card);
}

const char *mcg_steering_name(enum mlx4_mcg_steering steering)
{
	static const char * const names[] = {
		[MLX4_MCG_STEERING_A0] = "A0",
		[MLX4_MCG_STEERING_B0] = "B0",
		[MLX4_MCG_STEERING_DMFS] = "DMFS",
	};

	return names[steering];
}

static enum mlx4_mcg_steering steering_of(const struct mlx4_dev *dev)
{
	switch (dev->caps.steering_mode) {
	case MLX4_STEERING_MODE_A0:
		return MLX4_MCG_STEERING_A0;
	case MLX4_STEERING_MODE_B0:
		return MLX4_MCG_STEERING_B0;
	default:
		return MLX4_MCG_STEERING_DMFS;
	}
}

static void describe_vf(struct mcg_card *card, struct mcg_facts *facts)
{
	if (card->asked.log_size || card->asked.log_num) {
		dev_notice(&card->dev->persist->pdev->dev,
			   "log_mcg_size and log_num_mcg are ignored on a VF: the host sizes the table\n");
		facts->limited_by = MLX4_MCG_LIMITED_BY_VF;
	}
	/* Outside DMFS the count was derived from the host's entry size. */
	if (facts->steering != MLX4_MCG_STEERING_DMFS)
		facts->entry_size = (facts->qps_per_group / 4 + 2) * 16;
	mlx4_info(card->dev, "MCG table: the host's, %u QPs per group, %s steering\n",
		  facts->qps_per_group, mcg_steering_name(facts->steering));
}

static void describe_pf(struct mcg_card *card, struct mcg_facts *facts)
{
	struct mlx4_dev *dev = card->dev;

	facts->entry_size = mlx4_get_mgm_entry_size(dev);
	facts->entries = dev->caps.num_mgms + dev->caps.num_amgms;
	facts->icm_bytes = facts->entry_size * facts->entries;
	facts->max_qps_per_group = card->sizing.max_qps_per_group;
	facts->max_groups = card->sizing.max_groups;
	facts->limited_by = card->sizing.limited_by;
	facts->vfs = mlx4_is_master(dev) ? dev->persist->num_vfs : 0;
	mlx4_info(dev, "MCG table: log_mcg_size %d, %u QPs per group, %u entries, %u ICM bytes, %s steering\n",
		  dev->oper_log_mgm_entry_size, facts->qps_per_group, facts->entries,
		  facts->icm_bytes, mcg_steering_name(facts->steering));
}

/*
 * The sizes are final, and consumers are about to see the card. They are also
 * shown it anew after a port's MTU or type has changed, without the devlink
 * lock; but the card is up then, and there is nothing to say. Returns false if so.
 */
bool mcg_card_announce(struct mcg_card *card)
{
	struct mcg_facts *facts = &card->facts;
	bool was_down;

	mutex_lock(&card->lock);
	was_down = !facts->up;
	if (was_down) {
		devl_assert_locked(priv_to_devlink(mlx4_priv(card->dev)));
		facts->up = true;
		facts->up_since = ktime_get_real_ns();
		facts->steering = steering_of(card->dev);
		facts->qps_per_group = card->dev->caps.num_qp_per_mgm;
		if (mlx4_is_slave(card->dev))
			describe_vf(card, facts);
		else
			describe_pf(card, facts);
	}
	mutex_unlock(&card->lock);
	return was_down;
}

void mcg_card_withdraw(struct mcg_card *card)
{
	int port;

	mutex_lock(&card->lock);
	card->resets += card->facts.up && card->persist->state & MLX4_DEVICE_STATE_INTERNAL_ERROR;
	memset(&card->facts, 0, sizeof(card->facts));
	mutex_unlock(&card->lock);
	for (port = 1; port <= MLX4_MAX_PORTS; port++)
		mcg_filter_forget(&card->filters[port - 1]);
}
