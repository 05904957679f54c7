/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_QUOTA_H
#define MCG_QUOTA_H

#include "card.h"

void mcg_quota_start(struct mcg_card *card);

#endif /* MCG_QUOTA_H */
