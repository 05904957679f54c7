// SPDX-License-Identifier: GPL-2.0-only
/* /sys/bus/pci/devices/ADDR/mcg/: each file holds a value or "unknown". */
#include "abi/sysfs.h"
#include "card.h"

static int read_facts(struct device *device, struct mcg_facts *facts)
{
	struct mlx4_dev_persistent *persist = dev_get_drvdata(device);
	struct mcg_card *card = mcg_card_of(persist->dev);

	/* A command to a dying card can hold the lock for a minute. */
	if (mutex_lock_interruptible(&card->lock))
		return -ERESTARTSYS;
	*facts = card->facts;
	mutex_unlock(&card->lock);
	return 0;
}

static ssize_t show_number(char *buf, u32 value)
{
	return value ? sysfs_emit(buf, "%u\n", value) : sysfs_emit(buf, "unknown\n");
}

#define MCG_NUMBER_ATTR(name, field)							\
static ssize_t name##_show(struct device *device, struct device_attribute *attr,	\
			   char *buf)							\
{											\
	struct mcg_facts facts;								\
											\
	return read_facts(device, &facts) ?: show_number(buf, facts.field);		\
}											\
static DEVICE_ATTR_RO(name)

MCG_NUMBER_ATTR(mcg_entry_size, entry_size);
MCG_NUMBER_ATTR(num_qp_per_mcg, qps_per_group);
MCG_NUMBER_ATTR(max_qp_per_mcg, max_qps_per_group);
MCG_NUMBER_ATTR(max_mcgs, max_groups);
MCG_NUMBER_ATTR(num_entries, entries);
MCG_NUMBER_ATTR(icm_bytes, icm_bytes);

static ssize_t steering_mode_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct mcg_facts facts;
	int err;

	err = read_facts(device, &facts);
	if (err)
		return err;
	return sysfs_emit(buf, "%s\n", facts.up ? mcg_steering_name(facts.steering) : "unknown");
}
static DEVICE_ATTR_RO(steering_mode);

static struct attribute *mcg_attrs[] = {
	&dev_attr_mcg_entry_size.attr,
	&dev_attr_num_qp_per_mcg.attr,
	&dev_attr_max_qp_per_mcg.attr,
	&dev_attr_max_mcgs.attr,
	&dev_attr_num_entries.attr,
	&dev_attr_icm_bytes.attr,
	&dev_attr_steering_mode.attr,
	NULL
};

const struct attribute_group mcg_sysfs_group = {
	.name = "mcg",
	.attrs = mcg_attrs,
};
