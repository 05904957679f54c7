# SPDX-License-Identifier: GPL-2.0-only
# Read in the directory that kernel/scripts/build-module lays out: upstream/ is
# the distribution's driver, and kernel/ and include/ are ours.

include $(src)/upstream/Makefile
stock-objects := $(addprefix upstream/,$(mlx4_core-y))
our-objects := $(addprefix kernel/,attach.o cache.o card.o chain.o devlink.o firmware.o \
	netlink.o params.o promisc.o recovery.o report.o seam.o sizing.o sysfs.o table.o)

obj-y :=
obj-m := mlx4_core.o
mlx4_core-y := $(stock-objects) $(our-objects)

ccflags-y += -I$(src)/upstream
seam := -include $(src)/kernel/seam.h
CFLAGS_upstream/main.o := $(seam) -DMCG_SEAM_MAIN -DMCG_VERSION='"$(MCG_VERSION)"'
CFLAGS_upstream/fw.o := $(seam) -DMCG_SEAM_FW
CFLAGS_upstream/mcg.o := $(seam) -DMCG_SEAM_MCG
$(foreach object,$(our-objects),$(eval CFLAGS_$(object) := -I$(src)/kernel -I$(src)/include $(MCG_CFLAGS)))
