// SPDX-License-Identifier: GPL-2.0-only
/* Reads a flow rule as the card gets it. A VF may have written it, so nothing is taken on trust. */
#include <net/netlink.h>

#include "dmfs/match.h"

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

static bool add_header(struct mcg_match *match, const struct header *header, const u8 *given,
		       bool is_first)
{
	const struct _rule_hw *rule = (const struct _rule_hw *)given;
	const struct field *field;
	int each;

	if (header->id == MLX4_NET_TRANS_RULE_ID_IB && is_first)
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

static const struct header *kind_of(const struct _rule_hw *given)
{
	int each;

	for (each = 0; each < ARRAY_SIZE(headers); each++) {
		if (be16_to_cpu(given->id) == __sw_id_hw[headers[each].id])
			return &headers[each];
	}
	return NULL;
}

/* What its kind of header takes, or zero if that is unknown. */
size_t mcg_match_header_bytes(const struct _rule_hw *header)
{
	const struct header *kind = kind_of(header);

	return kind ? kind->bytes : 0;
}

static const struct nlattr *destination_of(const struct mcg_match *match)
{
	return nla_find((const struct nlattr *)match->fields, match->length,
			match->prot == MLX4_PROT_ETH ? MLX4_MCG_M_DST_MAC : MLX4_MCG_M_DST_GID);
}

/* It matches one whole address, and then has so many bytes of further conditions. */
static bool is_address_and(const struct mcg_match *match, int further)
{
	const struct nlattr *address = destination_of(match);
	int bytes = address ? nla_len(address) / 2 : 0;

	return address && match->length == nla_total_size(2 * bytes) + further &&
	       !memchr_inv(nla_data(address) + bytes, 0xff, bytes);
}

/* Where the card steers VXLAN, mlx4_en adds such a rule to each of its joins. */
bool mcg_match_is_tunnel(const struct mcg_match *match)
{
	return is_address_and(match, nla_total_size(0)) &&
	       nla_find((const struct nlattr *)match->fields, match->length, MLX4_MCG_M_VXLAN);
}

/* Names the group as the table would, so that a join looks the same in either mode. */
static void name_group(struct mcg_request *request, const struct mcg_match *match)
{
	const struct nlattr *address = destination_of(match);

	request->prot = match->prot;
	request->match = is_address_and(match, 0) ? NULL : match;
	if (match->prot != MLX4_PROT_ETH) {
		if (address)
			memcpy(request->gid, nla_data(address), MCG_GID_BYTES);
	} else if (address) {
		mcg_request_name_mac(request, nla_data(address));
	} else {
		request->gid[MCG_GID_PORT] = request->port;
	}
}

/* @rule has so many @bytes, which are whole words. The result may point to @match. */
struct mcg_request mcg_match_parse(struct mcg_match *match, const void *rule, size_t bytes)
{
	const struct mlx4_net_trans_rule_hw_ctrl *control = rule;
	struct mcg_request request = {
		.steer = MLX4_MC_STEER,
		.qpn = be32_to_cpu(control->qpn) & MGM_QPN_MASK,
		.port = control->port,
	};
	const struct header *header;
	size_t at;

	*match = (struct mcg_match){ .port = control->port, .prot = MLX4_PROT_ETH };
	if (control->type != MLX4_MCG_RULE_REGULAR)
		*(u32 *)append(match, MLX4_MCG_M_RULE_TYPE, sizeof(u32)) = control->type;

	for (at = sizeof(*control); at < bytes; at += header->bytes) {
		header = kind_of(rule + at);
		if (!header || header->bytes > bytes - at ||
		    !add_header(match, header, rule + at, at == sizeof(*control))) {
			append(match, MLX4_MCG_M_MORE, 0);
			break;
		}
	}
	name_group(&request, match);
	return request;
}
