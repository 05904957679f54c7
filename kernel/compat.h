/* SPDX-License-Identifier: GPL-2.0-only */
/* Every kernel version test. The other files are written for the newest API. */
#ifndef MCG_COMPAT_H
#define MCG_COMPAT_H

#include <linux/version.h>
#include <net/devlink.h>
#include <net/genetlink.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define devl_params_register		devlink_params_register
#define devl_params_unregister		devlink_params_unregister
#define devl_param_driverinit_value_get	devlink_param_driverinit_value_get
#define devl_param_driverinit_value_set	devlink_param_driverinit_value_set
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define genl_info_dump			genl_dumpit_info
#endif

/* New in 6.8, and since backported to 6.1. */
#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN	GENL_UNS_ADMIN_PERM
#endif

#endif /* MCG_COMPAT_H */
