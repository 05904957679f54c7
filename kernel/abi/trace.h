/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mlx4_mcg

#if !defined(MCG_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MCG_TRACE_H

#include <linux/tracepoint.h>

#include "card.h"
#include "request.h"

TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_GROUP_FULL);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_TABLE_FULL);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_FIRMWARE);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_CORRUPT);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_VF_GROUPS);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_VF_QPS);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_HOST_RESERVE);
TRACE_DEFINE_ENUM(MLX4_MCG_CAUSE_FOREIGN_ADDRESS);

#define MCG_TRACE_REQUEST_FIELDS		\
	__array(char, device, 32)		\
	__array(u8, gid, MCG_GID_BYTES)		\
	__field(u32, qpn)			\
	__field(u8, protocol)			\
	__field(u8, port)			\
	__field(u8, function)

#define MCG_TRACE_ASSIGN_REQUEST()						\
	do {									\
		memcpy(__entry->device, card->name, sizeof(__entry->device));	\
		memcpy(__entry->gid, request->gid, sizeof(__entry->gid));	\
		__entry->qpn = request->qpn;					\
		__entry->protocol = request->prot;				\
		__entry->port = request->port;					\
		__entry->function = request->function;				\
	} while (0)

DECLARE_EVENT_CLASS(mlx4_mcg_change,
	TP_PROTO(const struct mcg_card *card, const struct mcg_request *request, u32 index,
		 u32 members),
	TP_ARGS(card, request, index, members),
	TP_STRUCT__entry(
		MCG_TRACE_REQUEST_FIELDS
		__field(u32, index)
		__field(u32, members)
	),
	TP_fast_assign(
		MCG_TRACE_ASSIGN_REQUEST();
		__entry->index = index;
		__entry->members = members;
	),
	TP_printk("device=%s gid=%pI6c qpn=%u protocol=%u port=%u index=%u members=%u function=%u",
		  __entry->device, __entry->gid, __entry->qpn, __entry->protocol, __entry->port,
		  __entry->index, __entry->members, __entry->function)
);

DEFINE_EVENT(mlx4_mcg_change, mlx4_mcg_attach,
	TP_PROTO(const struct mcg_card *card, const struct mcg_request *request, u32 index,
		 u32 members),
	TP_ARGS(card, request, index, members)
);

DEFINE_EVENT(mlx4_mcg_change, mlx4_mcg_detach,
	TP_PROTO(const struct mcg_card *card, const struct mcg_request *request, u32 index,
		 u32 members),
	TP_ARGS(card, request, index, members)
);

TRACE_EVENT(mlx4_mcg_refusal,
	TP_PROTO(const struct mcg_card *card, const struct mcg_request *request,
		 enum mlx4_mcg_cause cause, int err),
	TP_ARGS(card, request, cause, err),
	TP_STRUCT__entry(
		MCG_TRACE_REQUEST_FIELDS
		__field(u32, cause)
		__field(int, err)
	),
	TP_fast_assign(
		MCG_TRACE_ASSIGN_REQUEST();
		__entry->cause = cause;
		__entry->err = err;
	),
	TP_printk("device=%s gid=%pI6c qpn=%u protocol=%u port=%u cause=%s err=%d function=%u",
		  __entry->device, __entry->gid, __entry->qpn, __entry->protocol, __entry->port,
		  __print_symbolic(__entry->cause,
				   { MLX4_MCG_CAUSE_GROUP_FULL, "group-full" },
				   { MLX4_MCG_CAUSE_TABLE_FULL, "table-full" },
				   { MLX4_MCG_CAUSE_FIRMWARE, "firmware" },
				   { MLX4_MCG_CAUSE_CORRUPT, "corrupt" },
				   { MLX4_MCG_CAUSE_VF_GROUPS, "vf-groups" },
				   { MLX4_MCG_CAUSE_VF_QPS, "vf-qps" },
				   { MLX4_MCG_CAUSE_HOST_RESERVE, "host-reserve" },
				   { MLX4_MCG_CAUSE_FOREIGN_ADDRESS, "foreign-address" }),
		  __entry->err, __entry->function)
);

#endif /* MCG_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH abi
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
