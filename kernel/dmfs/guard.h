/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_DMFS_GUARD_H
#define MCG_DMFS_GUARD_H

#include "request.h"

bool mcg_guard_bound(void *mailbox, u32 words);
bool mcg_guard_confine(struct mlx4_net_trans_rule_hw_ctrl *control, u32 bytes);

#endif /* MCG_DMFS_GUARD_H */
