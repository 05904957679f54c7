/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_NETLINK_H
#define MCG_NETLINK_H

#include "table.h"

int mcg_netlink_register(void);
void mcg_netlink_unregister(void);
void mcg_netlink_event(struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		       const struct mcg_request *request, enum mlx4_mcg_scope scope, u32 used,
		       u32 capacity);

#endif /* MCG_NETLINK_H */
