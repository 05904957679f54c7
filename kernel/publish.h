/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints and netlink events, which abi/events.c provides. The card is locked. */
#ifndef MCG_PUBLISH_H
#define MCG_PUBLISH_H

#include "card.h"

void mcg_publish_attach(struct mcg_card *card, const struct mcg_request *request, u32 index,
			u32 members);
void mcg_publish_detach(struct mcg_card *card, const struct mcg_request *request, u32 index,
			u32 members);
void mcg_publish_high_water(struct mcg_card *card, const struct mcg_request *request,
			    const struct mcg_shortage *level);
void mcg_publish_refusal(struct mcg_card *card, const struct mcg_request *request,
			 const struct mcg_shortage *shortage, int err);

#endif /* MCG_PUBLISH_H */
