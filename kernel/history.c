// SPDX-License-Identifier: GPL-2.0-only
/* The last refusals, so that who was refused can be asked after the job has gone. */
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "history.h"

#define MAX_RECORDS	64
/* A spill loses nothing, and may come by the thousand. So these are kept apart. */
#define MAX_SPILLS	16
/* So that one process or VF that never gives up does not push out all the others. */
#define MAX_PER_ASKER	8

static bool is_spill(const struct mcg_shortage *shortage)
{
	return shortage->state == MLX4_MCG_STATE_SPILLED;
}

/* The record to write into, with the count so far. NULL without memory. */
static struct mcg_refusal *choose(struct list_head *history, const struct mcg_request *request,
				  const struct mcg_shortage *shortage, pid_t pid)
{
	u32 most = is_spill(shortage) ? MAX_SPILLS : MAX_RECORDS;
	struct mcg_refusal *record, *spare = NULL;
	u32 all = 0, own = 0;

	list_for_each_entry(record, history, node) {
		if (is_spill(&record->shortage) != is_spill(shortage))
			continue;
		if (++all == most && !spare)
			spare = record;
		if (record->pid != pid || record->request.function != request->function)
			continue;
		if (record->shortage.cause == shortage->cause &&
		    mcg_same_group(&record->request, request))
			return record;
		if (++own == MAX_PER_ASKER)
			spare = record;
	}
	if (spare) {
		spare->count = 0;
		return spare;
	}
	record = kzalloc(sizeof(*record), GFP_KERNEL);
	if (record)
		list_add(&record->node, history);
	return record;
}

void mcg_history_add(struct list_head *history, const struct mcg_request *request,
		     const struct mcg_shortage *shortage, struct task_struct *asker)
{
	pid_t pid = asker ? task_tgid_nr(asker) : 0;
	struct mcg_refusal *record = choose(history, request, shortage, pid);

	if (!record)
		return;
	record->request = *request;
	if (request->match) {
		record->match = *request->match;
		record->request.match = &record->match;
	}
	record->shortage = *shortage;
	record->time = ktime_get_real_ns();
	record->count++;
	record->pid = pid;
	if (asker)
		get_task_comm(record->comm, asker->group_leader);
	list_move(&record->node, history);
}

struct mcg_refusal *mcg_history_at(struct list_head *history, unsigned long place)
{
	struct mcg_refusal *record;

	list_for_each_entry(record, history, node) {
		if (!place--)
			return record;
	}
	return NULL;
}

void mcg_history_clear(struct list_head *history)
{
	struct mcg_refusal *record, *next;

	list_for_each_entry_safe(record, next, history, node)
		kfree(record);
	INIT_LIST_HEAD(history);
}
