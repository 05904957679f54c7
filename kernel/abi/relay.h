/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_RELAY_H
#define MCG_RELAY_H

#include "abi/dump.h"

int mcg_relay_start(struct mcg_dump *dump, struct sock *reader);
void mcg_relay_stop_all(void);

#endif /* MCG_RELAY_H */
