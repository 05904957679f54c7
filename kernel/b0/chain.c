// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linking and unlinking entries. The card walks the chains while we edit, and any command
 * may fail, so each change takes effect in its last write and nothing after that can fail.
 */
#include "b0/chain.h"
#include "b0/entry.h"
#include "group.h"

int b0_chain_find(struct b0_table *b0, struct b0_group *record)
{
	u32 head;
	int err;

	if (record->chain)
		return 0;
	err = b0_entry_hash(b0, &record->group.name, &head);
	if (err)
		return err;
	record->chain = &b0->chains[head];
	hlist_add_head(&record->outside, &record->chain->outside);
	return 0;
}

/* The group whose link leads to @record, which is NULL for the end of the chain. */
static struct b0_group *before(const struct b0_chain *chain, const struct b0_group *record)
{
	struct b0_group *each, *last = NULL;

	for (each = chain->first; each != record; each = each->next)
		last = each;
	return last;
}

static int relink(struct b0_table *b0, struct b0_group *record, u32 link)
{
	return b0_entry_write(b0, record, record->group.index, b0_slots_of(record), link);
}

static void put_at(struct b0_table *b0, struct b0_group *record, u32 index)
{
	record->group.index = index;
	b0->places[index] = record;
}

static void note_whether_alone(struct b0_table *b0, struct b0_group *first)
{
	first->group.alone = !first->next;
	mcg_group_requeue(&b0->table, &first->group);
}

int b0_chain_insert(struct b0_table *b0, struct b0_group *record, struct b0_slots slots)
{
	struct b0_chain *chain = record->chain;
	struct mcg_table *table = &b0->table;
	struct b0_group *last;
	u32 index;
	int err;

	if (!b0_chain_has_room(b0, chain))
		return -ENOSPC;
	last = before(chain, NULL);
	index = last ? b0->free[b0->first_free] : chain - b0->chains;
	err = b0_entry_write(b0, record, index, slots, 0);
	if (!err && last)
		err = relink(b0, last, index);
	if (err)
		return err;

	hlist_del_init(&record->outside);
	put_at(b0, record, index);
	record->group.alone = false;
	if (last) {
		last->next = record;
		b0->first_free = (b0->first_free + 1) % table->limit;
		WRITE_ONCE(table->used, table->used + 1);
	} else {
		chain->first = record;
		WRITE_ONCE(table->heads_used, table->heads_used + 1);
	}
	note_whether_alone(b0, chain->first);
	return 0;
}

/* Its bytes stay on the card, where nothing leads to them. */
static void free_overflow(struct b0_table *b0, u32 index)
{
	struct mcg_table *table = &b0->table;

	b0->places[index] = NULL;
	b0->free[(b0->first_free + table->limit - table->used) % table->limit] = index;
	WRITE_ONCE(table->used, table->used - 1);
}

static int remove_link(struct b0_table *b0, struct b0_group *record)
{
	struct b0_group *previous = before(record->chain, record);
	int err = relink(b0, previous, b0_link_to(record->next));

	if (err)
		return err;
	previous->next = record->next;
	free_overflow(b0, record->group.index);
	return 0;
}

/* The hash points at the head, so the second entry moves there. */
static int replace_head(struct b0_table *b0, struct b0_group *record)
{
	struct b0_group *second = record->next;
	u32 head = record->group.index;
	int err = b0_entry_write(b0, second, head, b0_slots_of(second), b0_link_to(second->next));

	if (err)
		return err;
	free_overflow(b0, second->group.index);
	put_at(b0, second, head);
	record->chain->first = second;
	return 0;
}

static int empty_head(struct b0_table *b0, struct b0_group *record)
{
	int err = b0_entry_clear(b0, record);
	struct b0_group *waiter;

	if (err)
		return err;
	b0->places[record->group.index] = NULL;
	record->chain->first = NULL;
	WRITE_ONCE(b0->table.heads_used, b0->table.heads_used - 1);
	/* Only these can use the place. */
	hlist_for_each_entry(waiter, &record->chain->outside, outside) {
		if (mcg_group_waits(&waiter->group))
			mcg_group_mark_stale(&b0->table, &waiter->group);
	}
	return 0;
}

int b0_chain_remove(struct b0_table *b0, struct b0_group *record)
{
	struct b0_chain *chain = record->chain;
	int err;

	if (chain->first != record)
		err = remove_link(b0, record);
	else
		err = record->next ? replace_head(b0, record) : empty_head(b0, record);
	if (err)
		return err;
	record->next = NULL;
	hlist_add_head(&record->outside, &chain->outside);
	if (chain->first)
		note_whether_alone(b0, chain->first);
	return 0;
}

/* The first firm group of a chain could have its head, and each further one needs overflow. */
void b0_chain_set_firm(struct b0_table *b0, struct b0_group *record, bool firm)
{
	struct b0_chain *chain = record->chain;

	if (firm == record->firm)
		return;
	record->firm = firm;
	if (firm && chain->firm++)
		b0->firm_overflow++;
	else if (!firm && --chain->firm)
		b0->firm_overflow--;
}
