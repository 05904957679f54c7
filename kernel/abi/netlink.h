/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_NETLINK_H
#define MCG_NETLINK_H

#include "card.h"
#include "request.h"

int mcg_netlink_register(void);
void mcg_netlink_unregister(void);
void mcg_netlink_event(struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		       const struct mcg_request *request, const struct mcg_shortage *shortage);

#endif /* MCG_NETLINK_H */
