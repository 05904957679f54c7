/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_QPS_H
#define MCG_QPS_H

#include "table.h"

struct mcg_qp *mcg_qp_get(struct mcg_table *table, u32 qpn, u8 function);
void mcg_qp_put(struct mcg_table *table, struct mcg_qp *qp);

/* Without the card's lock, good only for a test against NULL. */
static inline struct mcg_qp *mcg_qp_find(struct mcg_card *card, u32 qpn)
{
	return xa_load(&card->qps, qpn);
}

#endif /* MCG_QPS_H */
