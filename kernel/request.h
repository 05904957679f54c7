/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_REQUEST_H
#define MCG_REQUEST_H

#include <linux/etherdevice.h>
#include <linux/netlink.h>

#include "mlx4.h"
#include "mlx4_mcg_netlink.h"

/* The function that runs the card. Function n + 1 is VF n. */
#define MCG_HOST		0
#define MCG_CAUSE_COUNT		(MLX4_MCG_CAUSE_FOREIGN_ADDRESS + 1)

/* An Ethernet GID has its port, its kind of steering and its MAC address in these bytes. */
#define MCG_GID_BYTES		16
#define MCG_GID_PORT		5
#define MCG_GID_STEER		7
#define MCG_GID_MAC		(MCG_GID_BYTES - ETH_ALEN)

/* What a flow rule matches. Two rules match the same if these bytes are equal. */
struct mcg_match {
	u8 port;
	u8 prot;
	u16 length;
	/* The contents of MLX4_MCG_A_MATCH. */
	u8 fields[124] __aligned(NLA_ALIGNTO);
};

/* A QP and the group that it joins or leaves. The GID, protocol and match name the group. */
struct mcg_request {
	u8 gid[MCG_GID_BYTES];
	enum mlx4_protocol prot;
	enum mlx4_steer_type steer;
	u32 qpn;
	u8 port;
	u8 function;
	bool block_loopback;
	/* It has the form of a join of mlx4_en's, on a port that exists. */
	bool from_interface;
	/* It is a flow rule that takes its packets away from mlx4_en's rules. */
	bool outranks;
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

#define mcg_request_mac(request)	(&(request)->gid[MCG_GID_MAC])

static inline bool mcg_request_is_ethernet(const struct mcg_request *request)
{
	return request->prot == MLX4_PROT_ETH;
}

static inline bool mcg_request_is_unicast(const struct mcg_request *request)
{
	return mcg_request_is_ethernet(request) && request->steer == MLX4_UC_STEER;
}

static inline bool mcg_same_group(const struct mcg_request *a, const struct mcg_request *b)
{
	return a->prot == b->prot && !memcmp(a->gid, b->gid, sizeof(a->gid)) &&
	       !a->match == !b->match &&
	       (!a->match || !memcmp(a->match, b->match, sizeof(*a->match)));
}

/* Gives it the GID by which mlx4_en names @mac on the request's port. */
static inline void mcg_request_name_mac(struct mcg_request *request, const u8 *mac)
{
	request->steer = is_multicast_ether_addr(mac) ? MLX4_MC_STEER : MLX4_UC_STEER;
	memset(request->gid, 0, sizeof(request->gid));
	request->gid[MCG_GID_PORT] = request->port;
	request->gid[MCG_GID_STEER] = request->steer << 1;
	memcpy(mcg_request_mac(request), mac, ETH_ALEN);
}

static inline bool mcg_is_vf(u8 function)
{
	return function != MCG_HOST;
}

/* As "ip link" numbers it. */
static inline int mcg_vf_number(u8 function)
{
	return function - 1;
}

#endif /* MCG_REQUEST_H */
