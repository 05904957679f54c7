/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_DMFS_MATCH_H
#define MCG_DMFS_MATCH_H

#include "request.h"

/* In a rule's flags. */
#define MCG_RULE_EXCLUSIVE		BIT(2)
#define MCG_RULE_ALLOWS_LOOPBACK	BIT(3)

struct mcg_request mcg_match_parse(struct mcg_match *match, const void *rule, size_t bytes);
size_t mcg_match_header_bytes(const struct _rule_hw *header);
bool mcg_match_is_tunnel(const struct mcg_match *match);

#endif /* MCG_DMFS_MATCH_H */
