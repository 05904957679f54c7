/* SPDX-License-Identifier: GPL-2.0-only */
/* What the table's code needs of the stock driver. The layouts are unpacked from its source. */
#ifndef SHIM_MLX4_H
#define SHIM_MLX4_H

#include "kernel.h"

#define MLX4_MAX_PORTS			2
#define MLX4_MFUNC_MAX			3
#define MLX4_MAX_MAC_NUM		128
#define MLX4_MAX_QP_PER_MGM		8
#define MLX4_MAILBOX_SIZE		4096
#define MGM_QPN_MASK			0xffffff
#define MGM_BLCK_LB_BIT			30
#define MLX4_DOMAIN_NIC			0x5000
#define MLX4_DEV_CAP_FLAG_VEP_MC_STEER	1
#define MLX4_DEVICE_STATE_INTERNAL_ERROR 2

#include "mlx4_layouts.h"

enum {
	MLX4_CMD_READ_MCG = 0x25,
	MLX4_CMD_WRITE_MCG,
	MLX4_CMD_MGID_HASH,
	MLX4_QP_FLOW_STEERING_ATTACH = 0x65,
	MLX4_QP_FLOW_STEERING_DETACH,
	MLX4_CMD_TIME_CLASS_A,
	MLX4_CMD_NATIVE,
};

struct mlx4_cmd_mailbox {
	void *buf;
	u64 dma;
};

struct mlx4_dev_persistent {
	u8 state;
};

struct mlx4_caps {
	int num_ports, num_mgms, num_amgms, num_qp_per_mgm;
	u64 flags;
	u64 def_mac[MLX4_MAX_PORTS + 1];
};

struct mlx4_dev {
	struct mlx4_dev_persistent *persist;
	struct mlx4_caps caps;
	bool master;
};

#define mlx4_is_master(dev)		((dev)->master)
#define mlx4_get_mgm_entry_size(dev)	sizeof(struct mlx4_mgm)
/* The checker's card is honest, so a complaint about it is the driver's own mistake. */
void shim_log(const char *format);
#define mlx4_warn(dev, format, ...)		shim_log(format)
#define dev_warn_ratelimited(dev, format, ...)	shim_log(format)

extern const u16 __sw_id_hw[];
struct mlx4_cmd_mailbox *mlx4_alloc_cmd_mailbox(struct mlx4_dev *dev);
void mlx4_free_cmd_mailbox(struct mlx4_dev *dev, struct mlx4_cmd_mailbox *box);
int mlx4_SET_MCAST_FLTR(struct mlx4_dev *dev, u8 port, u64 mac, u64 clear, u8 mode);
int __mlx4_cmd(struct mlx4_dev *dev, u64 in, u64 *out, int out_is_imm, u32 modifier, u8 op_modifier,
	       u16 op, unsigned long timeout, int native);

#endif /* SHIM_MLX4_H */
