/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_ATTRIBUTES_H
#define MCG_ATTRIBUTES_H

#include <net/netlink.h>

#include "flows.h"
#include "history.h"
#include "waiter.h"

/* With the card locked. Each returns true if the message has no room. */
bool mcg_put_summary(struct sk_buff *skb, struct mcg_card *card);
bool mcg_put_group(struct sk_buff *skb, const struct mcg_table *table, u32 index,
		   const struct mlx4_mgm *entry, bool with_qps);
bool mcg_put_flow(struct sk_buff *skb, const struct mcg_card *card, const struct mcg_flow *flow,
		  bool with_qps);
bool mcg_put_waiter(struct sk_buff *skb, const struct mcg_card *card,
		    const struct mcg_request *request, enum mlx4_mcg_state state, bool with_qps);
bool mcg_put_function(struct sk_buff *skb, const struct mcg_card *card, u8 function);
bool mcg_put_refusal(struct sk_buff *skb, const struct mcg_card *card,
		     const struct mcg_refusal *refusal, bool with_qps);
bool mcg_put_event(struct sk_buff *skb, const struct mcg_card *card, enum mlx4_mcg_cmd cmd,
		   const struct mcg_request *request, const struct mcg_shortage *shortage);

#endif /* MCG_ATTRIBUTES_H */
