/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_DUMP_H
#define MCG_DUMP_H

#include <net/genetlink.h>

#include "table.h"

/* One pass over a list, for one reader. */
struct mcg_dump {
	const struct genl_family *family;
	enum mlx4_mcg_cmd cmd;
	u32 portid;
	u32 seq;
	/* The reader may see QP numbers and processes. */
	bool privileged;
	/* NULL in a dump of all cards. */
	struct mcg_card *card;
	/* A card's id, a group's index, a member's id, a function, or a place in the history. */
	unsigned long next;
	u32 generation;
	/* The table has changed, and no message has said so yet. */
	bool interrupted;
	struct mcg_view view;
};

struct mcg_dump *mcg_dump_new(const struct genl_family *family, const struct netlink_callback *cb,
			      struct mcg_card *card);
void mcg_dump_free(struct mcg_dump *dump);
int mcg_dump_fill(struct mcg_dump *dump, struct sk_buff *skb);

#endif /* MCG_DUMP_H */
