// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reaches what verbs cannot, on the stock driver and on ours. For guests only:
 * it steers to QPs that do not exist. Write one of these lines to
 * mlx4_mcg_test in debugfs, then read "CALLS-THAT-SUCCEEDED FIRST-ERROR":
 *
 *   PCI attach|detach ib|eth|unicast PORT FIRST-GROUP GROUPS FIRST-QPN QPS
 *   PCI promisc_add|promisc_remove eth|unicast PORT QPN
 *   PCI link entry INDEX NEXT		rewrites a link behind the driver's back
 *   PCI reserve qps COUNT 0		gives the first QPN in place of the count
 *   PCI release qps COUNT FIRST-QPN
 *   PCI garbage commands SEED COUNT FIRST-QPN QPS	what a hostile VF might send
 */
#include <linux/debugfs.h>
#include <linux/mlx4/cmd.h>
#include <linux/mlx4/device.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/prandom.h>

#define LINK_SHIFT 6

struct command {
	char device[16];
	char verb[16];
	char kind[16];
	u32 arg[5];
};

static DEFINE_MUTEX(command_lock);
static struct dentry *command_file;
static unsigned int succeeded;
static int first_error;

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
	u8 port = command->arg[0];
	u8 gid[16] = {};
	u64 rule = 0;

	memcpy(&gid[12], &number, sizeof(number));
	if (!strcmp(command->kind, "ib")) {
		prot = MLX4_PROT_IB_IPV6;
		gid[0] = 0xff;
		gid[1] = 0x0e;
	} else {
		gid[5] = port;
	}

	if (!strcmp(command->kind, "unicast"))
		return attach ? mlx4_unicast_attach(dev, &qp, gid, 0, prot) :
				mlx4_unicast_detach(dev, &qp, gid, prot);
	gid[10] = prot == MLX4_PROT_ETH;
	return attach ? mlx4_multicast_attach(dev, &qp, gid, port, 0, prot, &rule) :
			mlx4_multicast_detach(dev, &qp, gid, prot, rule);
}

static void change_members(struct mlx4_dev *dev, const struct command *command)
{
	u32 group, qp;

	for (group = 0; group < command->arg[2]; group++) {
		for (qp = 0; qp < command->arg[4] && !fatal_signal_pending(current); qp++)
			record(change_member(dev, command, command->arg[1] + group,
					     command->arg[3] + qp));
	}
}

static int change_promisc(struct mlx4_dev *dev, const struct command *command, bool add)
{
	u32 port = command->arg[0], qpn = command->arg[1];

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
	u32 qpn = command->arg[2] - 1 + prandom_u32_state(state) % (command->arg[3] + 1);
	u64 port = bits >> 2 & 3;
	u8 *gid = box->buf;

	if (!(bits >> 4 & 7))
		return mlx4_cmd(dev, port << 62 | qpn, bits >> 7 & 3, on, MLX4_CMD_PROMISC,
				MLX4_CMD_TIME_CLASS_A, MLX4_CMD_WRAPPED);
	gid[5] = port;
	gid[7] = bits >> 7 & 2;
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
	prandom_seed_state(&state, command->arg[0]);
	for (count = 0; count < command->arg[1]; count++) {
		if (READ_ONCE(persist->state) & MLX4_DEVICE_STATE_INTERNAL_ERROR)
			break;
		record(send_garbage(dev, command, box, &state));
	}
	mlx4_free_cmd_mailbox(dev, box);
out:
	mutex_unlock(&persist->interface_state_mutex);
	return PTR_ERR_OR_ZERO(box);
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
		record(rewrite_link(dev, command->arg[0], command->arg[1]));
	else if (!strcmp(command->verb, "reserve"))
		reserve_qps(dev, command->arg[0]);
	else if (!strcmp(command->verb, "release"))
		mlx4_qp_release_range(dev, command->arg[1], command->arg[0]);
	else if (!strcmp(command->verb, "garbage"))
		return garbage(dev, command);
	else
		return -EINVAL;
	return 0;
}

static ssize_t write_command(struct file *file, const char __user *text, size_t length,
			     loff_t *offset)
{
	struct mlx4_dev_persistent *persist;
	struct command command = {};
	struct device *device;
	char line[128] = {};
	int err = -ENODEV;

	if (length >= sizeof(line) || copy_from_user(line, text, length) ||
	    sscanf(line, "%15s %15s %15s %u %u %u %u %u", command.device, command.verb,
		   command.kind, &command.arg[0], &command.arg[1], &command.arg[2],
		   &command.arg[3], &command.arg[4]) < 5)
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
