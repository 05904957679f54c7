// SPDX-License-Identifier: GPL-2.0-only
/* Newer kernels give a parameter's set() an extack. */
#include <net/devlink.h>

int set(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx,
	struct netlink_ext_ack *extack);

struct devlink_param probe = { .set = set };
