// SPDX-License-Identifier: GPL-2.0-only
#include "kernel.h"

void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	*node = (struct hlist_node){ head->first, &head->first };
	if (node->next)
		node->next->link = &node->next;
	head->first = node;
}

void hlist_del_init(struct hlist_node *node)
{
	if (node->next)
		node->next->link = node->link;
	if (node->link)
		*node->link = node->next;
	*node = (struct hlist_node){};
}

struct xa_item {
	struct xa_item *next;
	unsigned long index;
	void *value;
	unsigned long marks;
};

/* The link that leads to the first item from @index on. */
static struct xa_item **seek(struct xarray *array, unsigned long index)
{
	struct xa_item **link = &array->first;

	while (*link && (*link)->index < index)
		link = &(*link)->next;
	return link;
}

void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int mark)
{
	struct xa_item *item = *seek(array, *index);

	while (item && !(item->marks & BIT(mark)))
		item = item->next;
	if (!item || item->index > last)
		return NULL;
	*index = item->index;
	return item->value;
}

void *xa_load(struct xarray *array, unsigned long index)
{
	return xa_find(array, &index, index, XA_PRESENT);
}

int xa_insert(struct xarray *array, unsigned long index, void *value, int flags)
{
	struct xa_item **link = seek(array, index), *item = kzalloc(sizeof(*item), flags);

	if (!item)
		return -ENOMEM;
	assert(!*link || (*link)->index != index);
	*item = (struct xa_item){ *link, index, value, BIT(XA_PRESENT) };
	*link = item;
	return 0;
}

int xa_alloc(struct xarray *array, u32 *index, void *value, struct xa_limit limit, int flags)
{
	struct xa_item *item = *seek(array, limit.min);

	for (*index = limit.min; item && item->index == *index; item = item->next)
		++*index;
	return xa_insert(array, *index, value, flags);
}

void *xa_erase(struct xarray *array, unsigned long index)
{
	struct xa_item **link = seek(array, index), *item = *link;
	void *value;

	assert(item && item->index == index);
	value = item->value;
	*link = item->next;
	kfree(item);
	return value;
}

void xa_mark(struct xarray *array, unsigned long index, int mark, bool on)
{
	struct xa_item *item = *seek(array, index);

	assert(item && item->index == index);
	item->marks = on ? item->marks | BIT(mark) : item->marks & ~BIT(mark);
}

void xa_destroy(struct xarray *array)
{
	while (array->first)
		xa_erase(array, array->first->index);
}

int rhashtable_init(struct rhashtable *table, const struct rhashtable_params *params)
{
	*table = (struct rhashtable){ .head_offset = params->head_offset };
	return 0;
}

void *rhashtable_lookup_fast(struct rhashtable *table, const void *key,
			     struct rhashtable_params params)
{
	u32 hash = params.hashfn(key, params.key_len, 0);
	struct rhashtable_compare_arg wanted = { key };
	struct rhash_head *node;

	for (node = table->first; node; node = node->next) {
		if (node->hash == hash &&
		    !params.obj_cmpfn(&wanted, (char *)node - params.head_offset))
			return (char *)node - params.head_offset;
	}
	return NULL;
}

int rhashtable_insert_fast(struct rhashtable *table, struct rhash_head *node,
			   struct rhashtable_params params)
{
	const char *key = (char *)node - params.head_offset + params.key_offset;

	*node = (struct rhash_head){ table->first, params.hashfn(key, params.key_len, 0) };
	table->first = node;
	return 0;
}

void rhashtable_remove_fast(struct rhashtable *table, struct rhash_head *node,
			    struct rhashtable_params params)
{
	struct rhash_head **link = &table->first;

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
}

void rhashtable_free_and_destroy(struct rhashtable *table, void (*release)(void *, void *),
				 void *context)
{
	struct rhash_head *node;

	while ((node = table->first)) {
		table->first = node->next;
		release((char *)node - table->head_offset, context);
	}
}
