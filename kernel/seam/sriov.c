// SPDX-License-Identifier: GPL-2.0-only
/* Our side of seam.h, for what a host does on behalf of its functions. */
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/qp.h>

#include "dmfs/guard.h"
#include "function.h"
#include "join.h"
#include "seam/hooks.h"

#define PROMISC_PORT_SHIFT	62
#define TRACKED_QPN_MASK	0x7fffff
/* In a QP's context, which follows eight bytes of its mailbox. */
#define QP_CONTEXT_OFFSET	8
#define QP_SERVICE_SHIFT	16
#define QP_PORT_2		BIT(6)

void mcg_hook_delete_resources(struct mlx4_dev *dev, int slave)
{
	mlx4_delete_all_resources_for_slave(dev, slave);
	if (mcg_is_vf(slave) && slave < MLX4_MFUNC_MAX)
		mcg_vf_reset(mcg_card_of(dev), slave);
}

int mcg_hook_promisc_wrapper(struct mlx4_dev *dev, int slave, struct mlx4_vhcr *vhcr,
			     struct mlx4_cmd_mailbox *inbox, struct mlx4_cmd_mailbox *outbox,
			     struct mlx4_cmd_info *cmd)
{
	int port = mlx4_slave_convert_port(dev, slave, vhcr->in_param >> PROMISC_PORT_SHIFT);

	if (vhcr->in_modifier == MLX4_UC_STEER) {
		if (port >= 1 && port <= MLX4_MAX_PORTS && slave < MLX4_MFUNC_MAX)
			mcg_function_deny_promisc(mcg_card_of(dev), slave, port, vhcr->op_modifier);
	} else if (mcg_is_vf(slave) &&
		   mcg_function_owning(dev, vhcr->in_param & MGM_QPN_MASK) != slave) {
		/* The stock driver would let a VF turn the mode on or off for any QP. */
		return -EPERM;
	}
	return mlx4_PROMISC_wrapper(dev, slave, vhcr, inbox, outbox, cmd);
}

/* A function's InfiniBand join does not name its port, but this step of the QP does. */
int mcg_hook_ready_to_receive_wrapper(struct mlx4_dev *dev, int slave, struct mlx4_vhcr *vhcr,
				      struct mlx4_cmd_mailbox *inbox,
				      struct mlx4_cmd_mailbox *outbox, struct mlx4_cmd_info *cmd)
{
	const struct mlx4_qp_context *context = inbox->buf + QP_CONTEXT_OFFSET;
	int err = mlx4_INIT2RTR_QP_wrapper(dev, slave, vhcr, inbox, outbox, cmd);
	u8 service = be32_to_cpu(context->flags) >> QP_SERVICE_SHIFT;

	if (!err && (service == MLX4_QP_ST_UD || service == MLX4_QP_ST_MLX))
		mcg_function_note_port(mcg_card_of(dev), vhcr->in_modifier & TRACKED_QPN_MASK,
				       context->pri_path.sched_queue & QP_PORT_2 ? 2 : 1);
	return err;
}

int mcg_hook_flow_attach_wrapper(struct mlx4_dev *dev, int slave, struct mlx4_vhcr *vhcr,
				 struct mlx4_cmd_mailbox *inbox, struct mlx4_cmd_mailbox *outbox,
				 struct mlx4_cmd_info *cmd)
{
	if (mcg_is_vf(slave) && !mcg_guard_bound(inbox->buf, vhcr->in_modifier)) {
		dev_warn_ratelimited(&dev->persist->pdev->dev, "Malformed flow rule from VF %d\n",
				     mcg_vf_number(slave));
		return -EINVAL;
	}
	return mlx4_QP_FLOW_STEERING_ATTACH_wrapper(dev, slave, vhcr, inbox, outbox, cmd);
}

/* The stock function picks the port itself, if the VF lacks the one that was named. */
int mlx4_set_vf_mac(struct mlx4_dev *dev, int port, int vf, u8 *mac)
{
	int err = mcg_stock_set_vf_mac(dev, port, vf, mac), function = vf + 1, each;

	for (each = 1; !err && each <= dev->caps.num_ports; each++)
		mcg_vf_assigned(mcg_card_of(dev), function, each,
				mlx4_priv(dev)->mfunc.master.vf_admin[function].vport[each].mac);
	return err;
}
