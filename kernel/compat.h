/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What older kernels lack. The other files are written for the newest API.
 * Kbuild defines MCG_HAVE_NAME if probes/name.c compiles, since a
 * distribution's backports make a version number meaningless.
 */
#ifndef MCG_COMPAT_H
#define MCG_COMPAT_H

#include <net/devlink.h>
#include <net/genetlink.h>

#include "mcg_features.h"

/*
 * Before 6.0 the driver does not hold the devlink lock while the card comes up
 * or goes down. Each devlink call takes it instead, and nobody waits for it.
 */
#ifndef MCG_HAVE_DEVLINK_LOCK
static inline void mcg_no_lock(struct devlink *devlink)
{
}

#define devl_assert_locked(devlink)	((void)(devlink))
#define devl_trylock(devlink)		((void)(devlink), true)
#define devl_lock			mcg_no_lock
#define devl_unlock			mcg_no_lock
#define devl_resource_register		devlink_resource_register
#define devl_resource_occ_get_register	devlink_resource_occ_get_register
#ifdef MCG_HAVE_DEVLINK_RESOURCE_TREE
#define devl_resources_unregister(devlink) devlink_resources_unregister(devlink, NULL)
#else
#define devl_resources_unregister	devlink_resources_unregister
#endif
#endif

#ifndef MCG_HAVE_DEVL_PARAMS
#define devl_params_register		devlink_params_register
#define devl_params_unregister		devlink_params_unregister
#endif

#ifndef MCG_HAVE_DEVL_DRIVERINIT
#define devl_param_driverinit_value_get	devlink_param_driverinit_value_get
#define devl_param_driverinit_value_set(devlink, id, value) \
	devlink_param_driverinit_value_set(devlink, id, *(value))
#elif !defined(MCG_HAVE_DEVL_DRIVERINIT_POINTER)
#define devl_param_driverinit_value_set(devlink, id, value) \
	devl_param_driverinit_value_set(devlink, id, *(value))
#endif

/* The last but one argument of a parameter's validate(), and the value in it. */
#ifdef MCG_HAVE_DEVLINK_PARAM_POINTER
#define MCG_PARAM_ARGUMENT(name)	union devlink_param_value *name
#define mcg_param_u32(argument)		((argument)->vu32)
#else
#define MCG_PARAM_ARGUMENT(name)	union devlink_param_value name
#define mcg_param_u32(argument)		((argument).vu32)
#endif

/* The last arguments of a parameter's get() and set(). */
#ifdef MCG_HAVE_DEVLINK_GET_EXTACK
#define MCG_PARAM_GET_ARGUMENTS(name)	\
	struct devlink_param_gset_ctx *name, struct netlink_ext_ack *extack
#else
#define MCG_PARAM_GET_ARGUMENTS(name)	struct devlink_param_gset_ctx *name
#endif
#ifdef MCG_HAVE_DEVLINK_SET_EXTACK
#define MCG_PARAM_SET_ARGUMENTS(name)	\
	struct devlink_param_gset_ctx *name, struct netlink_ext_ack *extack
#else
#define MCG_PARAM_SET_ARGUMENTS(name)	struct devlink_param_gset_ctx *name
#endif

#ifndef MCG_HAVE_GENL_INFO_DUMP
#define genl_info_dump			genl_dumpit_info
#endif

#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN	GENL_UNS_ADMIN_PERM
#endif

#ifndef MCG_HAVE_DEV_PRINTK_INDEX
#define _dev_printk			dev_printk
#endif
#ifndef MCG_HAVE_PRINTK_INDEX
#define _printk				printk
#endif

#endif /* MCG_COMPAT_H */
