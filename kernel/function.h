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

/* With the card locked. @others counts the function's other memberships in the same group. */
void mcg_function_joined(struct mcg_card *card, u8 function, u32 others);
void mcg_function_left(struct mcg_card *card, u8 function, u32 others);
void mcg_function_clear(struct mcg_card *card, u8 function);

void mcg_function_deny_promisc(struct mcg_card *card, u8 function, u8 port, bool asked);

static inline bool mcg_is_vf(u8 function)
{
	return function != MCG_HOST;
}

/* As "ip link" numbers it. */
static inline int mcg_vf_number(u8 function)
{
	return function - 1;
}

#endif /* MCG_FUNCTION_H */
