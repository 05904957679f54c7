// SPDX-License-Identifier: GPL-2.0-only
/*
 * For guests only: the stock mlx4_core, once loaded after this, asks its cards
 * for a table of 256 entries. It does that by itself only in a crash kernel,
 * where a port also has just two addresses, and so no room for VFs.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

/* Among the integers of the driver's private struct mlx4_profile. */
#define NUM_MCG		4
#define STOCK_ENTRIES	8192
#define SMALL_ENTRIES	256

static struct kprobe probe;

static int shrink(struct kprobe *unused, struct pt_regs *regs)
{
	int *profile = (int *)regs_get_kernel_argument(regs, 1);

	if (!WARN_ON(profile[NUM_MCG] != STOCK_ENTRIES))
		profile[NUM_MCG] = SMALL_ENTRIES;
	return 0;
}

static int follow_driver(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_COMING || strcmp(module->name, "mlx4_core"))
		return NOTIFY_DONE;
	if (probe.addr)
		unregister_kprobe(&probe);
	probe = (struct kprobe){
		.symbol_name = "mlx4_core:mlx4_make_profile",
		.pre_handler = shrink,
	};
	return notifier_from_errno(register_kprobe(&probe));
}

static struct notifier_block notifier = { .notifier_call = follow_driver };

static int __init small_table_init(void)
{
	return register_module_notifier(&notifier);
}

module_init(small_table_init);
MODULE_DESCRIPTION("Gives the stock mlx4_core a small multicast table, for the comparison");
MODULE_LICENSE("GPL");
