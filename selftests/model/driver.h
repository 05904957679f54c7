/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's table as the checker drives it, in place of the stock driver around it. */
#ifndef MODEL_DRIVER_H
#define MODEL_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

#include "mlx4_mcg_netlink.h"

struct driver_setup {
	bool dmfs, sriov, spill, cache;
	uint32_t heads, overflow, reserve, capacity;
	uint64_t host_mac;
	/* A mailbox's address is a pointer to it. */
	int (*command)(void *card, uint16_t op, uint64_t in, uint32_t modifier, uint8_t op_modifier,
		       uint64_t *out);
	void *card;
};

/* It is on the first port. */
struct driver_join {
	uint8_t gid[16];
	uint32_t qpn;
	uint8_t function;
	bool ethernet, raw, firmware;
};

struct driver_wait {
	enum mlx4_mcg_state state;
	enum mlx4_mcg_cause cause;
};

struct driver_holding {
	uint32_t groups, memberships;
};

/* What else it holds: its records, and its own counts of entries and of waiting joins. */
struct driver_census {
	uint32_t records, entries, spilled, deaf;
};

struct driver;

struct driver *driver_start(const struct driver_setup *setup);
void driver_stop(struct driver *driver);

int driver_attach(struct driver *driver, const struct driver_join *join, uint64_t *handle);
int driver_detach(struct driver *driver, const struct driver_join *join, uint64_t handle);
int driver_listen(struct driver *driver, uint8_t function, uint32_t qpn, bool unicast, bool on);
void driver_destroy_qp(struct driver *driver, uint32_t qpn);
void driver_reset_vf(struct driver *driver, uint8_t function);
void driver_assign(struct driver *driver, uint8_t function, uint64_t mac);
void driver_set_caps(struct driver *driver, uint32_t groups, uint32_t qps);

struct driver_wait driver_wait_of(struct driver *driver, const struct driver_join *join);
struct driver_holding driver_holding_of(struct driver *driver, uint8_t function);
struct driver_census driver_census_of(struct driver *driver);
/* Its first complaint since the last call, or NULL. */
const char *driver_complaint(void);
/* Of all that the card does not show, and that can change what the driver does next. */
uint64_t driver_digest(struct driver *driver);

/* The two checks of a VF's flow rule, in a mailbox of 4 KiB. The second also parses it. */
bool driver_bound_rule(void *mailbox, uint32_t words);
bool driver_confine_rule(void *mailbox, uint32_t bytes);

#endif /* MODEL_DRIVER_H */
