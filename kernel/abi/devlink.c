// SPDX-License-Identifier: GPL-2.0-only
/* Each card's devlink parameters and resources. */
#include "abi/devlink.h"
#include "compat.h"
#include "join.h"
#include "mlx4_mcg_size.h"
#include "table.h"

enum {
	/* Clear of the ids that main.c takes from GENERIC_ID_MAX on. */
	PARAM_LOG_SIZE = DEVLINK_PARAM_GENERIC_ID_MAX + 0x100,
	PARAM_LOG_NUM,
	PARAM_VF_GROUPS,
	PARAM_VF_QPS,
};

enum {
	RESOURCE_HEADS = 1,
	RESOURCE_OVERFLOW,
};

static struct devlink *devlink_of(struct mcg_card *card)
{
	struct devlink *devlink = priv_to_devlink(mlx4_priv(card->dev));

	devl_assert_locked(devlink);
	return devlink;
}

/* A VF has no table of its own to size. */
static bool has_params(struct mcg_card *card)
{
	return !card->is_vf;
}

static int validate(struct devlink *devlink, u32 id, MCG_PARAM_ARGUMENT(given),
		    struct netlink_ext_ack *extack)
{
	struct mlx4_priv *priv = devlink_priv(devlink);
	u32 value = mcg_param_u32(given);

	if (priv->dev.caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED) {
		NL_SET_ERR_MSG_MOD(extack, "In DMFS the firmware sizes the table");
		return -EOPNOTSUPP;
	}
	if (id == PARAM_LOG_SIZE &&
	    (value < MLX4_MCG_LOG_SIZE_MIN || value > MLX4_MCG_LOG_SIZE_MAX)) {
		NL_SET_ERR_MSG_MOD(extack, "log_mcg_size must be 8 to 11");
		return -ERANGE;
	}
	if (id == PARAM_LOG_NUM &&
	    (value < MLX4_MCG_LOG_NUM_MIN || value > MLX4_MCG_LOG_NUM_MAX)) {
		NL_SET_ERR_MSG_MOD(extack, "log_num_mcg must be 8 to 17");
		return -ERANGE;
	}
	return 0;
}

struct mcg_card *mcg_devlink_card(struct devlink *devlink)
{
	struct mlx4_priv *priv = devlink_priv(devlink);

	return mcg_card_of(&priv->dev);
}

static u32 *vf_limit(struct devlink *devlink, u32 id)
{
	struct mcg_card *card = mcg_devlink_card(devlink);

	return id == PARAM_VF_GROUPS ? &card->vf_groups : &card->vf_qps;
}

static int get_vf_limit(struct devlink *devlink, u32 id, MCG_PARAM_GET_ARGUMENTS(ctx))
{
	ctx->val.vu32 = READ_ONCE(*vf_limit(devlink, id));
	return 0;
}

static int set_vf_limit(struct devlink *devlink, u32 id, MCG_PARAM_SET_ARGUMENTS(ctx))
{
	WRITE_ONCE(*vf_limit(devlink, id), ctx->val.vu32);
	mcg_vf_caps_changed(mcg_devlink_card(devlink));
	return 0;
}

static int validate_vf_limit(struct devlink *devlink, u32 id, MCG_PARAM_ARGUMENT(given),
			     struct netlink_ext_ack *extack)
{
	struct mlx4_priv *priv = devlink_priv(devlink);

	if (mcg_param_u32(given) &&
	    priv->dev.caps.steering_mode == MLX4_STEERING_MODE_DEVICE_MANAGED) {
		NL_SET_ERR_MSG_MOD(extack, "In DMFS a VF has no limits");
		return -EOPNOTSUPP;
	}
	return 0;
}

static const struct devlink_param params[] = {
	DEVLINK_PARAM_DRIVER(PARAM_LOG_SIZE, "log_mcg_size", DEVLINK_PARAM_TYPE_U32,
			     BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, validate),
	DEVLINK_PARAM_DRIVER(PARAM_LOG_NUM, "log_num_mcg", DEVLINK_PARAM_TYPE_U32,
			     BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, validate),
	DEVLINK_PARAM_DRIVER(PARAM_VF_GROUPS, "mcg_vf_groups", DEVLINK_PARAM_TYPE_U32,
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), get_vf_limit, set_vf_limit,
			     validate_vf_limit),
	DEVLINK_PARAM_DRIVER(PARAM_VF_QPS, "mcg_vf_qps", DEVLINK_PARAM_TYPE_U32,
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), get_vf_limit, set_vf_limit,
			     validate_vf_limit),
};

static void set_values(struct mcg_card *card, struct mcg_shape shape)
{
	union devlink_param_value size = { .vu32 = shape.log_size };
	union devlink_param_value num = { .vu32 = shape.log_num };

	devl_param_driverinit_value_set(devlink_of(card), PARAM_LOG_SIZE, &size);
	devl_param_driverinit_value_set(devlink_of(card), PARAM_LOG_NUM, &num);
	card->devlink_initial = shape;
}

int mcg_devlink_add_params(struct mcg_card *card)
{
	int err;

	if (!has_params(card))
		return 0;
	err = devl_params_register(devlink_of(card), params, ARRAY_SIZE(params));
	if (!err)
		set_values(card, (struct mcg_shape){});
	return err;
}

void mcg_devlink_remove_params(struct mcg_card *card)
{
	if (has_params(card))
		devl_params_unregister(devlink_of(card), params, ARRAY_SIZE(params));
}

/* An unset parameter shows the stock value, which the first profile reveals. */
void mcg_devlink_set_initial(struct mcg_card *card)
{
	if (card->devlink_initial.log_size)
		return;
	set_values(card, (struct mcg_shape){
		.log_size = card->asked.log_size ?: card->sizing.stock.log_size,
		.log_num = card->asked.log_num ?: card->sizing.stock.log_num,
	});
}

static void latch(struct mcg_card *card, u32 id, int initial, int *asked)
{
	union devlink_param_value value;

	if (devl_param_driverinit_value_get(devlink_of(card), id, &value))
		return;
	/* The stock value that we showed is not a request. */
	if (*asked || value.vu32 != initial)
		*asked = value.vu32;
}

/*
 * Called on reload only. 6.1 shows the driver a pending value at once, so
 * reading it with the profile would let an error recovery apply it.
 */
void mcg_devlink_latch(struct mcg_card *card)
{
	struct mcg_shape asked = card->asked;

	if (!has_params(card))
		return;
	latch(card, PARAM_LOG_SIZE, card->devlink_initial.log_size, &asked.log_size);
	latch(card, PARAM_LOG_NUM, card->devlink_initial.log_num, &asked.log_num);

	mutex_lock(&card->lock);
	card->asked = asked;
	mutex_unlock(&card->lock);
}

static u64 occupancy(void *used)
{
	return READ_ONCE(*(u32 *)used);
}

static int add_resource(struct devlink *devlink, const char *name, u64 id, u32 size, u32 *used)
{
	struct devlink_resource_size_params fixed;
	int err;

	devlink_resource_size_params_init(&fixed, size, size, 1, DEVLINK_RESOURCE_UNIT_ENTRY);
	err = devl_resource_register(devlink, name, size, id, DEVLINK_RESOURCE_ID_PARENT_TOP,
				     &fixed);
	if (!err)
		devl_resource_occ_get_register(devlink, id, occupancy, used);
	return err;
}

int mcg_devlink_add_resources(struct mcg_card *card, struct mcg_table *table)
{
	struct devlink *devlink = devlink_of(card);
	int err;

	if (!table->heads)
		return 0;
	err = add_resource(devlink, "mcg_heads", RESOURCE_HEADS, table->heads, &table->heads_used);
	if (!err)
		err = add_resource(devlink, "mcg_overflow", RESOURCE_OVERFLOW, table->limit,
				   &table->used);
	if (err)
		devl_resources_unregister(devlink);
	return err;
}

/* The stock driver has no resources, so all of them are ours. */
void mcg_devlink_remove_resources(struct mcg_card *card)
{
	devl_resources_unregister(devlink_of(card));
}
