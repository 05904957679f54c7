// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dumps for a reader without privileges. Netlink keeps the module loaded for as long as a
 * dump waits for its reader, so any user could prevent an rmmod. Such a reader therefore
 * gets the same messages from here, as fast as its socket takes them.
 */
#include <net/sock.h>

#include "abi/relay.h"

/* Every reader has a buffer for this much, and without QP numbers every message fits. */
#define PAGE_BYTES	NLMSG_DEFAULT_SIZE
#define LONGEST_PAUSE	(HZ / 4)

struct relay {
	struct list_head node;
	struct mcg_dump *dump;
	struct sock *reader;
	/* When its reader last had room. */
	unsigned long served;
	/* It has nothing more to say to the socket, which may ask again. */
	bool ended;
};

static void pump(struct work_struct *work);

/* One work serves them all, a page each in turn, so that readers cannot multiply it. */
static DECLARE_DELAYED_WORK(pump_work, pump);
/* Guards the list, and is never held while a page is made. Only the work takes from it. */
static DEFINE_MUTEX(relays_lock);
static LIST_HEAD(relays);

static void free_relay(struct relay *relay)
{
	list_del(&relay->node);
	mcg_dump_free(relay->dump);
	sock_put(relay->reader);
	kfree(relay);
}

/* A message that found the socket full would be dropped. */
static bool has_room(const struct sock *reader)
{
	return sk_rmem_alloc_get(reader) <= READ_ONCE(reader->sk_rcvbuf) / 4;
}

static bool put_end(struct mcg_dump *dump, struct sk_buff *skb, int err)
{
	struct nlmsghdr *end = nlmsg_put(skb, dump->portid, dump->seq, NLMSG_DONE, sizeof(err),
					 NLM_F_MULTI | (dump->interrupted ? NLM_F_DUMP_INTR : 0));

	if (end)
		memcpy(nlmsg_data(end), &err, sizeof(err));
	return end;
}

/* Sends the next page, or with @err just the end. */
static void send_page(struct relay *relay, int err)
{
	struct sk_buff *skb = nlmsg_new(PAGE_BYTES, GFP_KERNEL);

	if (!skb)
		return;
	err = err ?: mcg_dump_fill(relay->dump, skb);
	if (err != -EMSGSIZE && put_end(relay->dump, skb, err))
		WRITE_ONCE(relay->ended, true);
	if (genlmsg_unicast(&init_net, skb, relay->dump->portid))
		WRITE_ONCE(relay->ended, true);
	relay->served = jiffies;
}

/* Returns the relay after it, or the list's head. */
static struct relay *serve(struct relay *relay, unsigned long *pause)
{
	struct relay *next;

	if (sock_flag(relay->reader, SOCK_DEAD)) {
		WRITE_ONCE(relay->ended, true);
	} else if (has_room(relay->reader)) {
		mutex_unlock(&relays_lock);
		send_page(relay, 0);
		mutex_lock(&relays_lock);
		*pause = 0;
	}
	/* A reader that keeps it waiting is looked at ever less often. */
	*pause = min(*pause, 1 + (jiffies - relay->served) / 4);
	next = list_next_entry(relay, node);
	if (relay->ended)
		free_relay(relay);
	return next;
}

static void pump(struct work_struct *work)
{
	unsigned long pause = LONGEST_PAUSE;
	struct relay *relay;

	mutex_lock(&relays_lock);
	relay = list_first_entry(&relays, struct relay, node);
	while (&relay->node != &relays)
		relay = serve(relay, &pause);
	if (!list_empty(&relays))
		queue_delayed_work(system_long_wq, &pump_work, pause);
	mutex_unlock(&relays_lock);
}

static bool is_being_served(const struct sock *reader)
{
	const struct relay *relay;

	list_for_each_entry(relay, &relays, node) {
		if (relay->reader == reader && !READ_ONCE(relay->ended))
			return true;
	}
	return false;
}

/* Takes over @dump. Success is -EINTR, which tells netlink that the answer is on its way. */
int mcg_relay_start(struct mcg_dump *dump, struct sock *reader)
{
	struct relay *relay = kzalloc(sizeof(*relay), GFP_KERNEL_ACCOUNT);
	int err = relay ? -EINTR : -ENOMEM;

	mutex_lock(&relays_lock);
	if (is_being_served(reader))
		err = -EBUSY;
	if (err == -EINTR) {
		sock_hold(reader);
		*relay = (struct relay){ .dump = dump, .reader = reader, .served = jiffies };
		list_add_tail(&relay->node, &relays);
		mod_delayed_work(system_long_wq, &pump_work, 0);
	} else {
		mcg_dump_free(dump);
		kfree(relay);
	}
	mutex_unlock(&relays_lock);
	return err;
}

/* No request can come any more. has_room() has left the socket room for the end. */
void mcg_relay_stop_all(void)
{
	struct relay *relay, *next;

	cancel_delayed_work_sync(&pump_work);
	list_for_each_entry_safe(relay, next, &relays, node) {
		if (!sock_flag(relay->reader, SOCK_DEAD))
			send_page(relay, -ENODEV);
		free_relay(relay);
	}
}
