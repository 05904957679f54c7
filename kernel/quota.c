// SPDX-License-Identifier: GPL-2.0-only
/* The limits on each VF. Lowering one takes nothing away: it only refuses further joins. */
#include <linux/module.h>

#include "function.h"
#include "quota.h"
#include "report.h"

static u32 vf_groups;
static u32 vf_qps;

/* A write reaches every card, and replaces what devlink has set there. */
static int set_limit(const char *text, const struct kernel_param *kp)
{
	int err = param_set_uint(text, kp);
	struct mcg_card *card;
	unsigned long id;

	for (id = 0; !err && (card = mcg_card_get_from(&id)); id++) {
		if (kp->arg == &vf_groups)
			WRITE_ONCE(card->vf_groups, vf_groups);
		else
			WRITE_ONCE(card->vf_qps, vf_qps);
		mcg_card_put(card);
	}
	return err;
}

static const struct kernel_param_ops limit_ops = { .set = set_limit, .get = param_get_uint };

module_param_cb(mcg_vf_groups, &limit_ops, &vf_groups, 0644);
__MODULE_PARM_TYPE(mcg_vf_groups, "uint");
MODULE_PARM_DESC(mcg_vf_groups, "The most groups that one VF may be in (default: 0, no limit)");

module_param_cb(mcg_vf_qps, &limit_ops, &vf_qps, 0644);
__MODULE_PARM_TYPE(mcg_vf_qps, "uint");
MODULE_PARM_DESC(mcg_vf_qps,
		 "The most QPs that one VF may have in one group (default: 0, no limit)");

/* For a new card, which set_limit() can already find. */
void mcg_quota_start(struct mcg_card *card)
{
	kernel_param_lock(THIS_MODULE);
	WRITE_ONCE(card->vf_groups, vf_groups);
	WRITE_ONCE(card->vf_qps, vf_qps);
	kernel_param_unlock(THIS_MODULE);
}

/* Reports a refusal. @others counts the QPs that the function has in the group already. */
bool mcg_quota_admits(struct mcg_card *card, const struct mcg_request *request, u32 others)
{
	struct mcg_shortage limit = {
		.cause = MLX4_MCG_CAUSE_VF_GROUPS,
		.scope = MLX4_MCG_SCOPE_TABLE,
		.used = card->functions[request->function].groups,
		.capacity = READ_ONCE(card->vf_groups),
	};

	if (others) {
		limit.cause = MLX4_MCG_CAUSE_VF_QPS;
		limit.scope = MLX4_MCG_SCOPE_GROUP;
		limit.used = others;
		limit.capacity = READ_ONCE(card->vf_qps);
	}
	if (!mcg_is_vf(request->function) || !limit.capacity || limit.used < limit.capacity)
		return true;
	mcg_report_shortage(card, request, &limit);
	return false;
}
