/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_FLOW_SPILL_H
#define MCG_FLOW_SPILL_H

#include "card.h"

/* Only mlx4_en's calls lead here, and it makes one at a time. */
int mcg_flow_spill_join(struct mcg_card *card, struct mlx4_qp *qp, u8 *gid, u8 port,
			int block_loopback, u64 *id);
bool mcg_flow_spill_leave(struct mcg_card *card, const struct mcg_request *request);
int mcg_flow_spill_all_multicast(struct mcg_card *card, u8 port, u32 qpn, bool on);

#endif /* MCG_FLOW_SPILL_H */
