/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_PARAMS_H
#define MCG_PARAMS_H

#include <linux/types.h>

struct device;

/* The table's two dimensions. In a request, zero means unset. */
struct mcg_shape {
	int log_size;
	int log_num;
};

extern bool mcg_param_cache;
extern bool mcg_param_full_filter;
extern bool mcg_param_spill;
extern bool mcg_param_vf_isolation;

struct mcg_shape mcg_param_shape_of(const struct device *device);

#endif /* MCG_PARAMS_H */
