/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_MATCH_H
#define MCG_MATCH_H

#include "request.h"

/* What else a rule's mailbox says. */
struct mcg_target {
	u32 qpn;
	u16 priority;
	u8 port;
};

struct mcg_target mcg_match_parse(struct mcg_match *match, const void *rule, size_t bytes);
void mcg_match_address(struct mcg_match *match, u8 port, const u8 *mac);
struct mcg_request mcg_match_request(const struct mcg_match *match, u8 port, u32 qpn, u8 function);

#endif /* MCG_MATCH_H */
