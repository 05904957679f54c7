/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MCG_SYSFS_H
#define MCG_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group mcg_sysfs_group;

#endif /* MCG_SYSFS_H */
