# SPDX-License-Identifier: GPL-2.0-only

VERSION := 0.3.0
BUILD := build
CACHE := $(BUILD)/cache
kernels_tested_by = $(shell awk '/^[[:alnum:]]/ && $$4 ~ /^($1)$$/ { print $$1 }' selftests/vm/kernels)
all_kernels = $(call kernels_tested_by,.*)
KERNELS ?= $(call kernels_tested_by,test)

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
# In "make lint test", two makes would write the same files. Each still runs in parallel.
ifneq ($(word 2,$(filter-out $(BUILD)/%,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif
endif
Q := $(if $(V),,@)
say = @printf '  %-7s %s\n' '$1' '$2'

.PHONY: all programs help clean distclean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

# A target installs what it needs, and only then starts a make that uses it.
need = $(Q)selftests/vm/setup/install-packages $1
program_packages := g++ make libibverbs-dev librdmacm-dev libibumad-dev libnl-3-dev \
	libnl-genl-3-dev libkmod-dev libarchive-dev libre2-dev libicu-dev libcli11-dev libfmt-dev \
	nlohmann-json3-dev
guest_packages := $(program_packages) gcc-12 binutils libelf1 libssl3 kmod xz-utils zstd python3 \
	qemu-system-x86 ibverbs-providers perl rsync patchelf debian-archive-keyring
test_packages := $(guest_packages) python3-yaml libgtest-dev libgmock-dev patch cpio
lint_packages := $(test_packages) clang-format clang-tidy libclang-rt-dev sparse shellcheck mypy \
	python3-sphinx

all: ## mcgtool, cx3emu and the module for each guest kernel
	$(call need,$(guest_packages))
	$(Q)$(MAKE) guest-modules guest-files programs

programs: $(BUILD)/mcgtool $(BUILD)/cx3emu

help: ## this list
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(filter %Makefile %.mk,$(MAKEFILE_LIST)) | \
		sed 's/^/make /' | expand -t 20

clean: ## remove what was built, but keep the downloads
	$(Q)[ ! -d $(BUILD) ] || find $(BUILD) -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +

distclean: ## remove the downloads too
	$(Q)rm -rf $(BUILD)

include kernel/build.mk
include user/build.mk
include selftests/model/build.mk
include selftests/build.mk
include debian/build.mk
include rpm/build.mk
