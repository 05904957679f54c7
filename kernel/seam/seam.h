/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the distribution's driver calls into ours. Kbuild puts this file in
 * front of some upstream files, which stay unedited. A rename or a weak symbol
 * that matches nothing is silent, so scripts/check-module looks for each.
 *
 * Nothing here may declare a type: that could change the exports' CRCs.
 */
#ifndef MCG_SEAM_H
#define MCG_SEAM_H

#include "mcg_features.h"

/* In the files that carry out a VF's commands. */
#ifdef MCG_SEAM_LOG
#define _dev_err			mcg_hook_dev_err
#define _dev_warn			mcg_hook_dev_warn
#define _dev_info			mcg_hook_dev_info
#ifdef MCG_HAVE_PRINTK_INDEX
#define _printk				mcg_hook_printk
#else
#define printk				mcg_hook_printk
#endif
#endif

/* Where a VF is reset. */
#ifdef MCG_SEAM_RESET
#define mlx4_delete_all_resources_for_slave mcg_hook_delete_resources
#endif

#ifdef MCG_SEAM_MAIN
/* Once for the module. */
#define __pci_register_driver		mcg_hook_register_driver
#define pci_unregister_driver		mcg_hook_unregister_driver
/* Once for each probe and remove, with the devlink lock held. */
#define mlx4_crdump_init		mcg_hook_crdump_init
#define mlx4_crdump_end			mcg_hook_crdump_end
#define mlx4_catas_end			mcg_hook_catas_end
/* On devlink reload but not on error recovery. Each kernel has one of the names. */
#define devlink_param_driverinit_value_get mcg_hook_driverinit_value_get
#define devl_param_driverinit_value_get	mcg_hook_driverinit_value_get
/* Each time the card comes up, in this order. A VF makes only the last call. */
#define mlx4_MOD_STAT_CFG		mcg_hook_mod_stat_cfg
#define mlx4_make_profile		mcg_hook_make_profile
#define mlx4_init_icm_table		mcg_hook_init_icm_table
#define mlx4_INIT_HCA			mcg_hook_init_hca
#define mlx4_init_mcg_table		mcg_hook_init_mcg_table
#define mlx4_ARM_COMM_CHANNEL		mcg_hook_arm_comm_channel
#define mlx4_register_device		mcg_hook_register_device
/* Each time it goes down. A way out of a failed start may skip all but the last. */
#define mlx4_cleanup_mcg_table		mcg_hook_cleanup_mcg_table
#define mlx4_multi_func_cleanup		mcg_hook_multi_func_cleanup
#define mlx4_cmd_cleanup		mcg_hook_cmd_cleanup

/* DKMS wants a version above stock's. DRV_VERSION also goes to the firmware, so it stays. */
#include <linux/module.h>
#undef MODULE_VERSION
#define MODULE_VERSION(stock) MODULE_INFO(version, stock ".mcg." MCG_VERSION)
#endif

/* One debug line prints the number of PDs as "Max QP/MCG", and is dropped. */
#ifdef MCG_SEAM_FW
#ifdef MCG_HAVE_DEV_PRINTK_INDEX
#define _dev_printk			mcg_hook_debug_line
#else
#define dev_printk			mcg_hook_debug_line
#endif
#endif

/*
 * Below, our files replace each weak function, and reach the stock one through
 * its alias. The exports stay here, with their CRCs. One that is only watched
 * still does all of its own work, so it needs no fingerprint.
 */
#ifdef MCG_SEAM_CMD
#define mlx4_PROMISC_wrapper		mcg_hook_promisc_wrapper
#define mlx4_INIT2RTR_QP_wrapper	mcg_hook_ready_to_receive_wrapper
#define mlx4_QP_FLOW_STEERING_ATTACH_wrapper mcg_hook_flow_attach_wrapper
#pragma weak mlx4_set_vf_mac /* watched */
#pragma weak __mlx4_cmd /* watched */
#pragma weak mlx4_alloc_cmd_mailbox /* watched */
#ifndef __GENKSYMS__
#include "mlx4.h"
typeof(mlx4_set_vf_mac) mcg_stock_set_vf_mac __alias(mlx4_set_vf_mac);
typeof(__mlx4_cmd) mcg_stock_cmd __alias(__mlx4_cmd);
typeof(mlx4_alloc_cmd_mailbox) mcg_stock_alloc_mailbox __alias(mlx4_alloc_cmd_mailbox);
#endif
#endif

#ifdef MCG_SEAM_CATAS
#ifdef MCG_HAVE_DEVLINK_LOCK
#define devl_lock			mcg_hook_recovery_lock
#define devl_unlock			mcg_hook_recovery_unlock
#endif
#pragma weak mlx4_enter_error_state /* watched */
#include <linux/module.h>
#include <linux/workqueue.h>
#include "untyped_hooks.h"
typeof(mlx4_enter_error_state) mcg_stock_enter_error_state __alias(mlx4_enter_error_state);
/* The file's only one follows a reset that failed. A VF's need not stop the kernel. */
#undef BUG_ON
#define BUG_ON(failed) do { if ((failed) && !mcg_hook_contain(dev)) BUG(); } while (0)
#endif

/* The end of a QP also ends its joins. */
#ifdef MCG_SEAM_QP
#pragma weak __mlx4_qp_free_icm
#ifndef __GENKSYMS__
#include "mlx4.h"
typeof(__mlx4_qp_free_icm) mcg_stock_qp_free_icm __alias(__mlx4_qp_free_icm);
#endif
#endif

#ifdef MCG_SEAM_PORT
#pragma weak mlx4_SET_MCAST_FLTR
#ifndef __GENKSYMS__
#include "mlx4.h"
typeof(mlx4_SET_MCAST_FLTR) mcg_stock_set_mcast_fltr __alias(mlx4_SET_MCAST_FLTR);
#endif
#endif

#ifdef MCG_SEAM_MCG
#pragma weak mlx4_flow_steer_promisc_add
#pragma weak mlx4_flow_steer_promisc_remove
#pragma weak mlx4_multicast_attach
#pragma weak mlx4_qp_attach_common
#pragma weak mlx4_qp_detach_common
#ifndef __GENKSYMS__
#include "mlx4.h"
#include "untyped_hooks.h"
typeof(mlx4_multicast_attach) mcg_stock_multicast_attach __alias(mlx4_multicast_attach);
typeof(mlx4_flow_steer_promisc_add) mcg_stock_flow_promisc_add
	__alias(mlx4_flow_steer_promisc_add);
typeof(mlx4_flow_steer_promisc_remove) mcg_stock_flow_promisc_remove
	__alias(mlx4_flow_steer_promisc_remove);

/*
 * These two are static, so a plain rename would take their definitions along. The
 * first word in the brackets tells a definition, "struct", from a call, "dev".
 */
#define MCG_FIRST(name, ...)		name
#define MCG_NAME(...)			MCG_FIRST(__VA_ARGS__)
#define add_promisc_qp(arg, ...)	MCG_NAME(MCG_ADD_##arg)(arg, __VA_ARGS__)
#define MCG_ADD_struct			__maybe_unused unused_add_promisc_qp,
#define MCG_ADD_dev			mcg_hook_add_promisc_qp,
#define remove_promisc_qp(arg, ...)	MCG_NAME(MCG_REMOVE_##arg)(arg, __VA_ARGS__)
#define MCG_REMOVE_struct		__maybe_unused unused_remove_promisc_qp,
#define MCG_REMOVE_dev			mcg_hook_remove_promisc_qp,
#endif
#endif

#endif /* MCG_SEAM_H */
