// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who is in a port's default entries. A frame goes to the entry that matches it, or
 * else to a default one, and never to both. So a QP that is in the default entry from
 * before its group loses or gets an entry until after it misses no frame, and gets
 * none twice.
 */
#include "qps.h"
#include "receiver.h"

/* Each costs every change of the default entries time. mlx4_en needs one for each port. */
#define MAX_PER_VF	8

bool mcg_receiver_is_allowed(struct mcg_table *table, const struct mcg_qp *qp, u8 port)
{
	return qp->receivers[port - 1] || !mcg_is_vf(qp->function) ||
	       table->holders[qp->function].receivers < MAX_PER_VF;
}

/* Makes the record if need be, or returns NULL. mcg_receivers_trim() frees an unused one. */
struct mcg_receiver *mcg_receiver_get(struct mcg_table *table, struct mcg_qp *qp, u8 port)
{
	struct mcg_receiver *receiver = qp->receivers[port - 1];

	if (receiver || !mcg_receiver_is_allowed(table, qp, port))
		return receiver;
	receiver = kzalloc(sizeof(*receiver), GFP_KERNEL);
	if (!receiver)
		return NULL;
	receiver->qp = qp;
	receiver->function = qp->function;
	receiver->port = port;
	list_add_tail(&receiver->node, &table->receivers[port - 1]);
	qp->receivers[port - 1] = receiver;
	table->holders[receiver->function].receivers++;
	table->defaults_stale = true;
	return receiver;
}

/* Only records the wish, which the next mcg_placement_settle() carries out. */
void mcg_receiver_listen(struct mcg_table *table, struct mcg_receiver *receiver,
			 enum mlx4_steer_type steer, bool on)
{
	if (receiver->promiscuous[steer] == on)
		return;
	receiver->promiscuous[steer] = on;
	if (on)
		list_move_tail(&receiver->node, &table->receivers[receiver->port - 1]);
	table->defaults_stale = true;
	table->steering->relisten(table, receiver, steer);
}

/* The stock driver never has the unicast default entry in use without the multicast one. */
static bool spills(const struct mcg_receiver *receiver, enum mlx4_steer_type steer)
{
	if (steer == MLX4_UC_STEER)
		return receiver->entryless[MLX4_UC_STEER] && receiver->in_default[MLX4_MC_STEER];
	return receiver->entryless[MLX4_MC_STEER] || receiver->entryless[MLX4_UC_STEER] ||
	       (receiver->in_default[MLX4_UC_STEER] && !receiver->promiscuous[MLX4_UC_STEER]);
}

static bool takes_all(const struct mcg_table *table, const struct mcg_receiver *receiver)
{
	return table->steering->catch_all && receiver->promiscuous[MLX4_UC_STEER];
}

/* Joins come before listeners, and keep what they have. Returns whether the card differs. */
static bool deal(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_receiver *receiver;
	bool differs = false, shadowed;
	u32 taken = 0;

	mcg_for_each_receiver(receiver, table, port) {
		receiver->dealt[steer] = receiver->in_default[steer] && spills(receiver, steer);
		taken += receiver->dealt[steer];
	}
	mcg_for_each_receiver(receiver, table, port) {
		if (taken < table->capacity && !receiver->dealt[steer] && spills(receiver, steer)) {
			receiver->dealt[steer] = true;
			taken++;
		}
	}
	/* Multicast that has a default rule of its own no longer reaches the one for all frames. */
	shadowed = taken && steer == MLX4_MC_STEER;
	mcg_for_each_receiver(receiver, table, port) {
		if (taken < table->capacity && !receiver->dealt[steer] &&
		    (receiver->promiscuous[steer] || (shadowed && takes_all(table, receiver)))) {
			receiver->dealt[steer] = true;
			taken++;
		}
		differs |= receiver->dealt[steer] != receiver->in_default[steer];
	}
	return differs;
}

static int write_default(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	int tries = MCG_TRIES, err;

	if (!deal(table, port, steer))
		return 0;
	do {
		err = table->steering->write_default(table, port, steer);
	} while (mcg_table_may_retry(table, err) && --tries);
	mcg_card_changed(table->card);
	return err;
}

/* Makes the default entries what the records ask for. */
int mcg_receivers_write(struct mcg_table *table)
{
	/* A QP enters the multicast one first, and leaves it last. */
	static const enum mlx4_steer_type order[] = { MLX4_MC_STEER, MLX4_UC_STEER, MLX4_MC_STEER };
	int first_err = 0, err;
	size_t step;
	u8 port;

	for (port = 1; table->defaults_stale && mcg_table_has_port(table, port); port++) {
		for (step = 0; step < ARRAY_SIZE(order); step++) {
			err = write_default(table, port, order[step]);
			first_err = first_err ?: err;
		}
	}
	return first_err;
}

static bool is_unused(const struct mcg_receiver *receiver)
{
	return !receiver->members &&
	       !memchr_inv(receiver->promiscuous, 0, sizeof(receiver->promiscuous)) &&
	       !memchr_inv(receiver->in_default, 0, sizeof(receiver->in_default));
}

void mcg_receivers_trim(struct mcg_table *table)
{
	struct mcg_receiver *receiver, *next;
	int port;

	for (port = 0; table->defaults_stale && port < MLX4_MAX_PORTS; port++) {
		list_for_each_entry_safe(receiver, next, &table->receivers[port], node) {
			if (!is_unused(receiver))
				continue;
			list_del(&receiver->node);
			table->holders[receiver->function].receivers--;
			receiver->qp->receivers[port] = NULL;
			mcg_qp_put(table, receiver->qp);
			kfree(receiver);
		}
	}
}

u32 mcg_receivers_promiscuous(struct mcg_table *table, u8 port, enum mlx4_steer_type steer)
{
	struct mcg_receiver *receiver;
	u32 count = 0;

	mcg_for_each_receiver(receiver, table, port)
		count += receiver->promiscuous[steer] || takes_all(table, receiver);
	return count;
}

/* The other joins that wait are deaf. */
u32 mcg_receivers_spilled(struct mcg_table *table)
{
	struct mcg_receiver *receiver;
	u32 count = 0;
	int port, steer;

	for (port = 1; port <= MLX4_MAX_PORTS; port++) {
		mcg_for_each_receiver(receiver, table, port) {
			for (steer = 0; steer < MLX4_NUM_STEERS; steer++)
				count += receiver->in_default[steer] * receiver->entryless[steer];
		}
	}
	return count;
}
