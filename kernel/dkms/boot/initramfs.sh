# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What an initramfs needs to fall back, for the hooks of initramfs-tools and dracut.

# shellcheck source=kernel/dkms/boot/config.sh
. /usr/lib/mlx4-mcg/config.sh

# mlx4_mcg_add_loader IMAGE-DIR KERNEL: the stock module goes where depmod does not see it.
mlx4_mcg_add_loader() {
	local dir="$1/usr/lib/mlx4-mcg" stock
	mkdir -p "$dir" && cp -RL /usr/lib/mlx4-mcg/load /usr/lib/mlx4-mcg/config.sh /usr/lib/mlx4-mcg/masked "$dir/" || return
	case $(/sbin/modinfo -k "$2" -F version mlx4_core 2>/dev/null) in *.mcg.*) ;; *) return 0 ;; esac
	for stock in "/lib/modules/$2/kernel/drivers/net/ethernet/mellanox/mlx4"/mlx4_core.ko*; do
		case $stock in
		*.ko) cat "$stock" ;;
		*.xz) xz -dc "$stock" ;;
		*.zst) zstd -qdc "$stock" ;;
		*.gz) gzip -dc "$stock" ;;
		*) continue ;;
		esac >"$dir/mlx4_core.ko"
		return
	done
}

mlx4_mcg_has_driver() {
	[ -n "$(find "$1" -path '*/lib/modules/*' -name 'mlx4_core.ko*')" ]
}

# mlx4_mcg_soft_dependencies KERNEL: those of the host's softdep line, which ours hides from libkmod.
mlx4_mcg_soft_dependencies() {
	# shellcheck disable=SC2086 # a list of words
	/sbin/modprobe $host_config -S "$1" --show-depends mlx4_core | sed -n 's,^insmod [^ ]*/\([^ .]*\)\.ko.*,\1,p'
}
