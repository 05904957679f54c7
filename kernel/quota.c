// SPDX-License-Identifier: GPL-2.0-only
/* The parameters that limit each VF. admission.c applies them. */
#include <linux/module.h>

#include "join.h"
#include "quota.h"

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
		mcg_vf_caps_changed(card);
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
