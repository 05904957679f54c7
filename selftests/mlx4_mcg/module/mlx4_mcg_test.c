// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reaches what verbs cannot, on the stock driver and on ours. For guests only:
 * it steers to QPs that do not exist. Write one of these lines to
 * mlx4_mcg_test in debugfs, then read "CALLS-THAT-SUCCEEDED FIRST-ERROR":
 *
 *   PCI attach|detach ib|eth|unicast port= group= groups= qpn= qps= mac= block_loopback=
 *   PCI promisc_add|promisc_remove eth|unicast port= qpn=
 *   PCI link entry index= next=	rewrites a link behind the driver's back
 *   PCI reserve qps qps=		gives the first QPN in place of the count
 *   PCI release qps qpn= qps=
 *   PCI garbage commands seed= count= qpn= qps=	what a hostile VF might send
 *   PCI rule KIND port= qpn= mac= mask=	a flow rule, which replaces the last
 *   PCI rule none
 *   PCI hold rules port= qpn= mac= count=	so many for one address, as ethtool makes them
 *
 * group and qpn are the first of so many groups and qps. mac stands in for the
 * group's number. What a line leaves out is as in @defaults below. A rule's KIND
 * is regular, default, multicast_default, sniffer, or endless: a regular one
 * with no end before that of its mailbox.
 */
#include <linux/debugfs.h>
#include <linux/etherdevice.h>
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/device.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/prandom.h>
/* Later kernels declare mac_pton() only here. */
#if __has_include("linux/hex.h")
#include <linux/hex.h>
#endif

#define LINK_SHIFT 6

struct command {
	const char *device, *verb, *kind;
	u32 port, group, groups, qpn, qps, block_loopback, index, next, seed, count;
	u8 mac[ETH_ALEN], mask[ETH_ALEN];
};

static const struct command defaults = {
	.port = 1,
	.group = 1,
	.groups = 1,
	.qpn = 100,
	.qps = 1,
	.mask = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff },
};

static DEFINE_MUTEX(command_lock);
static struct dentry *command_file;
static unsigned int succeeded;
static int first_error;
static u64 last_rule;
static u64 held_rules[256];
static u32 held_count;

static void record(int err)
{
	if (!err)
		succeeded++;
	first_error = first_error ?: err;
}

static int change_member(struct mlx4_dev *dev, const struct command *command, u32 group, u32 qpn)
{
	bool attach = !strcmp(command->verb, "attach");
	enum mlx4_protocol prot = MLX4_PROT_ETH;
	struct mlx4_qp qp = { .qpn = qpn };
	__be32 number = cpu_to_be32(group);
	u8 port = command->port;
	u8 gid[16] = {};
	u64 rule = 0;

	memcpy(&gid[12], &number, sizeof(number));
	if (!strcmp(command->kind, "ib")) {
		prot = MLX4_PROT_IB_IPV6;
		gid[0] = 0xff;
		gid[1] = 0x0e;
	} else {
		gid[5] = port;
		gid[10] = !strcmp(command->kind, "eth");
	}
	if (!is_zero_ether_addr(command->mac))
		memcpy(&gid[10], command->mac, ETH_ALEN);

	if (!strcmp(command->kind, "unicast"))
		return attach ? mlx4_unicast_attach(dev, &qp, gid, command->block_loopback, prot) :
				mlx4_unicast_detach(dev, &qp, gid, prot);
	if (attach)
		return mlx4_multicast_attach(dev, &qp, gid, port, command->block_loopback, prot,
					     &rule);
	return mlx4_multicast_detach(dev, &qp, gid, prot, rule);
}

static void change_members(struct mlx4_dev *dev, const struct command *command)
{
	u32 group, qp;

	for (group = 0; group < command->groups; group++) {
		for (qp = 0; qp < command->qps && !fatal_signal_pending(current); qp++)
			record(change_member(dev, command, command->group + group,
					     command->qpn + qp));
	}
}

static int change_promisc(struct mlx4_dev *dev, const struct command *command, bool add)
{
	u32 port = command->port, qpn = command->qpn;

	if (!strcmp(command->kind, "unicast"))
		return add ? mlx4_unicast_promisc_add(dev, qpn, port) :
			     mlx4_unicast_promisc_remove(dev, qpn, port);
	return add ? mlx4_multicast_promisc_add(dev, qpn, port) :
		     mlx4_multicast_promisc_remove(dev, qpn, port);
}

static int rewrite_link(struct mlx4_dev *dev, u32 index, u32 next)
{
	struct mlx4_cmd_mailbox *box = mlx4_alloc_cmd_mailbox(dev);
	int err;

	if (IS_ERR(box))
		return PTR_ERR(box);
	err = mlx4_cmd_box(dev, 0, box->dma, index, 0, MLX4_CMD_READ_MCG, MLX4_CMD_TIME_CLASS_A,
			   MLX4_CMD_NATIVE);
	*(__be32 *)box->buf = cpu_to_be32(next << LINK_SHIFT);
	err = err ?: mlx4_cmd(dev, box->dma, index, 0, MLX4_CMD_WRITE_MCG, MLX4_CMD_TIME_CLASS_A,
			      MLX4_CMD_NATIVE);
	mlx4_free_cmd_mailbox(dev, box);
	return err;
}

/* Under SR-IOV a function may name only its own QPs. They are its until it is reset. */
static void reserve_qps(struct mlx4_dev *dev, u32 count)
{
	int first = 0;

	first_error = mlx4_qp_reserve_range(dev, count, 1, &first, 0, MLX4_RES_USAGE_DRIVER);
	succeeded = first;
}

/* Few enough values that commands meet, and a QP that is not its own now and then. */
static int send_garbage(struct mlx4_dev *dev, const struct command *command,
			struct mlx4_cmd_mailbox *box, struct rnd_state *state)
{
	u32 bits = prandom_u32_state(state), on = bits & 3 ? 1 : 0;
	u32 qpn = command->qpn - 1 + prandom_u32_state(state) % (command->qps + 1);
	u64 port = bits >> 2 & 3;
	u8 *gid = box->buf;

	if (!(bits >> 4 & 7))
		return mlx4_cmd(dev, port << 62 | qpn, bits >> 7 & 3, on, MLX4_CMD_PROMISC,
				MLX4_CMD_TIME_CLASS_A, MLX4_CMD_WRAPPED);
	gid[5] = port;
	gid[7] = bits >> 7 & 2;
	/* Mostly the address is of the kind that the byte above says. */
	gid[10] = !gid[7] ^ !(bits >> 17 & 7);
	gid[15] = bits >> 9 & 63;
	/* The top byte has the protocol. Mostly it is one of the two in use. */
	qpn |= bits & (bits >> 15 & 3 ? 0x90000000 : 0xff000000);
	return mlx4_cmd(dev, box->dma, qpn, on, MLX4_CMD_QP_ATTACH, MLX4_CMD_TIME_CLASS_A,
			MLX4_CMD_WRAPPED);
}

/* Ends when the function is reset. The lock keeps its driver from starting again beneath us. */
static int garbage(struct mlx4_dev *dev, const struct command *command)
{
	struct mlx4_dev_persistent *persist = dev->persist;
	struct mlx4_cmd_mailbox *box;
	struct rnd_state state;
	u32 count;

	mutex_lock(&persist->interface_state_mutex);
	box = mlx4_alloc_cmd_mailbox(dev);
	if (IS_ERR(box))
		goto out;
	prandom_seed_state(&state, command->seed);
	for (count = 0; count < command->count; count++) {
		if (READ_ONCE(persist->state) & MLX4_DEVICE_STATE_INTERNAL_ERROR)
			break;
		record(send_garbage(dev, command, box, &state));
	}
	mlx4_free_cmd_mailbox(dev, box);
out:
	mutex_unlock(&persist->interface_state_mutex);
	return PTR_ERR_OR_ZERO(box);
}

static int fill_rule(struct mlx4_dev *dev, const struct command *command, void *mailbox)
{
	static const char * const kinds[] = {
		[MLX4_FS_REGULAR] = "regular",
		[MLX4_FS_ALL_DEFAULT] = "default",
		[MLX4_FS_MC_DEFAULT] = "multicast_default",
		[MLX4_FS_MIRROR_RX_PORT] = "sniffer",
	};
	struct mlx4_net_trans_rule_hw_ctrl *control = mailbox;
	struct mlx4_net_trans_rule_hw_eth *eth = mailbox + sizeof(*control);
	bool endless = !strcmp(command->kind, "endless");
	int size = sizeof(*control) + sizeof(*eth), mode = MLX4_FS_REGULAR;

	while (!endless && strcmp(command->kind, kinds[mode])) {
		if (++mode == ARRAY_SIZE(kinds))
			return -EINVAL;
	}
	control->type = mlx4_map_sw_to_hw_steering_mode(dev, mode);
	control->prio = cpu_to_be16(MLX4_DOMAIN_NIC);
	control->port = command->port;
	control->qpn = cpu_to_be32(command->qpn);
	eth->size = sizeof(*eth) / sizeof(u32);
	eth->id = cpu_to_be16(mlx4_map_sw_to_hw_steering_id(dev, MLX4_NET_TRANS_RULE_ID_ETH));
	memcpy(eth->dst_mac, command->mac, ETH_ALEN);
	memcpy(eth->dst_mac_msk, command->mask, ETH_ALEN);
	/* Enough to mislead the stock driver's walk, and too little to take it far. */
	if (endless)
		memset(mailbox + size, 0x20, MLX4_MAILBOX_SIZE - size);
	return size;
}

/* Past mlx4_flow_attach(), which writes only sound rules, for QPs that exist. */
static int replace_rule(struct mlx4_dev *dev, const struct command *command)
{
	struct mlx4_cmd_mailbox *box;
	int ret = last_rule ? mlx4_flow_detach(dev, last_rule) : 0;

	last_rule = 0;
	if (ret || !strcmp(command->kind, "none"))
		return ret;
	box = mlx4_alloc_cmd_mailbox(dev);
	if (IS_ERR(box))
		return PTR_ERR(box);
	ret = fill_rule(dev, command, box->buf);
	if (ret > 0)
		ret = mlx4_cmd_imm(dev, box->dma, &last_rule, ret / sizeof(u32), 0,
				   MLX4_QP_FLOW_STEERING_ATTACH, MLX4_CMD_TIME_CLASS_A,
				   MLX4_CMD_WRAPPED);
	if (ret)
		last_rule = 0;
	mlx4_free_cmd_mailbox(dev, box);
	return ret;
}

static int hold_rules(struct mlx4_dev *dev, const struct command *command)
{
	struct mlx4_spec_list spec = { .id = MLX4_NET_TRANS_RULE_ID_ETH };
	struct mlx4_net_trans_rule rule = {
		.promisc_mode = MLX4_FS_REGULAR,
		.port = command->port,
		.qpn = command->qpn,
	};
	int err = command->count > ARRAY_SIZE(held_rules) ? -EINVAL : 0;

	memcpy(spec.eth.dst_mac, command->mac, ETH_ALEN);
	memcpy(spec.eth.dst_mac_msk, command->mask, ETH_ALEN);
	INIT_LIST_HEAD(&rule.list);
	list_add(&spec.list, &rule.list);
	while (!err && held_count > command->count)
		err = mlx4_flow_detach(dev, held_rules[--held_count]);
	while (!err && held_count < command->count) {
		rule.priority = MLX4_DOMAIN_ETHTOOL | held_count;
		err = mlx4_flow_attach(dev, &rule, &held_rules[held_count]);
		held_count += !err;
	}
	return err;
}

static int run(struct mlx4_dev *dev, const struct command *command)
{
	succeeded = 0;
	first_error = 0;
	if (!strcmp(command->verb, "attach") || !strcmp(command->verb, "detach"))
		change_members(dev, command);
	else if (!strcmp(command->verb, "promisc_add"))
		record(change_promisc(dev, command, true));
	else if (!strcmp(command->verb, "promisc_remove"))
		record(change_promisc(dev, command, false));
	else if (!strcmp(command->verb, "link"))
		record(rewrite_link(dev, command->index, command->next));
	else if (!strcmp(command->verb, "reserve"))
		reserve_qps(dev, command->qps);
	else if (!strcmp(command->verb, "release"))
		mlx4_qp_release_range(dev, command->qpn, command->qps);
	else if (!strcmp(command->verb, "rule"))
		record(replace_rule(dev, command));
	else if (!strcmp(command->verb, "hold"))
		record(hold_rules(dev, command));
	else if (!strcmp(command->verb, "garbage"))
		return garbage(dev, command);
	else
		return -EINVAL;
	return 0;
}

static int parse_argument(struct command *command, char *value)
{
	const struct {
		const char *name;
		u32 *number;
	} numbers[] = {
		{ "port", &command->port }, { "block_loopback", &command->block_loopback },
		{ "group", &command->group }, { "groups", &command->groups },
		{ "qpn", &command->qpn }, { "qps", &command->qps },
		{ "index", &command->index }, { "next", &command->next },
		{ "seed", &command->seed }, { "count", &command->count },
	};
	const char *name = strsep(&value, "=");
	int i;

	if (!value)
		return -EINVAL;
	if (!strcmp(name, "mac"))
		return mac_pton(value, command->mac) ? 0 : -EINVAL;
	if (!strcmp(name, "mask"))
		return mac_pton(value, command->mask) ? 0 : -EINVAL;
	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!strcmp(name, numbers[i].name))
			return kstrtou32(value, 10, numbers[i].number);
	}
	return -EINVAL;
}

static int parse(struct command *command, char *line)
{
	int err = 0;

	command->device = strsep(&line, " ");
	command->verb = strsep(&line, " ");
	command->kind = strsep(&line, " ");
	while (line && !err)
		err = parse_argument(command, strsep(&line, " "));
	return command->kind ? err : -EINVAL;
}

static ssize_t write_command(struct file *file, const char __user *text, size_t length,
			     loff_t *offset)
{
	struct mlx4_dev_persistent *persist;
	struct command command = defaults;
	struct device *device;
	char line[192] = {};
	int err = -ENODEV;

	if (length >= sizeof(line) || copy_from_user(line, text, length) ||
	    parse(&command, strim(line)))
		return -EINVAL;
	device = bus_find_device_by_name(&pci_bus_type, NULL, command.device);
	if (!device)
		return -ENODEV;

	mutex_lock(&command_lock);
	if (!strcmp(dev_driver_string(device), "mlx4_core")) {
		persist = dev_get_drvdata(device);
		err = run(persist->dev, &command);
	}
	mutex_unlock(&command_lock);
	put_device(device);
	return err ?: length;
}

static ssize_t read_result(struct file *file, char __user *text, size_t length, loff_t *offset)
{
	char line[32];

	return simple_read_from_buffer(text, length, offset, line,
				       scnprintf(line, sizeof(line), "%u %d\n", succeeded,
						 first_error));
}

static const struct file_operations command_ops = {
	.owner = THIS_MODULE,
	.read = read_result,
	.write = write_command,
};

static int __init test_init(void)
{
	command_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &command_ops);
	return PTR_ERR_OR_ZERO(command_file);
}

static void __exit test_exit(void)
{
	debugfs_remove(command_file);
}

module_init(test_init);
module_exit(test_exit);
MODULE_DESCRIPTION("Drives mlx4_core's multicast table for the selftests");
MODULE_LICENSE("GPL");
