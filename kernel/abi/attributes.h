/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_ATTRIBUTES_H
#define MCG_ATTRIBUTES_H

#include <net/netlink.h>

#include "history.h"
#include "table.h"

#define MCG_EVENT_BYTES		(sizeof(struct mcg_match) + 256)
/* The largest group's QPs, priorities and functions, and ample room for what is around them. */
#define MCG_DUMP_MESSAGE_BYTES	(MLX4_MAX_QP_PER_MGM * (4 + 2 + 1) + MCG_EVENT_BYTES)

/* With the card locked. Each returns true if the message has no room. */
bool mcg_put_summary(struct sk_buff *skb, struct mcg_card *card);
bool mcg_put_group(struct sk_buff *skb, const struct mcg_card *card, const struct mcg_view *view,
		   bool with_qps);
bool mcg_put_waiter(struct sk_buff *skb, const struct mcg_card *card,
		    const struct mcg_member *member, bool with_qps);
bool mcg_put_function(struct sk_buff *skb, const struct mcg_card *card, u8 function);
bool mcg_put_refusal(struct sk_buff *skb, const struct mcg_card *card,
		     const struct mcg_refusal *refusal, bool with_qps);
bool mcg_put_event(struct sk_buff *skb, const struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		   const struct mcg_request *request, const struct mcg_shortage *shortage);

#endif /* MCG_ATTRIBUTES_H */
