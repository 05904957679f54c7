/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_HISTORY_H
#define MCG_HISTORY_H

#include <linux/list.h>
#include <linux/sched.h>

#include "request.h"

/* A refusal and its repeats. */
struct mcg_refusal {
	struct list_head node;
	struct mcg_request request;
	struct mcg_match match;
	struct mcg_shortage shortage;
	u64 time;
	u64 count;
	/* Zero for the kernel itself, and for a VF. */
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

/* @history is a list of them, newest first. The caller serialises all use. */
void mcg_history_add(struct list_head *history, const struct mcg_request *request,
		     const struct mcg_shortage *shortage, struct task_struct *asker);
struct mcg_refusal *mcg_history_at(struct list_head *history, unsigned long place);
void mcg_history_clear(struct list_head *history);

#endif /* MCG_HISTORY_H */
