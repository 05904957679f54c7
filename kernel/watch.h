/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_WATCH_H
#define MCG_WATCH_H

#include "card.h"

void mcg_watch_mailbox(struct mcg_card *card, const struct mlx4_cmd_mailbox *box);
void mcg_watch_attach(struct mcg_card *card, u64 mailbox, size_t bytes, int err, u64 id);
void mcg_watch_detach(struct mcg_card *card, u64 id, s64 sent);

/* The rule commands that this function sends, if native, go to the card itself. */
static inline bool mcg_is_watched(struct mlx4_dev *dev)
{
	return dev->caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED && !mlx4_is_slave(dev);
}

#endif /* MCG_WATCH_H */
