// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>
#include <linux/module.h>

#include "mlx4_mcg_size.h"
#include "params.h"

static struct mcg_shape every_card;
static char *per_card;
bool mcg_param_cache;
bool mcg_param_full_filter;
bool mcg_param_spill = true;
bool mcg_param_vf_isolation = true;

static int set_in_range(const char *text, const struct kernel_param *kp, int min, int max)
{
	int value;

	if (kstrtoint(text, 0, &value)) {
		pr_err("bad %s: %*pE\n", kp->name, (int)strnlen(text, 32), text);
		return -EINVAL;
	}
	if (value < min || value > max) {
		pr_err("bad %s: %d\n", kp->name, value);
		return -EINVAL;
	}
	*(int *)kp->arg = value;
	return 0;
}

static int set_log_size(const char *text, const struct kernel_param *kp)
{
	return set_in_range(text, kp, MLX4_MCG_LOG_SIZE_MIN, MLX4_MCG_LOG_SIZE_MAX);
}

static int set_log_num(const char *text, const struct kernel_param *kp)
{
	return set_in_range(text, kp, MLX4_MCG_LOG_NUM_MIN, MLX4_MCG_LOG_NUM_MAX);
}

static const struct kernel_param_ops log_size_ops = { .set = set_log_size, .get = param_get_int };
static const struct kernel_param_ops log_num_ops = { .set = set_log_num, .get = param_get_int };

module_param_cb(log_mcg_size, &log_size_ops, &every_card.log_size, 0444);
__MODULE_PARM_TYPE(log_mcg_size, "int");
MODULE_PARM_DESC(log_mcg_size,
		 "Log2 of a multicast group entry's bytes: 8, 9, 10 or 11, for 56, 120, 248 or 504 QPs per group (default: as log_num_mgm_entry_size)");

module_param_cb(log_num_mcg, &log_num_ops, &every_card.log_num, 0444);
__MODULE_PARM_TYPE(log_num_mcg, "int");
MODULE_PARM_DESC(log_num_mcg, "Log2 of the number of multicast group entries, 8-17 (default: 13)");

module_param_named(mcg_per_card, per_card, charp, 0444);
MODULE_PARM_DESC(mcg_per_card,
		 "log_mcg_size and log_num_mcg for single cards: ADDRESS/NAME=VALUE,... such as 0000:01:00.0/log_mcg_size=9");

module_param_named(mcg_cache, mcg_param_cache, bool, 0444);
MODULE_PARM_DESC(mcg_cache,
		 "Write a multicast group entry without reading it first, for faster joins (default: off)");

module_param_named(mcg_full_filter, mcg_param_full_filter, bool, 0444);
MODULE_PARM_DESC(mcg_full_filter,
		 "Send a port's multicast filter every address on each change, however many, as the stock driver does (default: off)");

module_param_named(mcg_spill, mcg_param_spill, bool, 0444);
MODULE_PARM_DESC(mcg_spill,
		 "Receive Ethernet multicast that finds the table full by taking all of the port's multicast (default: on)");

module_param_named(mcg_vf_isolation, mcg_param_vf_isolation, bool, 0444);
MODULE_PARM_DESC(mcg_vf_isolation,
		 "Keep a VF from receiving another function's traffic (default: on)");

/* Whether @setting is @prefix and then a number in the range. */
static bool take_setting(const char *setting, const char *prefix, int min, int max, int *result)
{
	size_t length = str_has_prefix(setting, prefix);
	int value;

	if (!length || kstrtoint(setting + length, 0, &value) || value < min || value > max)
		return false;
	*result = value;
	return true;
}

static bool take_item(const char *item, size_t length, struct mcg_shape *shape)
{
	char setting[32];

	if (length >= sizeof(setting))
		return false;
	strscpy(setting, item, length + 1);
	return take_setting(setting, "log_mcg_size=", MLX4_MCG_LOG_SIZE_MIN,
			    MLX4_MCG_LOG_SIZE_MAX, &shape->log_size) ||
	       take_setting(setting, "log_num_mcg=", MLX4_MCG_LOG_NUM_MIN,
			    MLX4_MCG_LOG_NUM_MAX, &shape->log_num);
}

/* A bad item only warns: it may be a later release's, and must not cost the host its network. */
struct mcg_shape mcg_param_shape_of(const struct device *device)
{
	struct mcg_shape shape = every_card;
	const char *item, *end;
	size_t skip;

	for (item = per_card ?: ""; *item; item = *end ? end + 1 : end) {
		end = strchrnul(item, ',');
		skip = str_has_prefix(item, dev_name(device));
		if (!skip || item[skip++] != '/')
			continue;
		if (!take_item(item + skip, end - item - skip, &shape))
			dev_warn(device, "ignoring mcg_per_card item '%*pE'\n",
				 (int)(end - item), item);
	}
	return shape;
}
