/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's containers, in the simplest form that behaves as they do. */
#ifndef SHIM_CONTAINERS_H
#define SHIM_CONTAINERS_H

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD(name)		struct list_head name = { &name, &name }
#define INIT_LIST_HEAD(head)	((head)->next = (head)->prev = (head))
#define list_empty(head)	((head)->next == (head))

/* Puts the nodes from @first to @last behind @place. */
static inline void list_insert(struct list_head *place, struct list_head *first,
			       struct list_head *last)
{
	last->next = place->next;
	last->next->prev = last;
	place->next = first;
	first->prev = place;
}

static inline void list_del_init(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	INIT_LIST_HEAD(node);
}

#define list_add(node, head)		list_insert(head, node, node)
#define list_add_tail(node, head)	list_insert((head)->prev, node, node)
#define list_del(node)			(list_del_init(node), (node)->next = NULL)
#define list_move_tail(node, head)	(list_del_init(node), list_add_tail(node, head))
#define list_splice_tail(list, head) \
	(list_empty(list) ? (void)0 : list_insert((head)->prev, (list)->next, (list)->prev))
#define list_splice_init(list, head) \
	(list_empty(list) ? (void)0 : list_insert(head, (list)->next, (list)->prev), \
	 INIT_LIST_HEAD(list))

#define list_first_entry(head, type, field)	container_of((head)->next, type, field)
#define list_step(item, node, field)		container_of(node, typeof(*(item)), field)
#define list_walk(item, head, field, way) \
	for (item = list_step(item, (head)->way, field); &item->field != (head); \
	     item = list_step(item, item->field.way, field))
#define list_for_each_entry(item, head, field)		list_walk(item, head, field, next)
#define list_for_each_entry_reverse(item, head, field)	list_walk(item, head, field, prev)
#define list_for_each_entry_safe(item, after, head, field) \
	for (item = list_step(item, (head)->next, field); \
	     after = list_step(item, item->field.next, field), &item->field != (head); item = after)

struct hlist_node {
	struct hlist_node *next, **link;
};

struct hlist_head {
	struct hlist_node *first;
};

void hlist_add_head(struct hlist_node *node, struct hlist_head *head);
void hlist_del_init(struct hlist_node *node);
#define hlist_for_each_entry(item, head, field) \
	for (struct hlist_node *at_ = (head)->first; \
	     at_ && (item = list_step(item, at_, field)); at_ = at_->next)

/* A list, sorted by index. */
struct xarray {
	struct xa_item *first;
};

struct xa_limit {
	u32 min, max;
};

enum { XA_PRESENT, XA_MARK_1, XA_MARK_2 };

#define XA_LIMIT(low, high)		((struct xa_limit){ low, high })
#define xa_limit_31b			XA_LIMIT(0, INT_MAX)
#define xa_init_flags(array, flags)	((array)->first = NULL)
#define xa_set_mark(array, index, mark)		xa_mark(array, index, mark, true)
#define xa_clear_mark(array, index, mark)	xa_mark(array, index, mark, false)
#define xa_for_each(array, index, item) \
	for (index = 0; (item = xa_find(array, &index, ULONG_MAX, XA_PRESENT)); index++)

void *xa_load(struct xarray *array, unsigned long index);
void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int mark);
int xa_insert(struct xarray *array, unsigned long index, void *value, int flags);
int xa_alloc(struct xarray *array, u32 *index, void *value, struct xa_limit limit, int flags);
void *xa_erase(struct xarray *array, unsigned long index);
void xa_mark(struct xarray *array, unsigned long index, int mark, bool on);
void xa_destroy(struct xarray *array);

/* One list, whose nodes remember their hash. */
struct rhash_head {
	struct rhash_head *next;
	u32 hash;
};

struct rhashtable_compare_arg {
	const void *key;
};

struct rhashtable_params {
	size_t key_offset, key_len, head_offset;
	u32 (*hashfn)(const void *key, u32 length, u32 seed);
	int (*obj_cmpfn)(struct rhashtable_compare_arg *arg, const void *object);
	bool automatic_shrinking;
};

struct rhashtable {
	struct rhash_head *first;
	size_t head_offset;
};

int rhashtable_init(struct rhashtable *table, const struct rhashtable_params *params);
void *rhashtable_lookup_fast(struct rhashtable *table, const void *key,
			     struct rhashtable_params params);
int rhashtable_insert_fast(struct rhashtable *table, struct rhash_head *node,
			   struct rhashtable_params params);
void rhashtable_remove_fast(struct rhashtable *table, struct rhash_head *node,
			    struct rhashtable_params params);
void rhashtable_free_and_destroy(struct rhashtable *table, void (*release)(void *, void *),
				 void *context);

#endif /* SHIM_CONTAINERS_H */
