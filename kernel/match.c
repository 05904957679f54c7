// SPDX-License-Identifier: GPL-2.0-only
/* Reads a flow rule as the card gets it. A VF may have written it, so nothing is taken on trust. */
#include <linux/etherdevice.h>
#include <net/netlink.h>

#include "match.h"

struct field {
	enum mlx4_mcg_match_attr attr;
	u8 value;
	u8 mask;
	u8 bytes;
};

struct header {
	enum mlx4_net_trans_rule_id id;
	u8 bytes;
	/* If having the header is a condition in itself. */
	enum mlx4_mcg_match_attr flag;
	struct field fields[3];
};

#define AT(member)	offsetof(struct _rule_hw, member)
#define SIZE(member)	sizeof_field(struct _rule_hw, member)

static const struct header headers[] = {
	{ MLX4_NET_TRANS_RULE_ID_ETH, SIZE(eth), 0,
	  { { MLX4_MCG_M_DST_MAC, AT(eth.dst_mac), AT(eth.dst_mac_msk), ETH_ALEN },
	    { MLX4_MCG_M_SRC_MAC, AT(eth.src_mac), AT(eth.src_mac_msk), ETH_ALEN },
	    { MLX4_MCG_M_VLAN, AT(eth.vlan_tag), AT(eth.vlan_tag_msk), 2 } } },
	{ MLX4_NET_TRANS_RULE_ID_IB, SIZE(ib), 0,
	  { { MLX4_MCG_M_DST_GID, AT(ib.dst_gid), AT(ib.dst_gid_msk), MCG_GID_BYTES },
	    { MLX4_MCG_M_DST_QPN, AT(ib.l3_qpn), AT(ib.qpn_mask), 4 } } },
	{ MLX4_NET_TRANS_RULE_ID_IPV4, SIZE(ipv4), MLX4_MCG_M_IPV4,
	  { { MLX4_MCG_M_DST_IP, AT(ipv4.dst_ip), AT(ipv4.dst_ip_msk), 4 },
	    { MLX4_MCG_M_SRC_IP, AT(ipv4.src_ip), AT(ipv4.src_ip_msk), 4 } } },
	{ MLX4_NET_TRANS_RULE_ID_TCP, SIZE(tcp_udp), MLX4_MCG_M_TCP,
	  { { MLX4_MCG_M_DST_PORT, AT(tcp_udp.dst_port), AT(tcp_udp.dst_port_msk), 2 },
	    { MLX4_MCG_M_SRC_PORT, AT(tcp_udp.src_port), AT(tcp_udp.src_port_msk), 2 } } },
	{ MLX4_NET_TRANS_RULE_ID_UDP, SIZE(tcp_udp), MLX4_MCG_M_UDP,
	  { { MLX4_MCG_M_DST_PORT, AT(tcp_udp.dst_port), AT(tcp_udp.dst_port_msk), 2 },
	    { MLX4_MCG_M_SRC_PORT, AT(tcp_udp.src_port), AT(tcp_udp.src_port_msk), 2 } } },
	{ MLX4_NET_TRANS_RULE_ID_VXLAN, SIZE(vxlan), MLX4_MCG_M_VXLAN,
	  { { MLX4_MCG_M_VNI, AT(vxlan.vni), AT(vxlan.vni_mask), 4 } } },
};

static const u8 whole[ETH_ALEN] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };

/* Returns the payload, which is zero; or NULL. There is always room for one last flag. */
static u8 *append(struct mcg_match *match, enum mlx4_mcg_match_attr type, int bytes)
{
	struct nlattr *attr = (struct nlattr *)&match->fields[match->length];
	int kept = type == MLX4_MCG_M_MORE ? 0 : nla_total_size(0);

	if (match->length + nla_total_size(bytes) + kept > sizeof(match->fields))
		return NULL;
	attr->nla_type = type;
	attr->nla_len = nla_attr_size(bytes);
	match->length += nla_total_size(bytes);
	return nla_data(attr);
}

static bool add_field(struct mcg_match *match, enum mlx4_mcg_match_attr type, const u8 *value,
		      const u8 *mask, int bytes)
{
	u8 *payload;
	int at;

	if (!memchr_inv(mask, 0, bytes))
		return true;
	payload = append(match, type, 2 * bytes);
	for (at = 0; payload && at < bytes; at++) {
		payload[at] = value[at] & mask[at];
		payload[bytes + at] = mask[at];
	}
	return payload;
}

static bool add_header(struct mcg_match *match, const struct header *header, const u8 *given)
{
	const struct _rule_hw *rule = (const struct _rule_hw *)given;
	const struct field *field;
	int each;

	if (header->id == MLX4_NET_TRANS_RULE_ID_IB)
		match->prot = MLX4_PROT_IB_IPV6;
	if (header->flag && !append(match, header->flag, 0))
		return false;
	for (each = 0; each < ARRAY_SIZE(header->fields); each++) {
		field = &header->fields[each];
		if (!add_field(match, field->attr, given + field->value, given + field->mask,
			       field->bytes))
			return false;
	}
	/* The one field that has a switch instead of a mask. */
	return header->id != MLX4_NET_TRANS_RULE_ID_ETH || !rule->eth.ether_type_enable ||
	       add_field(match, MLX4_MCG_M_ETHER_TYPE, (const u8 *)&rule->eth.ether_type, whole,
			 sizeof(rule->eth.ether_type));
}

/* The kind of header that the @bytes at @given begin with, if it is known and complete. */
static const struct header *header_at(const void *given, size_t bytes)
{
	const struct _rule_hw *rule = given;
	int each;

	for (each = 0; each < ARRAY_SIZE(headers); each++) {
		if (bytes >= headers[each].bytes &&
		    be16_to_cpu(rule->id) == __sw_id_hw[headers[each].id])
			return &headers[each];
	}
	return NULL;
}

static const struct nlattr *destination_of(const struct mcg_match *match)
{
	return nla_find((const struct nlattr *)match->fields, match->length,
			match->prot == MLX4_PROT_ETH ? MLX4_MCG_M_DST_MAC : MLX4_MCG_M_DST_GID);
}

/* It matches one whole address and nothing else, as a join does. */
static bool is_plain(const struct mcg_match *match)
{
	const struct nlattr *address = destination_of(match);
	int bytes = address ? nla_len(address) / 2 : 0;

	return address && match->length == nla_total_size(2 * bytes) &&
	       !memchr_inv(nla_data(address) + bytes, 0xff, bytes);
}

/* @rule is a whole mailbox, of which the card was told to read @bytes. */
struct mcg_target mcg_match_parse(struct mcg_match *match, const void *rule, size_t bytes)
{
	const struct mlx4_net_trans_rule_hw_ctrl *control = rule;
	const struct header *header;
	size_t at;

	*match = (struct mcg_match){ .port = control->port, .prot = MLX4_PROT_ETH };
	if (control->type != MLX4_MCG_RULE_REGULAR)
		*(u32 *)append(match, MLX4_MCG_M_RULE_TYPE, sizeof(u32)) = control->type;

	bytes = min_t(size_t, bytes, MLX4_MAILBOX_SIZE);
	for (at = sizeof(*control); at < bytes; at += header->bytes) {
		header = header_at(rule + at, bytes - at);
		if (!header || !add_header(match, header, rule + at)) {
			append(match, MLX4_MCG_M_MORE, 0);
			break;
		}
	}
	if (match->prot != MLX4_PROT_ETH && is_plain(match))
		match->port = 0;

	return (struct mcg_target){
		.qpn = be32_to_cpu(control->qpn) & MGM_QPN_MASK,
		.priority = be16_to_cpu(control->prio),
		.port = control->port,
	};
}

/* What the rule for a join of @mac would match. */
void mcg_match_address(struct mcg_match *match, u8 port, const u8 *mac)
{
	*match = (struct mcg_match){ .port = port, .prot = MLX4_PROT_ETH };
	add_field(match, MLX4_MCG_M_DST_MAC, mac, whole, ETH_ALEN);
}

/* Names the group as the table would, so that a join looks the same in either mode. */
struct mcg_request mcg_match_request(const struct mcg_match *match, u8 port, u32 qpn, u8 function)
{
	const struct nlattr *address = destination_of(match);
	struct mcg_request request = {
		.prot = match->prot,
		.steer = MLX4_MC_STEER,
		.qpn = qpn,
		.port = port,
		.function = function,
		.match = is_plain(match) ? NULL : match,
	};

	if (match->prot != MLX4_PROT_ETH) {
		if (address)
			memcpy(request.gid, nla_data(address), MCG_GID_BYTES);
		return request;
	}
	if (address) {
		memcpy(mcg_request_mac(&request), nla_data(address), ETH_ALEN);
		if (!is_multicast_ether_addr(nla_data(address)))
			request.steer = MLX4_UC_STEER;
	}
	request.gid[5] = port;
	request.gid[7] = request.steer << 1;
	return request;
}
