// SPDX-License-Identifier: GPL-2.0-only
/* Our side of seam.h, for joins, promiscuous QPs and flow rules. */
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/qp.h>

#include "attach.h"
#include "flow_spill.h"
#include "function.h"
#include "hooks.h"
#include "promisc.h"
#include "watch.h"

static struct mcg_request request_for(struct mlx4_dev *dev, const struct mlx4_qp *qp,
				      const u8 *gid, enum mlx4_protocol prot,
				      enum mlx4_steer_type steer, bool block_loopback)
{
	struct mcg_request request = {
		.prot = prot,
		.steer = steer,
		/* Only an Ethernet GID holds its port. */
		.port = prot == MLX4_PROT_ETH ? gid[5] : 0,
		.qpn = qp->qpn & MGM_QPN_MASK,
		.block_loopback = block_loopback,
	};

	memcpy(request.gid, gid, sizeof(request.gid));
	request.function = mcg_function_to_charge(dev, request.qpn);
	if (prot != MLX4_PROT_ETH && mlx4_is_master(dev))
		request.port = mcg_function_port_of(mcg_card_of(dev), request.qpn);
	return request;
}

int mlx4_qp_attach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  int block_loopback, enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(dev, qp, gid, prot, steer, block_loopback);

	return mcg_attach(dev, &request);
}

int mlx4_qp_detach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(dev, qp, gid, prot, steer, false);

	return mcg_detach(dev, &request);
}

/* A VF's refusal reaches only its host, which never hears of the leave. */
static bool may_spill_flows(struct mlx4_dev *dev, u8 port)
{
	return mcg_is_watched(dev) && port >= 1 && port <= MLX4_MAX_PORTS;
}

/* The stock function drops an InfiniBand attach's port on its way to the table. */
int mlx4_multicast_attach(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16], u8 port,
			  int block_loopback, enum mlx4_protocol prot, u64 *reg_id)
{
	struct mcg_request request;

	if (prot == MLX4_PROT_ETH && may_spill_flows(dev, port))
		return mcg_flow_spill_join(mcg_card_of(dev), qp, gid, port, block_loopback, reg_id);
	if (prot == MLX4_PROT_ETH || mlx4_is_mfunc(dev) ||
	    dev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED)
		return mcg_stock_multicast_attach(dev, qp, gid, port, block_loopback, prot, reg_id);
	request = request_for(dev, qp, gid, prot, MLX4_MC_STEER, block_loopback);
	request.port = port;
	return mcg_attach(dev, &request);
}

int mlx4_multicast_detach(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  enum mlx4_protocol prot, u64 reg_id)
{
	struct mcg_request request;

	if (prot == MLX4_PROT_ETH && !reg_id && may_spill_flows(dev, gid[5])) {
		request = request_for(dev, qp, gid, prot, MLX4_MC_STEER, false);
		if (mcg_flow_spill_leave(mcg_card_of(dev), &request))
			return 0;
	}
	return mcg_stock_multicast_detach(dev, qp, gid, prot, reg_id);
}

int mcg_hook_add_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return mcg_promisc_set(dev, port, steer, qpn, true);
}

int mcg_hook_remove_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return mcg_promisc_set(dev, port, steer, qpn, false);
}

/* The end of every QP, a VF's too, as its host sees it. */
void __mlx4_qp_free_icm(struct mlx4_dev *dev, int qpn)
{
	mcg_promisc_bury_qp(dev, qpn);
	if (mlx4_is_master(dev))
		mcg_function_note_port(mcg_card_of(dev), qpn, 0);
	mcg_stock_qp_free_icm(dev, qpn);
}

int mlx4_SET_MCAST_FLTR(struct mlx4_dev *dev, u8 port, u64 mac, u64 clear, u8 mode)
{
	/* In A0 nothing stands behind the filter. Under SR-IOV the host ignores the command. */
	if (mcg_param_full_filter || mlx4_is_mfunc(dev) || port < 1 || port > MLX4_MAX_PORTS ||
	    dev->caps.steering_mode == MLX4_STEERING_MODE_A0)
		return mcg_stock_set_mcast_fltr(dev, port, mac, clear, mode);
	return mcg_filter_set(&mcg_card_of(dev)->filters[port - 1], mac, clear, mode);
}

int mlx4_flow_steer_promisc_add(struct mlx4_dev *dev, u8 port, u32 qpn,
				enum mlx4_net_trans_promisc_mode mode)
{
	if (mode != MLX4_FS_MC_DEFAULT || !may_spill_flows(dev, port))
		return mcg_stock_flow_promisc_add(dev, port, qpn, mode);
	return mcg_flow_spill_all_multicast(mcg_card_of(dev), port, qpn, true);
}

int mlx4_flow_steer_promisc_remove(struct mlx4_dev *dev, u8 port,
				   enum mlx4_net_trans_promisc_mode mode)
{
	if (mode != MLX4_FS_MC_DEFAULT || !may_spill_flows(dev, port))
		return mcg_stock_flow_promisc_remove(dev, port, mode);
	return mcg_flow_spill_all_multicast(mcg_card_of(dev), port, 0, false);
}

struct mlx4_cmd_mailbox *mlx4_alloc_cmd_mailbox(struct mlx4_dev *dev)
{
	struct mlx4_cmd_mailbox *box = mcg_stock_alloc_mailbox(dev);

	if (!IS_ERR(box) && mcg_is_watched(dev))
		mcg_watch_mailbox(mcg_card_of(dev), box);
	return box;
}

/* Every rule passes here. A host's wrapped command comes by a second time, as a native one. */
int __mlx4_cmd(struct mlx4_dev *dev, u64 in, u64 *out, int out_is_imm, u32 modifier, u8 op_modifier,
	       u16 op, unsigned long timeout, int native)
{
	struct mcg_card *card = NULL;
	s64 sent = 0;
	int err;

	if ((op == MLX4_QP_FLOW_STEERING_ATTACH || op == MLX4_QP_FLOW_STEERING_DETACH) &&
	    mcg_is_watched(dev) && (native || !mlx4_is_master(dev))) {
		card = mcg_card_of(dev);
		sent = atomic64_read(&card->rule_clock);
	}
	err = mcg_stock_cmd(dev, in, out, out_is_imm, modifier, op_modifier, op, timeout, native);
	if (card && op == MLX4_QP_FLOW_STEERING_ATTACH)
		mcg_watch_attach(card, in, modifier * sizeof(u32), err, err ? 0 : *out);
	else if (card && !err)
		mcg_watch_detach(card, in, sent);
	return err;
}
