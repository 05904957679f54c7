# SPDX-License-Identifier: GPL-2.0-only
# The checker: the module's table, compiled unchanged for this host, over a model of the firmware.

model := $(BUILD)/model
model_c := $(addprefix kernel/,admission.c group.c join.c member.c placement.c qps.c receiver.c table.c) \
	$(wildcard kernel/b0/*.c kernel/dmfs/*.c selftests/model/*.c selftests/model/shim/*.c)
model_cxx := $(call sources_in,selftests/model)
unit_tests += $(model)/search $(model)/wander

# Each of the kernel's headers that the table includes stands for the shim.
stock_source = $(CACHE)/linux-6.12/source
$(model)/include/mlx4_layouts.h: $(CACHE)/linux-6.12/release $(kernel_sources)
	@mkdir -p $(@D)/linux/mlx4 $(@D)/net
	$(Q)for header in $$(sed -nE 's,^#include <((linux|net)/.*)>,\1,p' $(kernel_sources) | grep -v '^linux/errno' | sort -u); do \
		[ -e $(@D)/$$header ] || echo '#include "mlx4.h"' >$(@D)/$$header; done
	$(Q)sed -nE '/^(enum mlx4_(protocol|steer_type|net_trans_rule_id)|struct (mlx4_mgm|_rule_hw|mlx4_net_trans_rule_hw_\w+)) \{/,/^\}/p' \
		$(stock_source)/include/linux/mlx4/device.h $(stock_source)/drivers/net/ethernet/mellanox/mlx4/mlx4.h >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

model_cflags = -std=gnu11 -fno-strict-aliasing -Wall -Wno-address-of-packed-member $(WERROR) \
	-Ikernel -Iinclude -Iselftests/model/shim -I$(model)/include
cc_release = $(CC) -O2
# The kernel's lists form a pointer to the item that their head would be in.
cc_check = $(CC) -O1 -g1 $(sanitizers) -fno-sanitize=object-size,alignment
cc_fuzz = clang -O1 -gline-tables-only -fsanitize=address,fuzzer-no-link

define model_rules
$(BUILD)/obj/$1/%.c.o: %.c $(model)/include/mlx4_layouts.h
	@mkdir -p $$(@D)
	$$(Q)$$(CCACHE) $$(cc_$1) $$(model_cflags) -MMD -MP -c $$< -o $$@
model_$1 := $(model_c:%=$(BUILD)/obj/$1/%.o) $(call objects,$1,$(call units,$(model_cxx)))
endef
$(foreach variant,release check fuzz,$(eval $(call model_rules,$(variant))))

$(model)/search: $(BUILD)/obj/release/selftests/model/main.o $(model_release)
	$(call link,release,-lfmt)
$(model)/wander: $(BUILD)/obj/check/selftests/model/main.o $(model_check)
	$(call link,check,-lfmt)
$(BUILD)/fuzz/module/%: $(BUILD)/obj/fuzz/selftests/fuzz/module/%.o $(model_fuzz)
	$(call link,fuzz,-lfmt -fsanitize=fuzzer)

lint-tidy: $(if $(findstring $(or $(TIDY_ONLY),/),selftests/model/), \
	$(patsubst %.cpp,$(BUILD)/obj/tidy/%.ok,selftests/model/main.cpp $(call unified,$(model_cxx))))

.PHONY: test-model model-search model-wander
test-model: ## every state of the module's table on tiny cards, and random runs on larger ones
	$(call need,$(guest_packages))
	$(Q)$(MAKE) model-search model-wander

model-search: $(model)/search
	$(Q)$< search 0
model-wander: $(model)/wander
	$(Q)$< wander 1 300 2000
	$(Q)$< rules 1 300000
