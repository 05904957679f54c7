/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_JOIN_H
#define MCG_JOIN_H

#include "table.h"

/* With the table locked. */
int mcg_join(struct mcg_table *table, struct mcg_member *member, const struct mcg_request *request);
int mcg_leave(struct mcg_table *table, struct mcg_member *member);
int mcg_listen(struct mcg_table *table, const struct mcg_request *request, bool on);

/* These take the lock, and do nothing on a card that has no table. */
void mcg_qp_destroyed(struct mcg_card *card, u32 qpn);
void mcg_vf_reset(struct mcg_card *card, u8 function);
void mcg_vf_assigned(struct mcg_card *card, u8 function, u8 port, u64 mac);
void mcg_vf_caps_changed(struct mcg_card *card);

#endif /* MCG_JOIN_H */
