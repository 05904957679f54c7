# SPDX-License-Identifier: GPL-2.0-only
# Read in the directory that kernel/scripts/build-module lays out: upstream/ is
# the distribution's driver, and kernel/ and include/ are ours.

include $(src)/upstream/Makefile
stock-objects := $(addprefix upstream/,$(mlx4_core-y))
our-objects := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(foreach dir,/ /b0/ /dmfs/ /abi/ /seam/,$(src)/kernel$(dir)*.c))))

obj-y :=
obj-m := mlx4_core.o
mlx4_core-y := $(stock-objects) $(our-objects)

ccflags-y += -I$(src)/upstream -I$(obj)
seam := -include $(src)/kernel/seam/seam.h
CFLAGS_upstream/main.o := $(seam) -DMCG_SEAM_MAIN -DMCG_VERSION='"$(MCG_VERSION)"'
CFLAGS_upstream/fw.o := $(seam) -DMCG_SEAM_FW
CFLAGS_upstream/catas.o := $(seam) -DMCG_SEAM_CATAS
CFLAGS_upstream/qp.o := $(seam) -DMCG_SEAM_QP
CFLAGS_upstream/port.o := $(seam) -DMCG_SEAM_PORT
CFLAGS_upstream/mcg.o := $(seam) -DMCG_SEAM_MCG
CFLAGS_upstream/cmd.o := $(seam) -DMCG_SEAM_CMD -DMCG_SEAM_RESET
CFLAGS_upstream/eq.o := $(seam) -DMCG_SEAM_RESET
# objtool finds the owner of NAME.cold by its name, which after the link is that of our replacement.
$(foreach name,catas cmd mcg port qp, \
	$(eval CFLAGS_upstream/$(name).o += $(call cc-option,-fno-reorder-blocks-and-partition)))
$(foreach name,cmd cq eq fw mcg mr port qp resource_tracker srq, \
	$(eval CFLAGS_upstream/$(name).o := $(or $(CFLAGS_upstream/$(name).o),$(seam)) -DMCG_SEAM_LOG))
$(foreach object,$(our-objects),$(eval CFLAGS_$(object) := -I$(src)/kernel -I$(src)/include $(MCG_CFLAGS)))

# MCG_HAVE_NAME is defined if kernel/probes/name.c compiles. The reason why not is in name.log.
probes := $(patsubst $(src)/kernel/%.c,$(obj)/%.h,$(sort $(wildcard $(src)/kernel/probes/*.c)))
$(obj)/probes/%.h: $(src)/kernel/probes/%.c $(objtree)/Module.symvers
	$(Q)mkdir -p $(@D)
	$(Q)if $(CC) $(c_flags) -fsyntax-only $< 2>$(@:.h=.log); then \
		echo $* | sed 's/.*/#define MCG_HAVE_\U&/'; fi >$@

# Whether the driver holds the devlink lock is in its own source, not in a header.
$(obj)/mcg_features.h: $(probes) $(src)/upstream/main.c
	$(Q){ cat $(probes); ! grep -qw devl_assert_locked $(src)/upstream/main.c || \
		echo '#define MCG_HAVE_DEVLINK_LOCK'; } >$@

# For scripts/check-module, a line "OBJECT NAME HOOK" or "OBJECT NAME weak" for each that this kernel needs.
seamed := $(foreach object,$(stock-objects),$(if $(CFLAGS_$(object)),$(object:upstream/%.o=%)))
seam_of = sed '/^$(pound)include/d' $< | \
	$(CC) -E -P -dD -w -include $(obj)/mcg_features.h $(filter -DMCG_SEAM_%,$(CFLAGS_upstream/$1.o)) - | \
	sed -nE 's/^$(pound)define (\w+).*(mcg_hook_\w+).*/$1 \1 \2/p; s/^$(pound)pragma weak (\w+).*/$1 \1 weak/p';
$(obj)/seam.list: $(src)/kernel/seam/seam.h $(obj)/mcg_features.h $(src)/Kbuild
	$(Q){ $(foreach name,$(seamed),$(call seam_of,$(name))) } >$@

# With no CRCs to compare, check-module reads each file preprocessed with the seam and without.
ifndef CONFIG_MODVERSIONS
preprocessed := $(foreach side,stock ours,$(seamed:%=$(obj)/types/%.$(side)))
$(obj)/types/%.stock $(obj)/types/%.ours: $(src)/upstream/%.c $(obj)/seam.list
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(c_flags) -E -P $< -o $(basename $@).stock
	$(Q)$(CC) $(c_flags) $(CFLAGS_upstream/$*.o) -E -P $< -o $(basename $@).ours
endif

$(addprefix $(obj)/,$(mlx4_core-y)): | $(obj)/mcg_features.h $(obj)/seam.list $(preprocessed)
