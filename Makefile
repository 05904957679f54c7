# SPDX-License-Identifier: GPL-2.0-only

VERSION := 0.1.0
BUILD := build

MAKEFLAGS += --no-builtin-rules --no-print-directory
Q := $(if $(V),,@)
say = @printf '  %-7s %s\n' '$1' '$2'

.PHONY: all FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/mcgtool $(BUILD)/cx3emu

include user/build.mk
