// SPDX-License-Identifier: GPL-2.0-only
/* Our side of seam.h: the hooks, then the replacements for mcg.c's functions. */
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/qp.h>

#include "attach.h"
#include "compat.h"
#include "devlink.h"
#include "hooks.h"
#include "netlink.h"
#include "promisc.h"
#include "recovery.h"
#include "sizing.h"

int mcg_hook_register_driver(struct pci_driver *driver, struct module *owner, const char *name)
{
	int err;

	err = mcg_netlink_register();
	if (err)
		return err;
	err = __pci_register_driver(driver, owner, name);
	if (err)
		mcg_netlink_unregister();
	return err;
}

void mcg_hook_unregister_driver(struct pci_driver *driver)
{
	pci_unregister_driver(driver);
	mcg_netlink_unregister();
}

int mcg_hook_crdump_init(struct mlx4_dev *dev)
{
	int err;

	err = mlx4_crdump_init(dev);
	if (err)
		return err;
	err = mcg_card_create(dev);
	if (err)
		mlx4_crdump_end(dev);
	return err;
}

void mcg_hook_crdump_end(struct mlx4_dev *dev)
{
	struct mcg_card *card = mcg_card_of(dev);

	/* Normally gone already. Netlink may outlive the device, and must find no table. */
	mcg_table_destroy(card);
	mcg_card_destroy(card);
	mlx4_crdump_end(dev);
}

int mcg_hook_catas_init(struct mlx4_dev *dev)
{
	int err;

	err = mlx4_catas_init(dev);
	if (!err)
		mcg_recovery_take_over(dev->persist);
	return err;
}

void mcg_hook_catas_end(struct mlx4_dev *dev)
{
	mcg_recovery_give_up(dev->persist);
	mlx4_catas_end(dev);
}

int mcg_hook_driverinit_value_get(struct devlink *devlink, u32 id, union devlink_param_value *value)
{
	struct mlx4_priv *priv = devlink_priv(devlink);

	/* Once for each stock parameter; a repeat changes nothing. */
	mcg_devlink_latch(mcg_card_of(&priv->dev));
	return devl_param_driverinit_value_get(devlink, id, value);
}

u64 mcg_hook_make_profile(struct mlx4_dev *dev, struct mlx4_profile *profile,
			  struct mlx4_dev_cap *dev_cap, struct mlx4_init_hca_param *init_hca)
{
	struct mcg_card *card = mcg_card_of(dev);
	u64 icm_size = mcg_sizing_make_profile(card, profile, dev_cap, init_hca);

	mcg_devlink_set_initial(card);
	return icm_size;
}

int mcg_hook_init_icm_table(struct mlx4_dev *dev, struct mlx4_icm_table *table, u64 virt,
			    int obj_size, u32 nobj, int reserved, int use_lowmem, int use_coherent)
{
	if (table == &mlx4_priv(dev)->mcg_table.table)
		return mcg_sizing_map_table(mcg_card_of(dev));
	return mlx4_init_icm_table(dev, table, virt, obj_size, nobj, reserved, use_lowmem,
				   use_coherent);
}

int mcg_hook_init_hca(struct mlx4_dev *dev, struct mlx4_init_hca_param *init_hca)
{
	return mcg_sizing_init_hca(mcg_card_of(dev));
}

int mcg_hook_init_mcg_table(struct mlx4_dev *dev)
{
	int err;

	err = mlx4_init_mcg_table(dev);
	if (err || dev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED)
		return err;
	err = mcg_table_create(mcg_card_of(dev));
	if (err)
		mlx4_cleanup_mcg_table(dev);
	return err;
}

int mcg_hook_register_device(struct mlx4_dev *dev)
{
	mcg_card_announce(mcg_card_of(dev));
	return mlx4_register_device(dev);
}

void mcg_hook_cleanup_mcg_table(struct mlx4_dev *dev)
{
	struct mcg_card *card = mcg_card_of(dev);

	mcg_card_withdraw(card);
	mcg_table_destroy(card);
	mlx4_cleanup_mcg_table(dev);
}

/* fw.c prints the number of PDs as "Max QP/MCG". sizing.c logs the true line instead. */
void mcg_hook_debug_line(const char *level, const struct device *device, const char *format, ...)
{
	struct va_format line = { .fmt = format };
	va_list args;

	if (str_has_prefix(format, "Max QP/MCG"))
		return;
	va_start(args, format);
	line.va = &args;
	_dev_printk(level, device, "%pV", &line);
	va_end(args);
}

static struct mcg_request request_for(const struct mlx4_qp *qp, const u8 *gid,
				      enum mlx4_protocol prot, enum mlx4_steer_type steer,
				      bool block_loopback)
{
	return (struct mcg_request){
		.gid = gid,
		.prot = prot,
		.steer = steer,
		/* Only an Ethernet GID holds its port. */
		.port = prot == MLX4_PROT_ETH ? gid[5] : 0,
		.qpn = qp->qpn & MGM_QPN_MASK,
		.block_loopback = block_loopback,
	};
}

int mlx4_qp_attach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  int block_loopback, enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(qp, gid, prot, steer, block_loopback);

	return mcg_attach(dev, &request);
}

int mlx4_qp_detach_common(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16],
			  enum mlx4_protocol prot, enum mlx4_steer_type steer)
{
	struct mcg_request request = request_for(qp, gid, prot, steer, false);

	return mcg_detach(dev, &request);
}

/* The stock function drops an InfiniBand attach's port on its way to the table. */
int mlx4_multicast_attach(struct mlx4_dev *dev, struct mlx4_qp *qp, u8 gid[16], u8 port,
			  int block_loopback, enum mlx4_protocol prot, u64 *reg_id)
{
	struct mcg_request request = request_for(qp, gid, prot, MLX4_MC_STEER, block_loopback);

	if (prot == MLX4_PROT_ETH || mlx4_is_mfunc(dev) ||
	    dev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED)
		return mcg_stock_multicast_attach(dev, qp, gid, port, block_loopback, prot, reg_id);
	request.port = port;
	return mcg_attach(dev, &request);
}

#define PROMISC_PORT_SHIFT	62

/* Under SR-IOV every function, the host's too, asks through mlx4_PROMISC_wrapper(). */
static int ask_promisc(struct mlx4_dev *dev, u8 port, enum mlx4_steer_type steer, u32 qpn, bool add)
{
	if (!mlx4_is_mfunc(dev))
		return mcg_promisc_set(dev, port, steer, qpn, add);
	return mlx4_cmd(dev, (u64)port << PROMISC_PORT_SHIFT | qpn, steer, add, MLX4_CMD_PROMISC,
			MLX4_CMD_TIME_CLASS_A, MLX4_CMD_WRAPPED);
}

int mlx4_PROMISC_wrapper(struct mlx4_dev *dev, int slave, struct mlx4_vhcr *vhcr,
			 struct mlx4_cmd_mailbox *inbox, struct mlx4_cmd_mailbox *outbox,
			 struct mlx4_cmd_info *cmd)
{
	int port = mlx4_slave_convert_port(dev, slave, vhcr->in_param >> PROMISC_PORT_SHIFT);

	if (port < 0)
		return -EINVAL;
	/* No function may see another's unicast. As in the stock driver, it is not told. */
	if (vhcr->in_modifier == MLX4_UC_STEER)
		return 0;
	return mcg_promisc_set(dev, port, vhcr->in_modifier, lower_32_bits(vhcr->in_param),
			       vhcr->op_modifier);
}

int mlx4_multicast_promisc_add(struct mlx4_dev *dev, u32 qpn, u8 port)
{
	return ask_promisc(dev, port, MLX4_MC_STEER, qpn, true);
}

int mlx4_multicast_promisc_remove(struct mlx4_dev *dev, u32 qpn, u8 port)
{
	return ask_promisc(dev, port, MLX4_MC_STEER, qpn, false);
}

int mlx4_unicast_promisc_add(struct mlx4_dev *dev, u32 qpn, u8 port)
{
	return ask_promisc(dev, port, MLX4_UC_STEER, qpn, true);
}

int mlx4_unicast_promisc_remove(struct mlx4_dev *dev, u32 qpn, u8 port)
{
	return ask_promisc(dev, port, MLX4_UC_STEER, qpn, false);
}
