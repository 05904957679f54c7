/* SPDX-License-Identifier: GPL-2.0-only */
/* Each hook takes its type from the function that it stands in for, so drift stops the build. */
#ifndef MCG_HOOKS_H
#define MCG_HOOKS_H

#include "compat.h"
#include "seam/untyped_hooks.h"
#include "sizing.h"

extern typeof(__pci_register_driver) mcg_hook_register_driver;
extern typeof(pci_unregister_driver) mcg_hook_unregister_driver;
extern typeof(mlx4_crdump_init) mcg_hook_crdump_init;
extern typeof(mlx4_crdump_end) mcg_hook_crdump_end;
extern typeof(mlx4_catas_end) mcg_hook_catas_end;
extern typeof(devl_param_driverinit_value_get) mcg_hook_driverinit_value_get;
extern typeof(mlx4_MOD_STAT_CFG) mcg_hook_mod_stat_cfg;
extern typeof(mlx4_make_profile) mcg_hook_make_profile;
extern typeof(mlx4_init_icm_table) mcg_hook_init_icm_table;
extern typeof(mlx4_INIT_HCA) mcg_hook_init_hca;
extern typeof(mlx4_init_mcg_table) mcg_hook_init_mcg_table;
extern typeof(mlx4_ARM_COMM_CHANNEL) mcg_hook_arm_comm_channel;
extern typeof(mlx4_register_device) mcg_hook_register_device;
extern typeof(mlx4_cleanup_mcg_table) mcg_hook_cleanup_mcg_table;
extern typeof(mlx4_cmd_cleanup) mcg_hook_cmd_cleanup;
extern typeof(devl_lock) mcg_hook_recovery_lock;
extern typeof(devl_unlock) mcg_hook_recovery_unlock;
extern typeof(_dev_printk) mcg_hook_debug_line;
extern typeof(_dev_err) mcg_hook_dev_err;
extern typeof(_dev_warn) mcg_hook_dev_warn;
extern typeof(_dev_info) mcg_hook_dev_info;
extern typeof(_printk) mcg_hook_printk;
extern typeof(mlx4_delete_all_resources_for_slave) mcg_hook_delete_resources;
extern typeof(mlx4_PROMISC_wrapper) mcg_hook_promisc_wrapper;
extern typeof(mlx4_INIT2RTR_QP_wrapper) mcg_hook_ready_to_receive_wrapper;
extern typeof(mlx4_QP_FLOW_STEERING_ATTACH_wrapper) mcg_hook_flow_attach_wrapper;
extern typeof(mlx4_multi_func_cleanup) mcg_hook_multi_func_cleanup;

extern typeof(mlx4_set_vf_mac) mcg_stock_set_vf_mac;
extern typeof(mlx4_alloc_cmd_mailbox) mcg_stock_alloc_mailbox;
extern typeof(mlx4_flow_steer_promisc_add) mcg_stock_flow_promisc_add;
extern typeof(mlx4_flow_steer_promisc_remove) mcg_stock_flow_promisc_remove;
extern typeof(mlx4_multicast_attach) mcg_stock_multicast_attach;
extern typeof(__mlx4_qp_free_icm) mcg_stock_qp_free_icm;

#endif /* MCG_HOOKS_H */
