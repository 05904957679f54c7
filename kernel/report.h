/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_REPORT_H
#define MCG_REPORT_H

#include "table.h"

/* Counters, tracepoints, log lines and events for one outcome. The table is locked. */
void mcg_report_attach(struct mcg_table *table, const struct mcg_request *request, u32 index);
void mcg_report_detach(struct mcg_table *table, const struct mcg_request *request, u32 index,
		       u32 members);
void mcg_report_refusal(struct mcg_table *table, const struct mcg_request *request, int index,
			enum mcg_refusal cause, int err);

#endif /* MCG_REPORT_H */
