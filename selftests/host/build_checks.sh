#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The build refuses a module that could not stand in for the stock one.

# shellcheck source=selftests/lib/ktap.sh
. "$(dirname "$0")/../lib/ktap.sh"
cd "$(dirname "$0")/../.." || exit

kernel=build/cache/linux-${KERNEL:-6.1}
release=$(<"$kernel/release")
module=build/$release/module
headers=$kernel/headers
driver=drivers/net/ethernet/mellanox/mlx4

copy_module() {
	mkdir "$scratch/module"
	cp -r "$module"/{upstream,kernel,Module.symvers,seam.list} "$scratch/module/"
	[ ! -d "$module/types" ] || cp -r "$module/types" "$scratch/module/"
	kernel/scripts/check-module "$headers" "$scratch/module"
}

expect_refusal() {
	run kernel/scripts/check-module "$headers" "$scratch/module"
	expect_status 1
	expect_contains "$err" "$1"
}

a_changed_crc() {
	copy_module
	sed -i 's/^0x[0-9a-f]*\(\tmlx4_multicast_attach\t\)/0x12345678\1/' "$scratch/module/Module.symvers"
	expect_refusal "the CRC of mlx4_multicast_attach is 0x12345678"
}

a_missing_export() {
	copy_module
	sed -i '/\tmlx4_qp_alloc\t/d' "$scratch/module/Module.symvers"
	expect_refusal "the CRC of mlx4_qp_alloc is none"
}

a_hook_that_matched_nothing() {
	copy_module
	objcopy --redefine-sym mcg_hook_make_profile=mlx4_make_layout "$scratch/module/upstream/main.o"
	expect_refusal "the hook mcg_hook_make_profile matched nothing"
}

a_hook_that_one_of_its_files_lacks() {
	copy_module
	objcopy --redefine-sym mcg_hook_delete_resources=mlx4_forget_slave "$scratch/module/upstream/eq.o"
	expect_refusal "the hook mcg_hook_delete_resources matched nothing in eq.c"
}

a_call_that_goes_round_a_hook() {
	copy_module
	objcopy --redefine-sym mlx4_cmd_event=mlx4_cmd_cleanup "$scratch/module/upstream/eq.o"
	expect_refusal "eq.c calls mlx4_cmd_cleanup without the hook mcg_hook_cmd_cleanup"
}

hooks_out_of_order() {
	copy_module
	sed -i 's/mlx4_INIT_HCA(/SWAP(/; s/mlx4_make_profile(/mlx4_INIT_HCA(/; s/SWAP(/mlx4_make_profile(/' \
		"$scratch/module/upstream/main.c"
	expect_refusal "the hooks are out of order: mlx4_load_one should reach"
}

a_replacement_that_matched_nothing() {
	copy_module
	objcopy --redefine-sym mlx4_qp_attach_common=mlx4_qp_join "$scratch/module/upstream/mcg.o"
	expect_refusal "the replacement for mlx4_qp_attach_common matched nothing"
}

a_changed_licence() {
	copy_module
	sed -i '/\tmlx4_qp_alloc\t/s/EXPORT_SYMBOL_GPL/EXPORT_SYMBOL/' "$scratch/module/Module.symvers"
	expect_refusal "mlx4_qp_alloc is exported as EXPORT_SYMBOL, but stock has EXPORT_SYMBOL_GPL"
}

a_changed_type_where_there_are_no_crcs() {
	copy_module
	local zero='s/^0x[0-9a-f]*/0x00000000/' types=$scratch/module/types
	sed "$zero" "$headers/Module.symvers" >"$scratch/Module.symvers"
	sed -i "$zero" "$scratch/module/Module.symvers"
	headers=$scratch
	rm -rf "$types"
	expect_refusal "found no types to compare"
	mkdir "$types"
	printf 'struct mlx4_caps {\n int ports;\n};\n' | tee "$types/main.stock" >"$types/main.ours"
	run kernel/scripts/check-module "$headers" "$scratch/module"
	expect_status 0
	expect_contains "$err" "this kernel has no CRCs"
	sed -i 's/int/long/' "$types/main.ours"
	expect_refusal "the seam changes struct mlx4_caps in main.c"
}

upstream_is_unedited() {
	diff -r -x '*.o' -x '.*' -x Kconfig -x Makefile "$kernel/source/$driver" "$module/upstream"
	# Of upstream's Makefile the build takes the list of objects and nothing that make would run.
	expect_eq "the Makefile" "$(<"$module/upstream/Makefile")" "mlx4_core-y := $(
		make -s -f "$kernel/source/$driver/Makefile" --eval "objects: ; @echo \$(mlx4_core-y)" objects
	)"
}

run_cases a_changed_crc a_missing_export a_changed_licence a_changed_type_where_there_are_no_crcs \
	a_hook_that_matched_nothing a_hook_that_one_of_its_files_lacks a_call_that_goes_round_a_hook \
	hooks_out_of_order a_replacement_that_matched_nothing upstream_is_unedited
