// SPDX-License-Identifier: GPL-2.0-only
/* Our side of seam.h, for joins, promiscuous QPs and flow rules. */
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/qp.h>

#include "b0/steering.h"
#include "dmfs/steering.h"
#include "function.h"
#include "join.h"
#include "seam/hooks.h"
#include "seam/lifecycle.h"

static struct mcg_request request_for(struct mlx4_dev *dev, const struct mlx4_qp *qp,
				      const u8 *gid, enum mlx4_protocol prot, bool block_loopback)
{
	struct mcg_request request = {
		.prot = prot,
		.qpn = qp->qpn & MGM_QPN_MASK,
		.block_loopback = block_loopback,
	};

	memcpy(request.gid, gid, sizeof(request.gid));
	request.function = mcg_function_to_charge(dev, request.qpn);
	if (mlx4_is_master(dev))
		request.port = mcg_function_port_of(mcg_card_of(dev), request.qpn);
	return request;
}

/* The firmware joins groups for a management controller that shares the port. */
static bool is_for_firmware(void)
{
	const struct work_struct *work = current_work();

	return work && work->func == mlx4_opreq_action;
}

/* The card goes by the steering in the GID, which for the firmware's joins may differ. */
int mlx4_qp_attach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  int block_loopback, enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(dev, qp, gid, prot, block_loopback);

	if (mcg_runs_dmfs(dev))
		return -EOPNOTSUPP;
	return mcg_b0_attach(mcg_card_of(dev), &request, is_for_firmware());
}

int mlx4_qp_detach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(dev, qp, gid, prot, false);

	return mcg_runs_dmfs(dev) ? -EOPNOTSUPP : mcg_b0_detach(mcg_card_of(dev), &request);
}

/* The stock function drops an InfiniBand attach's port on its way to the table. */
int mlx4_multicast_attach(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16], u8 port,
			  int block_loopback, enum mlx4_protocol prot, u64 *reg_id)
{
	struct mcg_request request;

	if (prot == MLX4_PROT_ETH || mlx4_is_mfunc(dev) || mcg_runs_dmfs(dev))
		return mcg_stock_multicast_attach(dev, qp, gid, port, block_loopback, prot, reg_id);
	request = request_for(dev, qp, gid, prot, block_loopback);
	request.port = port;
	return mcg_b0_attach(mcg_card_of(dev), &request, false);
}

static int set_promiscuous(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn,
			   bool on)
{
	struct mcg_request request = { .port = port, .steer = steer, .qpn = qpn & MGM_QPN_MASK };

	/* A VF can send this command in DMFS too. */
	if (mcg_runs_dmfs(dev))
		return -EOPNOTSUPP;
	request.function = mcg_function_to_charge(dev, request.qpn);
	return mcg_b0_listen(mcg_card_of(dev), &request, on);
}

int mcg_hook_add_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return set_promiscuous(dev, port, steer, qpn, true);
}

int mcg_hook_remove_promisc_qp(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn)
{
	return set_promiscuous(dev, port, steer, qpn, false);
}

/* The end of every QP, a VF's too, as its host sees it. */
void __mlx4_qp_free_icm(struct mlx4_dev *dev, int qpn)
{
	struct mcg_card *card = mcg_card_of(dev);

	mcg_qp_destroyed(card, qpn);
	if (mlx4_is_master(dev))
		mcg_function_note_port(card, qpn, 0);
	mcg_stock_qp_free_icm(dev, qpn);
}

int mlx4_SET_MCAST_FLTR(struct mlx4_dev *dev, u8 port, u64 mac, u64 clear, u8 mode)
{
	/*
	 * mlx4_en begins a list only outside all-multicast mode. In DMFS that is the one sign
	 * that the mode has ended, if it did so while the port was promiscuous.
	 */
	if (mode == MLX4_MCAST_CONFIG && clear && mcg_runs_dmfs(dev))
		mcg_dmfs_stop_listening(mcg_card_of(dev), port, MLX4_MC_STEER);

	/* In A0 nothing stands behind the filter. Under SR-IOV the host ignores the command. */
	if (mcg_param_full_filter || mlx4_is_mfunc(dev) || port < 1 || port > MLX4_MAX_PORTS ||
	    dev->caps.steering_mode == MLX4_STEERING_MODE_A0)
		return mcg_stock_set_mcast_fltr(dev, port, mac, clear, mode);
	return mcg_filter_set(&mcg_card_of(dev)->filters[port - 1], mac, clear, mode);
}

/* Spilled joins use the same default rules, and the card must never hold one twice. */
static bool is_shared_default(struct mlx4_dev *dev, enum mlx4_net_trans_promisc_mode mode)
{
	return mcg_runs_dmfs(dev) && (mode == MLX4_FS_ALL_DEFAULT || mode == MLX4_FS_MC_DEFAULT);
}

static enum mlx4_steer_type steer_of(enum mlx4_net_trans_promisc_mode mode)
{
	return mode == MLX4_FS_ALL_DEFAULT ? MLX4_UC_STEER : MLX4_MC_STEER;
}

int mlx4_flow_steer_promisc_add(struct mlx4_dev *dev, u8 port, u32 qpn,
				enum mlx4_net_trans_promisc_mode mode)
{
	if (!is_shared_default(dev, mode))
		return mcg_stock_flow_promisc_add(dev, port, qpn, mode);
	return mcg_dmfs_start_listening(mcg_card_of(dev), port, steer_of(mode), qpn);
}

int mlx4_flow_steer_promisc_remove(struct mlx4_dev *dev, u8 port,
				   enum mlx4_net_trans_promisc_mode mode)
{
	if (!is_shared_default(dev, mode))
		return mcg_stock_flow_promisc_remove(dev, port, mode);
	return mcg_dmfs_stop_listening(mcg_card_of(dev), port, steer_of(mode));
}

static unsigned long mailbox_key(u64 dma)
{
	return dma / MLX4_MAILBOX_SIZE;
}

/*
 * A command names its mailbox only by the DMA address. The pool hands out the same
 * few again and again, so the pairs are kept until the card goes down.
 */
struct mlx4_cmd_mailbox *mlx4_alloc_cmd_mailbox(struct mlx4_dev *dev)
{
	struct mlx4_cmd_mailbox *box = mcg_stock_alloc_mailbox(dev);
	struct xarray *mailboxes;

	if (IS_ERR(box) || !mcg_runs_dmfs(dev))
		return box;
	mailboxes = &mcg_card_of(dev)->mailboxes;
	if (xa_load(mailboxes, mailbox_key(box->dma)) == box->buf ||
	    !xa_is_err(xa_store(mailboxes, mailbox_key(box->dma), box->buf, GFP_KERNEL)))
		return box;
	mlx4_free_cmd_mailbox(dev, box);
	return ERR_PTR(-ENOMEM);
}

static int attach_rule(struct mcg_card *card, u64 mailbox, u32 words, u64 *handle)
{
	const struct mlx4_net_trans_rule_hw_ctrl *rule =
		xa_load(&card->mailboxes, mailbox_key(mailbox));

	if (!rule || words > MLX4_MAILBOX_SIZE / sizeof(u32))
		return -EINVAL;
	return mcg_dmfs_attach(card, rule, words * sizeof(u32),
			       mcg_function_to_charge(card->dev,
						      be32_to_cpu(rule->qpn) & MGM_QPN_MASK),
			       handle);
}

/* Every rule passes here. A host's wrapped command comes by a second time, as a native one. */
int __mlx4_cmd(struct mlx4_dev *dev, u64 in, u64 *out, int out_is_imm, u32 modifier, u8 op_modifier,
	       u16 op, unsigned long timeout, int native)
{
	if (mcg_runs_dmfs(dev) && (native || !mlx4_is_master(dev))) {
		if (op == MLX4_QP_FLOW_STEERING_ATTACH)
			return attach_rule(mcg_card_of(dev), in, modifier, out);
		if (op == MLX4_QP_FLOW_STEERING_DETACH)
			return mcg_dmfs_detach(mcg_card_of(dev), in);
	}
	return mcg_stock_cmd(dev, in, out, out_is_imm, modifier, op_modifier, op, timeout, native);
}
