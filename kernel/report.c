// SPDX-License-Identifier: GPL-2.0-only
/* Tells the operator what became of an attach or a detach. */
#include <linux/log2.h>

#include "history.h"
#include "mlx4_mcg_size.h"
#include "publish.h"
#include "report.h"

void mcg_report_attach(struct mcg_card *card, const struct mcg_request *request, u32 index,
		       u32 members)
{
	card->attaches++;
	mcg_publish_attach(card, request, index, members);
}

void mcg_report_detach(struct mcg_card *card, const struct mcg_request *request, u32 index,
		       u32 members)
{
	card->detaches++;
	mcg_publish_detach(card, request, index, members);
}

void mcg_report_high_water(struct mcg_card *card, const struct mcg_request *request,
			   enum mlx4_mcg_scope scope, u32 used, u32 capacity)
{
	struct mcg_shortage level = { .scope = scope, .used = used, .capacity = capacity };

	mcg_publish_high_water(card, request, &level);
}

static const char *larger_entry_advice(const struct mcg_facts *facts)
{
	int next = ilog2(facts->entry_size) + 1;
	u32 limit = facts->max_qps_per_group;

	if (next > MLX4_MCG_STOCK_LOG_SIZE_MAX)
		return "no log_mcg_size holds more";
	if (limit && mlx4_mcg_qps_per_group(next) > limit)
		return "the firmware's max_qp_per_mcg allows no larger log_mcg_size";
	if (next > MLX4_MCG_LOG_SIZE_MAX)
		return "replace log_mcg_size with log_num_mgm_entry_size=12";
	return "raise log_mcg_size";
}

static const char *larger_table_advice(const struct mcg_facts *facts)
{
	u32 next = 2 * facts->entries;

	if (next > 1U << MLX4_MCG_LOG_NUM_MAX)
		return "no log_num_mcg holds more";
	if (facts->max_groups && next > max(facts->max_groups, 1U << MLX4_MCG_STOCK_LOG_NUM))
		return "the firmware's max_mcgs allows no larger log_num_mcg";
	return "raise log_num_mcg";
}

/* A join of mlx4_en's is not that of the process in which it happens to run. */
static struct task_struct *asker_of(const struct mcg_request *request)
{
	if (current->flags & PF_KTHREAD || mcg_is_vf(request->function) || request->from_interface)
		return NULL;
	return current;
}

/* Returns whether the log has room for a line about it. */
static bool mcg_count_refusal(struct mcg_card *card, const struct mcg_request *request,
			      const struct mcg_shortage *shortage, int err)
{
	struct ratelimit_state *lines = mcg_is_vf(request->function) ? card->vf_lines :
								       card->host_lines;

	lockdep_assert_held(&card->lock);
	card->refusals[shortage->cause]++;
	card->functions[request->function].refusals++;
	mcg_history_add(&card->history, request, shortage, asker_of(request));
	mcg_publish_refusal(card, request, shortage, err);
	if (shortage->state == MLX4_MCG_STATE_SPILLED)
		return __ratelimit(&card->spill_lines);
	return __ratelimit(&lines[shortage->cause]);
}

struct phrase {
	char text[32];
};

static struct phrase whose_and_fate(const struct mcg_request *request, enum mlx4_mcg_state state)
{
	static const char * const fates[] = {
		[MLX4_MCG_STATE_IN_TABLE] = "",
		[MLX4_MCG_STATE_SPILLED] = ", now spilled",
		[MLX4_MCG_STATE_DEAF] = ", now deaf",
	};
	struct phrase phrase;

	if (mcg_is_vf(request->function))
		snprintf(phrase.text, sizeof(phrase.text), " for VF %d%s",
			 mcg_vf_number(request->function), fates[state]);
	else
		snprintf(phrase.text, sizeof(phrase.text), "%s", fates[state]);
	return phrase;
}

static void log_foreign(struct mcg_card *card, const struct mcg_request *request, struct phrase end)
{
	if (mcg_request_is_ethernet(request) && !request->match)
		mlx4_warn(card->dev, "Address %pM belongs to another function: QP %06x refused%s\n",
			  mcg_request_mac(request), request->qpn, end.text);
	else
		mlx4_warn(card->dev, "Flow rule could match another function's traffic: QP %06x refused%s\n",
			  request->qpn, end.text);
}

/* A full entry or table begins its line as the stock driver does, so that alerts still match. */
static void log_shortage(struct mcg_card *card, const struct mcg_request *request,
			 const struct mcg_shortage *shortage)
{
	struct phrase end = whose_and_fate(request, shortage->state);
	struct mlx4_dev *dev = card->dev;
	const u8 *gid = request->gid;

	if (shortage->cause == MLX4_MCG_CAUSE_FOREIGN_ADDRESS)
		log_foreign(card, request, end);
	else if (shortage->inferred && shortage->scope == MLX4_MCG_SCOPE_GROUP)
		mlx4_err(dev, "Flow match is full (inferred): group %pI6c has %u QPs, QP %06x refused%s; the firmware sets this limit\n",
			 gid, shortage->used, request->qpn, end.text);
	else if (shortage->inferred)
		mlx4_err(dev, "Flow table is full (inferred): %u of %u entries in use, group %pI6c refused%s; the firmware sets this limit\n",
			 shortage->used, shortage->capacity, gid, end.text);
	else if (shortage->cause == MLX4_MCG_CAUSE_GROUP_FULL)
		mlx4_err(dev, "MGM at index %x is full: group %pI6c has %u QPs, QP %06x refused%s; %s\n",
			 shortage->index, gid, shortage->capacity, request->qpn, end.text,
			 larger_entry_advice(&card->facts));
	else if (shortage->cause == MLX4_MCG_CAUSE_TABLE_FULL)
		mlx4_err(dev, "No AMGM entries left: the table of %u entries is full, group %pI6c refused%s; %s\n",
			 card->facts.entries, gid, end.text, larger_table_advice(&card->facts));
	else if (shortage->cause == MLX4_MCG_CAUSE_HOST_RESERVE)
		mlx4_err(dev, "No AMGM entries left: the table of %u entries is full but for the host's reserve, group %pI6c refused%s; %s\n",
			 card->facts.entries, gid, end.text, larger_table_advice(&card->facts));
	else
		mlx4_warn(dev, "Limit %s=%u reached: group %pI6c, QP %06x refused%s\n",
			  shortage->cause == MLX4_MCG_CAUSE_VF_QPS ? "mcg_vf_qps" : "mcg_vf_groups",
			  shortage->capacity, gid, request->qpn, end.text);
}

void mcg_report_shortage(struct mcg_card *card, const struct mcg_request *request,
			 const struct mcg_shortage *shortage)
{
	int err = shortage->cause == MLX4_MCG_CAUSE_FOREIGN_ADDRESS ? -EPERM : -ENOMEM;

	if (mcg_count_refusal(card, request, shortage, err))
		log_shortage(card, request, shortage);
}

void mcg_report_failure(struct mcg_card *card, const struct mcg_request *request, bool corrupt,
			int err)
{
	struct phrase end = whose_and_fate(request, MLX4_MCG_STATE_IN_TABLE);
	struct mcg_shortage failure = {
		.cause = corrupt ? MLX4_MCG_CAUSE_CORRUPT : MLX4_MCG_CAUSE_FIRMWARE,
	};

	if (mcg_count_refusal(card, request, &failure, err))
		mlx4_err(card->dev, "Attach of QP %06x to group %pI6c failed%s: %s (%d), not a capacity limit\n",
			 request->qpn, request->gid, end.text,
			 corrupt ? "corrupt entry" : "firmware error", err);
}
