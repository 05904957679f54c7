// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our side of seam.h, for the log. The stock driver logs each command of a VF's
 * that fails, some twice, so a VF could fill its host's log at will. Lines that are
 * written on a VF's behalf share one rate limit, and all others pass as they are.
 */
#include <linux/ratelimit.h>
#include <linux/workqueue.h>

#include "seam/hooks.h"

#define VF_LINES_PER_INTERVAL	20

static DEFINE_RATELIMIT_STATE(vf_lines, DEFAULT_RATELIMIT_INTERVAL, VF_LINES_PER_INTERVAL);

static bool may_log(void)
{
	const struct work_struct *work = current_work();

	if (!work || (work->func != mlx4_master_comm_channel &&
		      work->func != mlx4_master_handle_slave_flr))
		return true;
	return ___ratelimit(&vf_lines, KBUILD_MODNAME ": lines about VFs");
}

#define DEFINE_DEVICE_HOOK(name, level)					\
void name(const struct device *device, const char *format, ...)	\
{									\
	struct va_format line = { .fmt = format };			\
	va_list args;							\
									\
	va_start(args, format);						\
	line.va = &args;						\
	if (may_log())							\
		_dev_printk(level, device, "%pV", &line);		\
	va_end(args);							\
}

DEFINE_DEVICE_HOOK(mcg_hook_dev_err, KERN_ERR)
DEFINE_DEVICE_HOOK(mcg_hook_dev_warn, KERN_WARNING)
DEFINE_DEVICE_HOOK(mcg_hook_dev_info, KERN_INFO)

int mcg_hook_printk(const char *format, ...)
{
	int length = 0;
	va_list args;

	va_start(args, format);
	if (may_log())
		length = vprintk(format, args);
	va_end(args);
	return length;
}

/* fw.c prints the number of PDs as "Max QP/MCG". sizing.c logs the true line instead. */
void mcg_hook_debug_line(const char *level, const struct device *device, const char *format, ...)
{
	struct va_format line = { .fmt = format };
	va_list args;

	if (str_has_prefix(format, "Max QP/MCG"))
		return;
	va_start(args, format);
	line.va = &args;
	_dev_printk(level, device, "%pV", &line);
	va_end(args);
}
