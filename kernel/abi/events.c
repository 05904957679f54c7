// SPDX-License-Identifier: GPL-2.0-only
/* What becomes of each attach and detach, as tracepoints and netlink events. */
#include "abi/netlink.h"
#include "publish.h"

#define CREATE_TRACE_POINTS
#include "abi/trace.h"

void mcg_publish_attach(struct mcg_card *card, const struct mcg_request *request, u32 index,
			u32 members)
{
	trace_mlx4_mcg_attach(card, request, index, members);
}

void mcg_publish_detach(struct mcg_card *card, const struct mcg_request *request, u32 index,
			u32 members)
{
	trace_mlx4_mcg_detach(card, request, index, members);
}

void mcg_publish_high_water(struct mcg_card *card, const struct mcg_request *request,
			    const struct mcg_shortage *level)
{
	mcg_netlink_event(card, MLX4_MCG_CMD_HIGH_WATER, request, level);
}

void mcg_publish_refusal(struct mcg_card *card, const struct mcg_request *request,
			 const struct mcg_shortage *shortage, int err)
{
	static const enum mlx4_mcg_cmd events[MCG_CAUSE_COUNT] = {
		[MLX4_MCG_CAUSE_GROUP_FULL] = MLX4_MCG_CMD_GROUP_FULL,
		[MLX4_MCG_CAUSE_TABLE_FULL] = MLX4_MCG_CMD_TABLE_FULL,
		[MLX4_MCG_CAUSE_HOST_RESERVE] = MLX4_MCG_CMD_TABLE_FULL,
		[MLX4_MCG_CAUSE_VF_GROUPS] = MLX4_MCG_CMD_VF_LIMIT,
		[MLX4_MCG_CAUSE_VF_QPS] = MLX4_MCG_CMD_VF_LIMIT,
		[MLX4_MCG_CAUSE_FOREIGN_ADDRESS] = MLX4_MCG_CMD_FOREIGN_ADDRESS,
	};

	trace_mlx4_mcg_refusal(card, request, shortage->cause, err);
	if (events[shortage->cause])
		mcg_netlink_event(card, events[shortage->cause], request, shortage);
}
