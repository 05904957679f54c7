// SPDX-License-Identifier: GPL-2.0-only
/* Under SR-IOV: which function is behind a QP, and which ports each function has. */
#include "function.h"

/* Or MLX4_MCG_FUNCTION_UNKNOWN. */
u8 mcg_function_owning(struct mlx4_dev *dev, u32 qpn)
{
	unsigned long flags = 0;
	int owner, err;

	if (!mlx4_is_master(dev))
		return MCG_HOST;
	/* The lookup is made for the interrupt handler, and takes that one's lock as it is. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_save(flags);
	err = mlx4_get_slave_from_resource_id(dev, RES_QP, qpn, &owner);
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		local_irq_restore(flags);
	return err || owner < 0 || owner >= MLX4_MFUNC_MAX ? MLX4_MCG_FUNCTION_UNKNOWN : owner;
}

/* A VF's request gets this far only for a QP that it owns, so any other is the host's. */
u8 mcg_function_to_charge(struct mlx4_dev *dev, u32 qpn)
{
	u8 owner = mcg_function_owning(dev, qpn);

	return owner == MLX4_MCG_FUNCTION_UNKNOWN ? MCG_HOST : owner;
}

/* Zero forgets it. Without memory the port stays unknown. */
void mcg_function_note_port(struct mcg_card *card, u32 qpn, u8 port)
{
	if (port)
		xa_store(&card->qp_ports, qpn, xa_mk_value(port), GFP_KERNEL);
	else
		xa_erase(&card->qp_ports, qpn);
}

u8 mcg_function_port_of(struct mcg_card *card, u32 qpn)
{
	void *port = xa_load(&card->qp_ports, qpn);

	return port ? xa_to_value(port) : 0;
}

/* For the host, the stock function fills the whole word. */
u32 mcg_function_ports(struct mlx4_dev *dev, u8 function)
{
	return mlx4_get_active_ports(dev, function).ports[0] & (BIT(dev->caps.num_ports) - 1);
}

/* Every function's interface joins its port's broadcast group. */
void mcg_functions_check_room(struct mcg_card *card)
{
	struct mlx4_dev *dev = card->dev;
	int port, function, count;

	if (!mlx4_is_master(dev))
		return;
	for (port = 1; port <= dev->caps.num_ports; port++) {
		count = 0;
		for (function = 0; function <= dev->persist->num_vfs; function++)
			count += !!(mcg_function_ports(dev, function) & BIT(port - 1));
		if (count > dev->caps.num_qp_per_mgm)
			mlx4_warn(dev, "Port %d has %d functions, but a group holds %d QPs: not all of them can hear broadcasts; raise log_mcg_size\n",
				  port, count, dev->caps.num_qp_per_mgm);
	}
}

/* The stock driver answers this request with success, and does nothing. */
void mcg_function_deny_promisc(struct mcg_card *card, u8 function, u8 port, bool asked)
{
	struct mcg_function *asker = &card->functions[function];
	char name[16] = "the host";

	mutex_lock(&card->lock);
	asker->promisc_denied &= ~BIT(port - 1);
	asker->promisc_denied |= asked << (port - 1);
	if (asked && !asker->promisc_warned) {
		asker->promisc_warned = true;
		if (mcg_is_vf(function))
			snprintf(name, sizeof(name), "VF %d", mcg_vf_number(function));
		mlx4_warn(card->dev, "Unicast promiscuous mode is not granted under SR-IOV: %s gets no frames for unregistered addresses on port %d\n",
			  name, port);
	}
	mutex_unlock(&card->lock);
}
