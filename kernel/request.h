/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_REQUEST_H
#define MCG_REQUEST_H

#include <linux/netlink.h>

#include "entry.h"
#include "mlx4_mcg_netlink.h"

/* The function that runs the card. Function n + 1 is VF n. */
#define MCG_HOST		0
#define MCG_CAUSE_COUNT		(MLX4_MCG_CAUSE_HOST_RESERVE + 1)

/* What a flow rule matches. Two rules match the same if these bytes are equal. */
struct mcg_match {
	/* Zero for an InfiniBand group, which both ports share. */
	u8 port;
	u8 prot;
	u16 length;
	/* The contents of MLX4_MCG_A_MATCH. */
	u8 fields[124] __aligned(NLA_ALIGNTO);
};

/* A QP and the group that it joins or leaves. */
struct mcg_request {
	u8 gid[MCG_GID_BYTES];
	enum mlx4_protocol prot;
	enum mlx4_steer_type steer;
	u32 qpn;
	u8 port;
	u8 function;
	bool block_loopback;
	/* NULL unless it is a flow rule, and for more than the address in gid. */
	const struct mcg_match *match;
};

/* What a request ran short of, and what became of it. */
struct mcg_shortage {
	enum mlx4_mcg_cause cause;
	enum mlx4_mcg_scope scope;
	u32 used;
	u32 capacity;
	/* The card did not say which of the two is full. */
	bool inferred;
	/* Of the group's entry, if that is full. */
	u32 index;
	/* Zero if it does not wait. Otherwise the next two count the card's waiting joins. */
	enum mlx4_mcg_state state;
	u32 spilled;
	u32 deaf;
};

#define mcg_request_mac(request)	(&(request)->gid[MCG_GID_BYTES - ETH_ALEN])

static inline bool mcg_request_is_ethernet(const struct mcg_request *request)
{
	return request->prot == MLX4_PROT_ETH;
}

static inline bool mcg_request_is_unicast(const struct mcg_request *request)
{
	return mcg_request_is_ethernet(request) && request->steer == MLX4_UC_STEER;
}

#endif /* MCG_REQUEST_H */
