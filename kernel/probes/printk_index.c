// SPDX-License-Identifier: GPL-2.0-only
/* Since 5.15 printk() is a macro around this function. RHEL 9 has it without _dev_printk(). */
#include <linux/printk.h>

void *probe = _printk;
