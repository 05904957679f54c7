/* SPDX-License-Identifier: GPL-2.0-only */
/* The table that the driver runs, as it does in B0 steering, and in A0 for InfiniBand. */
#ifndef MCG_B0_STEERING_H
#define MCG_B0_STEERING_H

#include "table.h"

struct mcg_table *mcg_b0_alloc(struct mcg_card *card);

/* These take the lock. The request needs no steering, and on Ethernet no port. */
int mcg_b0_attach(struct mcg_card *card, struct mcg_request *request, bool from_firmware);
int mcg_b0_detach(struct mcg_card *card, const struct mcg_request *request);
int mcg_b0_listen(struct mcg_card *card, const struct mcg_request *request, bool on);

#endif /* MCG_B0_STEERING_H */
