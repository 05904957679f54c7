/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Geometry of the multicast group (MCG) table, shared by the module and user
 * space. Every size is passed as its base-2 logarithm.
 */
#ifndef MLX4_MCG_SIZE_H
#define MLX4_MCG_SIZE_H

#ifdef __cplusplus
#define MLX4_MCG_CONSTEXPR constexpr
#else
#define MLX4_MCG_CONSTEXPR
#endif

/* What log_mcg_size accepts. */
#define MLX4_MCG_LOG_SIZE_MIN		8
#define MLX4_MCG_LOG_SIZE_MAX		11

/* What the stock log_num_mgm_entry_size accepts as a size, and its default. */
#define MLX4_MCG_STOCK_LOG_SIZE_MIN	7
#define MLX4_MCG_STOCK_LOG_SIZE_MAX	12
#define MLX4_MCG_STOCK_LOG_SIZE		10

/* What log_num_mcg accepts. The hash has 16 bits and addresses half the table. */
#define MLX4_MCG_LOG_NUM_MIN		8
#define MLX4_MCG_LOG_NUM_MAX		17
#define MLX4_MCG_STOCK_LOG_NUM		13

/* An entry is a 32-byte header and four bytes for each QP. */
static inline MLX4_MCG_CONSTEXPR unsigned int
mlx4_mcg_qps_per_group(unsigned int log_size)
{
	return 4 * ((1U << log_size) / 16 - 2);
}

static inline MLX4_MCG_CONSTEXPR unsigned long long
mlx4_mcg_icm_bytes(unsigned int log_size, unsigned int log_num)
{
	return 1ULL << (log_size + log_num);
}

/* Groups that fit whatever the hash does: one head and every overflow entry. */
static inline MLX4_MCG_CONSTEXPR unsigned int
mlx4_mcg_guaranteed_groups(unsigned int entries)
{
	return entries / 2 + 1;
}

/* The largest size, up to @log_size, whose group fits @max_qps; at least 7. */
static inline MLX4_MCG_CONSTEXPR unsigned int
mlx4_mcg_fit_log_size(unsigned int log_size, unsigned int max_qps)
{
	while (log_size > MLX4_MCG_STOCK_LOG_SIZE_MIN &&
	       mlx4_mcg_qps_per_group(log_size) > max_qps)
		log_size--;
	return log_size;
}

#endif /* MLX4_MCG_SIZE_H */
