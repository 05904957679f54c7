/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_FUNCTION_H
#define MCG_FUNCTION_H

#include "card.h"

/* These four need no lock. Without SR-IOV every QP is the host's, and its port is unknown. */
u8 mcg_function_owning(struct mlx4_dev *dev, u32 qpn);
u8 mcg_function_to_charge(struct mlx4_dev *dev, u32 qpn);
void mcg_function_note_port(struct mcg_card *card, u32 qpn, u8 port);
u8 mcg_function_port_of(struct mcg_card *card, u32 qpn);

/* For a host that is up. The bits are as in MLX4_MCG_A_PORTS. */
u32 mcg_function_ports(struct mlx4_dev *dev, u8 function);
void mcg_functions_check_room(struct mcg_card *card);

void mcg_function_deny_promisc(struct mcg_card *card, u8 function, u8 port, bool asked);

#endif /* MCG_FUNCTION_H */
