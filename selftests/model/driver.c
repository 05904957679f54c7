// SPDX-License-Identifier: GPL-2.0-only
#include "b0/layout.h"
#include "b0/steering.h"
#include "dmfs/guard.h"
#include "dmfs/match.h"
#include "dmfs/rules.h"
#include "dmfs/steering.h"
#include "driver.h"
#include "group.h"
#include "join.h"
#include "receiver.h"
#include "report.h"

#define PORT	1

struct driver {
	struct mlx4_dev dev;
	struct mlx4_dev_persistent persist;
	struct mcg_card card;
	struct driver_setup setup;
};

bool mcg_param_cache, mcg_param_spill, mcg_param_vf_isolation = true;
static const char *complaint;

const u16 __sw_id_hw[] = {
	[MLX4_NET_TRANS_RULE_ID_ETH] = 0xe001, [MLX4_NET_TRANS_RULE_ID_IPV4] = 0xe002,
	[MLX4_NET_TRANS_RULE_ID_IPV6] = 0xe003, [MLX4_NET_TRANS_RULE_ID_TCP] = 0xe004,
	[MLX4_NET_TRANS_RULE_ID_IB] = 0xe005, [MLX4_NET_TRANS_RULE_ID_UDP] = 0xe006,
	[MLX4_NET_TRANS_RULE_ID_VXLAN] = 0xe008,
};

void shim_log(const char *format)
{
	complaint = complaint ?: format;
}

const char *driver_complaint(void)
{
	const char *first = complaint;

	complaint = NULL;
	return first;
}

/* It holds nothing from one operation to the next, so it stays out of the snapshots. */
struct mlx4_cmd_mailbox *mlx4_alloc_cmd_mailbox(struct mlx4_dev *dev)
{
	static u32 bytes[MLX4_MAILBOX_SIZE / sizeof(u32)];
	static struct mlx4_cmd_mailbox box;

	box = (struct mlx4_cmd_mailbox){ bytes, (uintptr_t)bytes };
	return &box;
}

void mlx4_free_cmd_mailbox(struct mlx4_dev *dev, struct mlx4_cmd_mailbox *box)
{
}

int mcg_stock_cmd(struct mlx4_dev *dev, u64 in, u64 *out, int out_is_imm, u32 modifier,
		  u8 op_modifier, u16 op, unsigned long timeout, int native)
{
	const struct driver_setup *setup = &container_of(dev, struct driver, dev)->setup;

	return setup->command(setup->card, op, in, modifier, op_modifier, out);
}

void mcg_report_attach(struct mcg_card *card, const struct mcg_request *request, u32 index,
		       u32 members)
{
}

void mcg_report_detach(struct mcg_card *card, const struct mcg_request *request, u32 index,
		       u32 members)
{
}

void mcg_report_high_water(struct mcg_card *card, const struct mcg_request *request,
			   enum mlx4_mcg_scope scope, u32 used, u32 capacity)
{
}

void mcg_report_shortage(struct mcg_card *card, const struct mcg_request *request,
			 const struct mcg_shortage *shortage)
{
}

void mcg_report_failure(struct mcg_card *card, const struct mcg_request *request, bool corrupt,
			int err)
{
}

struct driver *driver_start(const struct driver_setup *setup)
{
	struct driver *driver = kzalloc(sizeof(*driver), GFP_KERNEL);
	struct mcg_card *card = &driver->card;

	driver->setup = *setup;
	driver->dev = (struct mlx4_dev){
		.persist = &driver->persist,
		.caps = { PORT, setup->heads, setup->overflow, setup->capacity },
		.master = setup->sriov,
	};
	driver->dev.caps.def_mac[PORT] = setup->host_mac;
	card->dev = &driver->dev;
	card->persist = &driver->persist;
	mcg_param_cache = setup->cache;
	mcg_param_spill = setup->spill;
	card->table = setup->dmfs ? mcg_dmfs_alloc(card) : mcg_b0_alloc(card);
	/* An eighth of a tiny table would be none. */
	card->table->reserve = setup->reserve;
	return driver;
}

void driver_stop(struct driver *driver)
{
	mcg_table_free(driver->card.table);
	kfree(driver);
}

static struct mcg_request request_for(const struct driver_join *join)
{
	struct mcg_request request = {
		.prot = join->ethernet ? MLX4_PROT_ETH : MLX4_PROT_IB_IPV6,
		.qpn = join->qpn,
		.port = PORT,
		.function = join->function,
		.block_loopback = join->raw,
	};

	memcpy(request.gid, join->gid, sizeof(request.gid));
	return request;
}

static int attach_rule(struct driver *driver, const struct driver_join *join, u64 *handle)
{
	struct {
		struct mlx4_net_trans_rule_hw_ctrl control;
		struct _rule_hw header;
	} rule = {
		.control.prio = cpu_to_be16(MLX4_DOMAIN_NIC),
		.control.flags = join->raw ? 0 : MCG_RULE_ALLOWS_LOOPBACK,
		.control.port = PORT,
		.control.qpn = cpu_to_be32(join->qpn),
	};
	struct _rule_hw *header = memset(&rule.header, 0, sizeof(rule.header));

	if (join->ethernet) {
		header->id = cpu_to_be16(__sw_id_hw[MLX4_NET_TRANS_RULE_ID_ETH]);
		memcpy(header->eth.dst_mac, &join->gid[MCG_GID_MAC], ETH_ALEN);
		memset(header->eth.dst_mac_msk, 0xff, ETH_ALEN);
	} else {
		header->id = cpu_to_be16(__sw_id_hw[MLX4_NET_TRANS_RULE_ID_IB]);
		memcpy(header->ib.dst_gid, join->gid, MCG_GID_BYTES);
		memset(header->ib.dst_gid_msk, 0xff, MCG_GID_BYTES);
	}
	header->size = mcg_match_header_bytes(header) / sizeof(u32);
	return mcg_dmfs_attach(&driver->card, &rule,
			       sizeof(rule.control) + header->size * sizeof(u32), join->function,
			       handle);
}

int driver_attach(struct driver *driver, const struct driver_join *join, uint64_t *handle)
{
	struct mcg_request request = request_for(join);

	if (driver->setup.dmfs)
		return attach_rule(driver, join, handle);
	return mcg_b0_attach(&driver->card, &request, join->firmware);
}

int driver_detach(struct driver *driver, const struct driver_join *join, uint64_t handle)
{
	struct mcg_request request = request_for(join);

	return driver->setup.dmfs ? mcg_dmfs_detach(&driver->card, handle) :
				    mcg_b0_detach(&driver->card, &request);
}

int driver_listen(struct driver *driver, uint8_t function, uint32_t qpn, bool unicast, bool on)
{
	struct mcg_request request = {
		.steer = unicast ? MLX4_UC_STEER : MLX4_MC_STEER,
		.qpn = qpn,
		.port = PORT,
		.function = function,
	};

	if (!driver->setup.dmfs)
		return mcg_b0_listen(&driver->card, &request, on);
	return on ? mcg_dmfs_start_listening(&driver->card, PORT, request.steer, qpn) :
		    mcg_dmfs_stop_listening(&driver->card, PORT, request.steer);
}

void driver_destroy_qp(struct driver *driver, uint32_t qpn)
{
	mcg_qp_destroyed(&driver->card, qpn);
}

void driver_reset_vf(struct driver *driver, uint8_t function)
{
	mcg_vf_reset(&driver->card, function);
}

void driver_assign(struct driver *driver, uint8_t function, uint64_t mac)
{
	mcg_vf_assigned(&driver->card, function, PORT, mac);
}

void driver_set_caps(struct driver *driver, uint32_t groups, uint32_t qps)
{
	driver->card.vf_groups = groups;
	driver->card.vf_qps = qps;
	mcg_vf_caps_changed(&driver->card);
}

struct driver_wait driver_wait_of(struct driver *driver, const struct driver_join *join)
{
	struct mcg_table *table = mcg_table_lock(&driver->card);
	struct mcg_request request = request_for(join);
	struct mcg_member *member = mcg_member_find(table, &request);
	unsigned long id = member ? member->id : 0;
	struct driver_wait wait = {};

	if (member && xa_find(&table->members, &id, id, MCG_WAITING))
		wait = (struct driver_wait){ mcg_member_state(member), mcg_member_cause(member) };
	mcg_table_unlock(table);
	return wait;
}

struct driver_holding driver_holding_of(struct driver *driver, uint8_t function)
{
	const struct mcg_holder *holder = &driver->card.table->holders[function];

	return (struct driver_holding){ holder->groups, holder->memberships };
}

struct driver_census driver_census_of(struct driver *driver)
{
	struct mcg_table *table = driver->card.table;
	u32 spilled = mcg_receivers_spilled(table);

	return (struct driver_census){
		.records = !!table->members.first + !!driver->card.qps.first,
		.entries = table->heads_used + table->used,
		.spilled = spilled,
		.deaf = table->waiting - spilled,
	};
}

static u64 mix(u64 digest, u64 value)
{
	digest = (digest ^ value) * 0x9e3779b97f4a7c15ULL;
	return digest ^ digest >> 29;
}

static u64 mix_member(u64 digest, const struct mcg_member *member)
{
	digest = mix(digest, jhash(member->group->name.gid, MCG_GID_BYTES, 0));
	return mix(digest, member->qp->qpn << 8 | member->kind);
}

/* The order of every list that a decision is taken from. Idle groups only save a command. */
uint64_t driver_digest(struct driver *driver)
{
	struct mcg_table *table = driver->card.table;
	const struct dmfs_table *dmfs = driver->setup.dmfs ? dmfs_table_of(table) : NULL;
	u64 digest = dmfs && dmfs->filled ? 1 + dmfs->freed : 0, fast = 0, one;
	struct mcg_receiver *receiver;
	struct mcg_member *member;
	struct mcg_group *group;
	int each;

	for (each = 0; each < MCG_IDLE; each++) {
		list_for_each_entry(group, &table->queues[each], in_queue) {
			one = each << 1 | list_empty(&group->stale);
			mcg_for_each_member(member, group)
				one = mix_member(one, member);
			if (each == MCG_HOLDS_FAST || each == MCG_AWAITS_NOTHING)
				fast += one;
			else
				digest = mix(digest, one);
		}
	}
	mcg_for_each_receiver(receiver, table, PORT)
		digest = mix(digest, receiver->qp->qpn);
	for (each = 0; each < MLX4_MFUNC_MAX; each++) {
		list_for_each_entry(member, &table->holders[each].capped, capped)
			digest = mix_member(digest, member);
	}
	return mix(digest, fast);
}

bool driver_bound_rule(void *mailbox, uint32_t words)
{
	return mcg_guard_bound(mailbox, words);
}

bool driver_confine_rule(void *mailbox, uint32_t bytes)
{
	struct mcg_match match;

	mcg_match_parse(&match, mailbox, bytes);
	return mcg_guard_confine(mailbox, bytes);
}
