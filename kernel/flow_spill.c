// SPDX-License-Identifier: GPL-2.0-only
/*
 * In DMFS, what becomes of a multicast address of mlx4_en's that the card refuses.
 * It is listed until mlx4_en leaves it. If the table was full, the port also gets
 * the default rule that all-multicast mode uses, which is the only rule that this
 * module ever adds. The two share it, so that the card never holds it twice.
 */
#include <linux/etherdevice.h>
#include <linux/mlx4/qp.h>

#include "flow_spill.h"
#include "flows.h"
#include "hooks.h"
#include "report.h"

static bool has_default_rule(const struct mcg_card *card, u8 port)
{
	return card->dev->regid_allmulti_array[port];
}

/* These two send a command, which takes the card's lock. */
static int add_default_rule(struct mcg_card *card, u8 port, u32 qpn)
{
	if (has_default_rule(card, port))
		return 0;
	return mcg_stock_flow_promisc_add(card->dev, port, qpn, MLX4_FS_MC_DEFAULT);
}

static int drop_unused_default_rule(struct mcg_card *card, u8 port)
{
	const struct mcg_default_rule *users = &card->default_rules[port - 1];

	if (users->asked || users->waiters)
		return 0;
	return mcg_stock_flow_promisc_remove(card->dev, port, MLX4_FS_MC_DEFAULT);
}

int mcg_flow_spill_all_multicast(struct mcg_card *card, u8 port, u32 qpn, bool on)
{
	WRITE_ONCE(card->default_rules[port - 1].asked, on);
	return on ? add_default_rule(card, port, qpn) : drop_unused_default_rule(card, port);
}

/* Returns NULL without memory. */
static struct mcg_flow_waiter *add_waiter(struct mcg_flows *flows,
					  const struct mcg_flow_waiter *refused)
{
	struct mcg_flow_waiter *waiter = kmemdup(refused, sizeof(*refused), GFP_KERNEL);
	u32 id;

	if (!waiter || xa_alloc(&flows->waiters, &id, waiter, xa_limit_31b, GFP_KERNEL)) {
		kfree(waiter);
		return NULL;
	}
	flows->card->default_rules[waiter->request.port - 1].waiters++;
	mcg_card_changed(flows->card);
	return waiter;
}

/* Returns what mlx4_en is told. */
static int refuse(struct mcg_card *card, const struct mcg_flow_waiter *refused)
{
	struct mcg_flows *flows = mcg_flows_lock(card);
	struct mcg_shortage shortage;
	bool waits;

	if (!flows)
		return -ENOMEM;
	shortage = mcg_flows_infer_shortage(flows, &refused->match);
	waits = add_waiter(flows, refused);
	mcg_flows_unlock(flows);

	if (waits && shortage.scope == MLX4_MCG_SCOPE_TABLE)
		add_default_rule(card, refused->request.port, refused->request.qpn);

	flows = mcg_flows_lock(card);
	if (!flows)
		return -ENOMEM;
	if (waits) {
		shortage.state = mcg_flow_waiter_state(flows, refused);
		mcg_flows_count_waiters(flows, &shortage.spilled, &shortage.deaf);
	}
	mcg_report_shortage(card, &refused->request, &shortage);
	mcg_flows_unlock(flows);
	return shortage.state == MLX4_MCG_STATE_SPILLED ? 0 : -ENOMEM;
}

int mcg_flow_spill_join(struct mcg_card *card, struct mlx4_qp *qp, u8 *gid, u8 port,
			int block_loopback, u64 *id)
{
	struct mcg_default_rule *users = &card->default_rules[port - 1];
	struct mcg_flow_waiter refused;
	int err;

	WRITE_ONCE(users->joining, current);
	err = mcg_stock_multicast_attach(card->dev, qp, gid, port, block_loopback, MLX4_PROT_ETH,
					 id);
	if (err == -ENOMEM) {
		/* mlx4_en will leave with this id, which is no rule's. */
		*id = 0;
		mcg_match_address(&refused.match, port, &gid[MCG_GID_BYTES - ETH_ALEN]);
		refused.request = mcg_match_request(&refused.match, port, qp->qpn, MCG_HOST);
		err = refuse(card, &refused);
	}
	WRITE_ONCE(users->joining, NULL);
	return err;
}

/* False if the address was not waiting. */
bool mcg_flow_spill_leave(struct mcg_card *card, const struct mcg_request *request)
{
	struct mcg_flows *flows = mcg_flows_lock(card);
	struct mcg_flow_waiter *waiter;
	unsigned long id;

	if (!flows)
		return false;
	xa_for_each(&flows->waiters, id, waiter) {
		if (waiter->request.port == request->port &&
		    !memcmp(mcg_request_mac(&waiter->request), mcg_request_mac(request), ETH_ALEN))
			break;
	}
	if (waiter) {
		kfree(xa_erase(&flows->waiters, id));
		card->default_rules[request->port - 1].waiters--;
		mcg_card_changed(card);
	}
	mcg_flows_unlock(flows);

	if (!waiter)
		return false;
	drop_unused_default_rule(card, request->port);
	return true;
}
