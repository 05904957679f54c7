// SPDX-License-Identifier: GPL-2.0-only
/* The QPs that have joined a group or are promiscuous, so that nothing outlives its QP. */
#include "qps.h"

/* Makes the record if need be, or returns NULL. */
struct mcg_qp *mcg_qp_get(struct mcg_table *table, u32 qpn, u8 function)
{
	struct mcg_qp *qp = mcg_qp_find(table->card, qpn);

	lockdep_assert_held(&table->card->lock);
	if (!qp) {
		qp = kzalloc(sizeof(*qp), GFP_KERNEL);
		if (!qp || xa_insert(&table->card->qps, qpn, qp, GFP_KERNEL)) {
			kfree(qp);
			return NULL;
		}
		qp->qpn = qpn;
		INIT_LIST_HEAD(&qp->members);
	}
	/* A number that the card failed to drop can pass to another function. */
	qp->function = function;
	return qp;
}

/* Frees the record if nothing refers to it. */
void mcg_qp_put(struct mcg_table *table, struct mcg_qp *qp)
{
	if (list_empty(&qp->members) && !memchr_inv(qp->receivers, 0, sizeof(qp->receivers)))
		kfree(xa_erase(&table->card->qps, qp->qpn));
}
