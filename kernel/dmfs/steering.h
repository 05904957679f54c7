/* SPDX-License-Identifier: GPL-2.0-only */
/* Device-managed flow steering, in which the firmware runs the table. */
#ifndef MCG_DMFS_STEERING_H
#define MCG_DMFS_STEERING_H

#include "table.h"

struct mcg_table *mcg_dmfs_alloc(struct mcg_card *card);

/* These take the lock. A handle stays the same when its rule leaves the card and comes back. */
int mcg_dmfs_attach(struct mcg_card *card, const void *sent, u32 bytes, u8 function, u64 *handle);
int mcg_dmfs_detach(struct mcg_card *card, u64 handle);
int mcg_dmfs_start_listening(struct mcg_card *card, u8 port, enum mlx4_steer_type steer, u32 qpn);
int mcg_dmfs_stop_listening(struct mcg_card *card, u8 port, enum mlx4_steer_type steer);

#endif /* MCG_DMFS_STEERING_H */
