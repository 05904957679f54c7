// SPDX-License-Identifier: GPL-2.0-only
/* Our side of seam.h, for the life of the module and of each card. */
#include <linux/mlx4/cmd.h>

#include "abi/devlink.h"
#include "abi/netlink.h"
#include "compat.h"
#include "function.h"
#include "recovery.h"
#include "seam/hooks.h"
#include "seam/lifecycle.h"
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
	err = mcg_lifecycle_bind(dev);
	if (err)
		mlx4_crdump_end(dev);
	return err;
}

void mcg_hook_crdump_end(struct mlx4_dev *dev)
{
	mcg_lifecycle_unbind(mcg_card_of(dev));
	mlx4_crdump_end(dev);
}

void mcg_hook_catas_end(struct mlx4_dev *dev)
{
	mcg_recovery_give_up(mcg_card_of(dev));
	mlx4_catas_end(dev);
}

void mcg_hook_recovery_lock(struct devlink *devlink)
{
	mcg_recovery_lock(mcg_devlink_card(devlink));
}

void mcg_hook_recovery_unlock(struct devlink *devlink)
{
	mcg_recovery_unlock(mcg_devlink_card(devlink));
}

void mlx4_enter_error_state(struct mlx4_dev_persistent *persist)
{
	mcg_recovery_enter_error_state(mcg_card_of(persist->dev));
}

bool mcg_hook_contain(struct mlx4_dev *dev)
{
	return mcg_recovery_contain(mcg_card_of(dev));
}

void mcg_hook_multi_func_cleanup(struct mlx4_dev *dev)
{
	mcg_recovery_unmap_channel(mcg_card_of(dev));
}

int mcg_hook_driverinit_value_get(struct devlink *devlink, u32 id, union devlink_param_value *value)
{
	/* Once for each stock parameter; a repeat changes nothing. */
	mcg_devlink_latch(mcg_devlink_card(devlink));
	return devl_param_driverinit_value_get(devlink, id, value);
}

/* The stock way out from this failure leaves the firmware running in memory that it forgets. */
int mcg_hook_mod_stat_cfg(struct mlx4_dev *dev, struct mlx4_mod_stat_cfg *cfg)
{
	struct mlx4_fw *fw = &mlx4_priv(dev)->fw;
	int err = mlx4_MOD_STAT_CFG(dev, cfg);

	if (err) {
		mlx4_UNMAP_FA(dev);
		mlx4_free_icm(dev, fw->fw_icm, 0);
		fw->fw_icm = NULL;
	}
	return err;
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
	if (err)
		return err;
	err = mcg_lifecycle_start_table(mcg_card_of(dev));
	if (err)
		mlx4_cleanup_mcg_table(dev);
	return err;
}

/*
 * The stock way out from this failure frees the event queues while their
 * interrupts are live, and leaves every table behind. The way out from the step
 * after it is sound, so that step fails instead.
 */
int mcg_hook_arm_comm_channel(struct mlx4_dev *dev)
{
	int err = mlx4_ARM_COMM_CHANNEL(dev);

	if (err)
		mlx4_err(dev, "Failed to arm comm channel eq: %x\n", err);
	mcg_card_of(dev)->late_error = err;
	return 0;
}

int mcg_hook_register_device(struct mlx4_dev *dev)
{
	struct mcg_card *card = mcg_card_of(dev);

	if (card->late_error)
		return card->late_error;
	if (mcg_card_announce(card))
		mcg_functions_check_room(card);
	return mlx4_register_device(dev);
}

void mcg_hook_cleanup_mcg_table(struct mlx4_dev *dev)
{
	mcg_lifecycle_stop(mcg_card_of(dev));
	mlx4_cleanup_mcg_table(dev);
}

/* Every way down ends here, whatever it skipped. */
void mcg_hook_cmd_cleanup(struct mlx4_dev *dev, int mask)
{
	mcg_lifecycle_stop(mcg_card_of(dev));
	mlx4_cmd_cleanup(dev, mask);
}
