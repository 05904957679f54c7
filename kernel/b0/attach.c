// SPDX-License-Identifier: GPL-2.0-only
/* The stock driver's calls on the table: what each request is, and what its caller is told. */
#include "b0/steering.h"
#include "join.h"
#include "member.h"
#include "report.h"

/* A raw QP, which OFED attaches as Ethernet, blocks its own loopback. mlx4_en never does. */
static bool has_form_of_interface(const struct mcg_request *request)
{
	struct mcg_request plain = *request;

	mcg_request_name_mac(&plain, mcg_request_mac(request));
	return !request->block_loopback && mcg_same_group(&plain, request);
}

/* A VF chooses the protocol and the port. An entry has two bits for the first. */
static bool fill_in(const struct mcg_table *table, struct mcg_request *request, bool from_firmware)
{
	if (!mcg_request_is_ethernet(request))
		return (u32)request->prot <= MLX4_PROT_FCOE;
	request->port = request->gid[MCG_GID_PORT];
	request->steer = request->gid[MCG_GID_STEER] >> 1 & 1;
	request->from_interface = !from_firmware && has_form_of_interface(request);
	return mcg_table_has_port(table, request->port);
}

/*
 * mlx4_en logs an error, and later leaves a multicast address all the same. But the
 * resource tracker passes on a function's leave only if its join succeeded.
 */
static int answer_for(const struct mcg_table *table, const struct mcg_member *member)
{
	if (table->sriov || mcg_member_state(member) != MLX4_MCG_STATE_DEAF)
		return 0;
	return member->cause == MLX4_MCG_CAUSE_FIRMWARE ? -EIO : -ENOMEM;
}

static int repeat(struct mcg_table *table, const struct mcg_member *member,
		  const struct mcg_request *request)
{
	/*
	 * The resource tracker would give the same answer, but first undo the join and
	 * keep its own record of it. A VF could pile those up without end.
	 */
	if (table->sriov)
		return -EEXIST;
	if (member->seated)
		mcg_report_attach(table->card, request, member->group->index, member->group->size);
	return answer_for(table, member);
}

static int attach(struct mcg_table *table, const struct mcg_request *request)
{
	struct mcg_member *member = mcg_member_find(table, request);
	int err;

	if (member && !member->gone)
		return repeat(table, member, request);
	err = member ? mcg_leave(table, member) : 0;
	if (err)
		return err;
	member = kzalloc(sizeof(*member), GFP_KERNEL);
	if (!member)
		return -ENOMEM;
	return mcg_join(table, member, request) ?: answer_for(table, member);
}

int mcg_b0_attach(struct mcg_card *card, struct mcg_request *request, bool from_firmware)
{
	struct mcg_table *table = mcg_table_lock(card);
	int err;

	if (!table)
		return -ENODEV;
	err = fill_in(table, request, from_firmware) ? attach(table, request) : -EINVAL;
	mcg_table_unlock(table);
	return err;
}

int mcg_b0_detach(struct mcg_card *card, const struct mcg_request *request)
{
	struct mcg_table *table = mcg_table_lock(card);
	struct mcg_member *member;
	int err = 0;

	if (!table)
		return -ENODEV;
	member = mcg_member_find(table, request);
	if (member) {
		err = mcg_leave(table, member);
	} else if (!mcg_table_is_dead(table)) {
		mcg_warn_ratelimited(table, "QP %06x not found in MGM of group %pI6c\n",
				     request->qpn, request->gid);
		err = -EINVAL;
	}
	mcg_table_unlock(table);
	return err;
}

int mcg_b0_listen(struct mcg_card *card, const struct mcg_request *request, bool on)
{
	struct mcg_table *table = mcg_table_lock(card);
	int err = -EINVAL;

	if (!table)
		return -ENODEV;
	/* A VF chooses both. */
	if (mcg_table_has_port(table, request->port) && (u32)request->steer < MLX4_NUM_STEERS)
		err = mcg_listen(table, request, on);
	mcg_table_unlock(table);
	return err;
}
