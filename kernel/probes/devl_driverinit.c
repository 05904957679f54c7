// SPDX-License-Identifier: GPL-2.0-only
/* Since 6.3 a parameter's value for the next reload is read under the caller's devlink lock. */
#include <net/devlink.h>

void *probe[] = { devl_param_driverinit_value_get, devl_param_driverinit_value_set };
