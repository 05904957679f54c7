// SPDX-License-Identifier: GPL-2.0-only
/* Since 7.2 a parameter's validate() gets the value by pointer. */
#include <net/devlink.h>

int validate(struct devlink *devlink, u32 id, union devlink_param_value *value,
	     struct netlink_ext_ack *extack);

struct devlink_param probe = { .validate = validate };
