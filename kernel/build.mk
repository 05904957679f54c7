# SPDX-License-Identifier: GPL-2.0-only
# The module, for a user's own kernel and for the guests'.

KDIR ?= /lib/modules/$(shell uname -r)/build
KSRC ?=
STOCK ?=

.PHONY: module guest-modules netlink-header lint-kernel

# Debian's kernel.release is not what uname prints.
release_of = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' '$1/include/generated/utsrelease.h' 2>/dev/null)

module: ## the module for your own kernel: [KDIR=headers] [KSRC=source] [STOCK=its mlx4_core.ko]
	+$(Q)STOCK='$(STOCK)' kernel/scripts/build-module '$(KDIR)' '$(KSRC)' $(BUILD)/$(call release_of,$(KDIR)) \
		MCG_VERSION=$(VERSION)
	$(call say,MODULE,$(BUILD)/$(call release_of,$(KDIR))/mlx4_core.ko)

$(CACHE)/linux-%/release:
	$(Q)selftests/vm/setup/fetch-kernel $(CACHE) $*

# In a recipe whose stem names a guest kernel.
guest_tree = $(abspath $(CACHE)/linux-$*)
guest_out = $(BUILD)/$(shell cat $(CACHE)/linux-$*/release)
guest_kbuild = $(shell [ ! -e $(guest_tree)/gcc ] || echo "CC='$(strip $(CCACHE) $(guest_tree)/gcc)'")
build_guest_module = kernel/scripts/build-module $(guest_tree)/headers/ $(guest_tree)/source \
	$(guest_out) MCG_VERSION=$(VERSION) MCG_CFLAGS=$(WERROR) $(guest_kbuild)

# Each uses only those before it.
kernel_parts := kernel kernel/b0 kernel/dmfs kernel/abi kernel/seam
kernel_sources := $(wildcard $(kernel_parts:%=%/*.[ch]))

# The module's directory is named after a release that only the download reveals.
$(BUILD)/stamp/module-%: $(CACHE)/linux-%/release Kbuild kernel/reviewed kernel/seam/order \
		$(kernel_sources) $(wildcard kernel/probes/* kernel/scripts/* include/*.h)
	$(call say,MODULE,$(guest_out)/mlx4_core.ko)
	+$(Q)$(build_guest_module)
	@mkdir -p $(@D) && touch $@

guest-modules: $(KERNELS:%=$(BUILD)/stamp/module-%)

print_netlink_header = kernel/abi/generate-header Documentation/netlink/specs/mlx4_mcg.yaml
netlink-header: ## include/mlx4_mcg_netlink.h, after a change of its specification
	$(call need,python3-yaml)
	$(Q)header=$$($(print_netlink_header)) && printf '%s\n' "$$header" >include/mlx4_mcg_netlink.h

kernel_files = $(kernel_sources) $(wildcard kernel/probes/*.c include/*.h selftests/mlx4_mcg/module/*.c \
	selftests/model/driver.c)

# Debian 12's sparse cannot parse the headers of 6.12.
$(BUILD)/stamp/sparse-%: $(BUILD)/stamp/module-%
	$(call say,SPARSE,kernel)
	+$(Q)$(MAKE) -s -C $(guest_tree)/headers/ M=$(abspath $(guest_out))/module $(guest_kbuild) \
		MCG_VERSION=$(VERSION) MCG_CFLAGS=$(WERROR) C=2 CF=-Wsparse-error \
		$(patsubst %.c,%.o,$(filter %.c,$(kernel_sources)))
	@touch $@

# Ignored, each in its own files: the TRACE_EVENT layout, upstream's names and its BUG(), and macros that are no expressions.
checkpatch = $(CACHE)/linux-6.12/source/scripts/checkpatch.pl --no-tree --quiet --terse --no-summary \
	--show-types --strict --file
lint-kernel: $(BUILD)/stamp/sparse-6.1 $(CACHE)/linux-6.12/release
	$(call say,CHECK,the layers of kernel/)
	$(Q)selftests/check-kernel-layers $(kernel_parts)
	$(call say,CHECK,the netlink header is its specification)
	$(Q)$(print_netlink_header) | diff -u include/mlx4_mcg_netlink.h -
	$(call say,CHECK,checkpatch)
	$(Q)$(checkpatch) $(filter-out kernel/abi/trace.h kernel/compat.h kernel/seam/seam.h,$(kernel_files))
	$(Q)$(checkpatch) --ignore OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT,COMPLEX_MACRO kernel/abi/trace.h
	$(Q)$(checkpatch) --ignore CAMELCASE,MACRO_ARG_PRECEDENCE,COMPLEX_MACRO,AVOID_BUG kernel/compat.h kernel/seam/seam.h
