// SPDX-License-Identifier: GPL-2.0-only
/* Tells the operator what became of an attach or a detach. */
#include "mlx4_mcg_size.h"
#include "netlink.h"
#include "report.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static bool is_high(u32 used, u32 capacity)
{
	return used * 100 >= capacity * MLX4_MCG_HIGH_WATER_PERCENT;
}

static void group_event(struct mcg_table *table, enum mlx4_mcg_cmd cmd,
			const struct mcg_request *request, u32 members)
{
	mcg_netlink_event(table->card, cmd, request, MLX4_MCG_SCOPE_GROUP, members,
			  table->capacity);
}

static void table_event(struct mcg_table *table, enum mlx4_mcg_cmd cmd,
			const struct mcg_request *request)
{
	mcg_netlink_event(table->card, cmd, request, MLX4_MCG_SCOPE_TABLE, table->overflow_used,
			  table->overflow);
}

void mcg_report_attach(struct mcg_table *table, const struct mcg_request *request, u32 index)
{
	struct mcg_place *place = &table->places[index];

	table->card->attaches++;
	trace_mlx4_mcg_attach(table->card, request, index, place->members);

	if (!place->high_water && is_high(place->members, table->capacity)) {
		place->high_water = true;
		group_event(table, MLX4_MCG_CMD_HIGH_WATER, request, place->members);
	}
	if (!table->high_water && is_high(table->overflow_used, table->overflow)) {
		table->high_water = true;
		table_event(table, MLX4_MCG_CMD_HIGH_WATER, request);
	}
}

void mcg_report_detach(struct mcg_table *table, const struct mcg_request *request, u32 index,
		       u32 members)
{
	table->card->detaches++;
	trace_mlx4_mcg_detach(table->card, request, index, members);
}

static const char *larger_entry_advice(const struct mcg_table *table)
{
	u32 limit = table->card->facts.max_qps_per_group;
	int next = table->dev->oper_log_mgm_entry_size + 1;

	if (next > MLX4_MCG_STOCK_LOG_SIZE_MAX)
		return "no log_mcg_size holds more";
	if (limit && mlx4_mcg_qps_per_group(next) > limit)
		return "the firmware's max_qp_per_mcg allows no larger log_mcg_size";
	if (next > MLX4_MCG_LOG_SIZE_MAX)
		return "replace log_mcg_size with log_num_mgm_entry_size=12";
	return "raise log_mcg_size";
}

static const char *larger_table_advice(const struct mcg_table *table)
{
	u32 limit = table->card->facts.max_groups;
	u32 next = 2 * mcg_table_entries(table);

	if (next > 1U << MLX4_MCG_LOG_NUM_MAX)
		return "no log_num_mcg holds more";
	if (limit && next > limit)
		return "the firmware's max_mcgs allows no larger log_num_mcg";
	return "raise log_num_mcg";
}

/* The first two lines begin as the stock driver's do, so that existing alerts still match. */
void mcg_report_refusal(struct mcg_table *table, const struct mcg_request *request, int index,
			enum mcg_refusal cause, int err)
{
	struct device *device = &table->dev->persist->pdev->dev;

	table->card->refusals[cause]++;
	trace_mlx4_mcg_refusal(table->card, request, cause, err);

	switch (cause) {
	case MCG_REFUSED_GROUP_FULL:
		dev_err_ratelimited(device, "MGM at index %x is full: group %pI6c has %u QPs, QP %06x refused; %s\n",
				    max(index, 0), request->gid, table->capacity, request->qpn,
				    larger_entry_advice(table));
		group_event(table, MLX4_MCG_CMD_GROUP_FULL, request, table->capacity);
		break;
	case MCG_REFUSED_TABLE_FULL:
		dev_err_ratelimited(device, "No AMGM entries left: the table of %u entries is full, group %pI6c refused; %s\n",
				    mcg_table_entries(table), request->gid,
				    larger_table_advice(table));
		table_event(table, MLX4_MCG_CMD_TABLE_FULL, request);
		break;
	default:
		dev_err_ratelimited(device, "Attach of QP %06x to group %pI6c failed: %s (%d), not a capacity limit\n",
				    request->qpn, request->gid,
				    cause == MCG_REFUSED_CORRUPT ? "corrupt entry" :
				    "firmware error", err);
	}
}
