# SPDX-License-Identifier: GPL-2.0-only
# The demo, the tests, the benchmarks and the linters.

.PHONY: guest-files test-files kselftests demo test test-kernels test-compare test-probe test-interop test-debug test-install soak \
	bench fuzz lint lint-scripts docs

guest-files:
	$(Q)selftests/vm/setup/fetch-guest-packages $(CACHE)
	$(Q)selftests/vm/setup/fetch-qemu $(CACHE)

$(CACHE)/promtool:
	$(Q)selftests/vm/setup/fetch-promtool $(CACHE)

demo: ## all set-up, then fill a group at each size in a guest
	$(call need,$(guest_packages))
	$(Q)$(MAKE) KERNELS=6.1 guest-modules guest-files programs
	$(Q)selftests/vm/run --kernel 6.1 -- selftests/demo

test_module_sources := $(wildcard selftests/mlx4_mcg/module/*)
$(BUILD)/stamp/test-module-%: $(CACHE)/linux-%/release $(test_module_sources)
	$(call say,MODULE,$(guest_out)/test-module)
	@mkdir -p $(@D) $(guest_out)/test-module
	@ln -sf $(abspath $(test_module_sources)) $(guest_out)/test-module/
	+$(Q)$(MAKE) -s -C $(guest_tree)/headers/ M=$(abspath $(guest_out))/test-module \
		CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION= PAHOLE_VERSION= $(guest_kbuild) modules
	@touch $@

# The collection as the kernel's own "make install" lays it out.
kselftest_source = $(abspath $(CACHE))/linux-6.12/source/tools/testing/selftests
collection = $(MAKE) -s -C selftests/mlx4_mcg KSELFTEST_DIR=$(kselftest_source) \
	OUTPUT=$(abspath $(BUILD)) COLLECTION=mlx4_mcg
kselftests: $(CACHE)/linux-6.12/release
	@mkdir -p $(BUILD)/kselftest
	$(Q)cp -r $(kselftest_source)/run_kselftest.sh $(kselftest_source)/kselftest selftests/lib \
		$(BUILD)/kselftest/
	+$(Q)$(collection) INSTALL_PATH=$(abspath $(BUILD))/kselftest/mlx4_mcg install
	+$(Q)$(collection) emit_tests > $(BUILD)/kselftest/kselftest-list.txt

$(BUILD)/compare/members: $(BUILD)/obj/release/selftests/compare/members.o
	$(call link,release,-libverbs)

test-files: guest-modules guest-files programs kselftests $(BUILD)/compare/members \
	$(KERNELS:%=$(BUILD)/stamp/test-module-%)

test: ## all set-up, then the unit tests and the kselftests: [KERNELS=6.1] [TESTS='size cache']
	$(call need,$(test_packages))
	$(Q)$(MAKE) test-files $(unit_tests) $(CACHE)/promtool
	$(Q)selftests/run-tests $(KERNELS:%=--kernel %) $(TESTS)

test-kernels: ## the module's kselftests on every kernel in selftests/vm/kernels: [TESTS='size cache']
	$(call need,$(guest_packages))
	$(Q)$(MAKE) KERNELS='$(all_kernels)' test-files
	$(Q)selftests/run-tests $(all_kernels:%=--kernel %) $(or $(TESTS),module)

test-compare: ## the same random administration on the stock driver and ours: [SEEDS=1-20,301,401] [STEPS=300] [MODULE=FILE]
	$(call need,$(guest_packages))
	$(Q)$(MAKE) guest-modules guest-files $(BUILD)/cx3emu $(BUILD)/compare/members \
		$(KERNELS:%=$(BUILD)/stamp/test-module-%)
	$(Q)selftests/compare/judge $(KERNELS:%=--kernel %) $(SEEDS:%=--seeds %) $(STEPS:%=--steps %) \
		$(if $(MODULE),--module '$(MODULE)')

test-interop: ## opensm, perftest and other outside programs, on the stock driver and ours: [KERNELS=6.1]
	$(call need,$(guest_packages))
	$(Q)$(MAKE) test-files $(CACHE)/linux-5.10/release
	$(Q)selftests/run-tests $(KERNELS:%=--kernel %) interop

$(CACHE)/linux-debug/release: selftests/vm/debug.config | $(CACHE)/linux-6.12/release
	$(call say,KERNEL,$(@D))
	+$(Q)selftests/vm/setup/build-debug-kernel $(CACHE)/linux-6.12/source.tar.xz $(@D)
$(BUILD)/stamp/module-debug $(BUILD)/stamp/test-module-debug: guest_kbuild =

debug_packages := $(guest_packages) gcc flex bison bc libelf-dev
test-debug: ## the kselftests, failed allocations and races under KASAN and lockdep: [TESTS=debug]
	$(call need,$(debug_packages))
	$(Q)$(MAKE) KERNELS=debug test-files
	$(Q)selftests/run-tests --kernel debug $(or $(TESTS),debuggable debug)

RELEASED := 6dbe016
$(BUILD)/released/build/mcgtool:
	+$(Q)selftests/compat/build-release $(RELEASED) $(BUILD)/released

.PHONY: test-compat
test-compat: ## the last release's documented options, JSON keys, exit statuses and files
	$(call need,$(guest_packages) git)
	$(Q)$(MAKE) $(BUILD)/released/build/mcgtool
	$(Q)$(MAKE) KERNELS=6.1 guest-modules guest-files programs
	$(Q)selftests/vm/run -- selftests/compat/promises.sh $(BUILD)/released

as_root = $(if $(filter 0,$(shell id -u)),,sudo)
install_root = $(CACHE)/install-root-$(shell . /etc/os-release && echo $$VERSION_CODENAME).tar
$(CACHE)/install-root-%.tar:
	$(call say,ROOT,$@)
	@mkdir -p $(@D)
	$(Q)$(as_root) selftests/install/make-root $* $@ >$(BUILD)/install-root.log 2>&1 || \
		{ tail -n 30 $(BUILD)/install-root.log >&2; exit 1; }

install_test_packages = $(guest_packages) $(deb_packages) $(rpm_packages) debootstrap ovmf lintian gpg gpg-agent openssl
test-install: ## install, upgrade and remove the packages in a throw-away root, and boot it: [KEEP_ROOT=DIR] [CASES=REGEX]
	$(call need,$(install_test_packages))
	$(Q)$(MAKE) deb-files rpm-files guest-files $(BUILD)/cx3emu $(CACHE)/promtool $(install_root)
	$(Q)lintian --fail-on error,warning $(BUILD)/*.deb
	$(Q)$(MAKE) deb-files VERSION=$(VERSION).1 DEB_BUILD=all DEB_OUT=$(BUILD)/upgrade
	$(Q)$(as_root) env KEEP_ROOT="$$KEEP_ROOT" CASES="$$CASES" \
		selftests/install/run $(install_root) $(BUILD) $(BUILD)/upgrade

test-probe: ## fail each firmware command of the probe in turn: [KERNELS=6.1]
	$(call need,$(guest_packages))
	$(Q)$(MAKE) test-files
	$(Q)selftests/run-tests $(KERNELS:%=--kernel %) probe

SOAKS ?= table sriov
soak: ## injected faults, 100 loads and hostile VFs, on each kernel: [SOAKS=table|sriov]
	$(call need,$(guest_packages))
	$(Q)$(MAKE) test-files
	$(Q)selftests/run-tests $(KERNELS:%=--kernel %) $(SOAKS:%=soak-%)

# The suites run side by side, so all that two of them need is installed and built first.
.PHONY: test-release
test-release: ## every suite that has yet to pass on this tree, and a table of them all
	$(call need,$(lint_packages) $(debug_packages) $(install_test_packages) clang git)
	$(Q)$(MAKE) KERNELS='$(all_kernels) debug' test-files $(unit_tests) $(fuzzers) $(CACHE)/promtool
	$(Q)selftests/run-release

# Benchmarks' helper programs use mcgtool's library.
bench_programs := $(patsubst selftests/%.cpp,$(BUILD)/%,$(wildcard selftests/bench/*.cpp))
$(BUILD)/bench/%: $(BUILD)/obj/release/selftests/bench/%.o \
		$(call objects,release,$(call units,$(mcgtool_sources)))
	$(call link,release,$(mcgtool_libs))

BENCH ?= $(filter-out lib%,$(basename $(notdir $(wildcard selftests/bench/*.sh))))
bench: ## ours beside its peers, on the emulated card: [BENCH=name]
	$(call need,$(guest_packages) time)
	$(Q)$(MAKE) test-files $(bench_programs)
	$(Q)set -e; for name in $(BENCH); do echo; selftests/bench/$$name.sh; done

FUZZ ?= $(fuzzers:$(BUILD)/fuzz/%=%)
FUZZ_SECONDS ?= 600
fuzz: ## each libFuzzer target for ten minutes: [FUZZ=cx3emu/NAME] [FUZZ_SECONDS=N]
	$(call need,$(test_packages) clang libclang-rt-dev)
	$(Q)$(MAKE) $(FUZZ:%=$(BUILD)/fuzz/%)
	$(Q)set -e; for name in $(FUZZ); do \
		from=selftests/fuzz/$$name; to=$(BUILD)/fuzz/$$name; mkdir -p $$to.corpus; \
		$$to -max_total_time=$(FUZZ_SECONDS) -timeout=25 -len_control=0 -artifact_prefix=$$to. \
			$$([ ! -e $$from.dict ] || echo -dict=$$from.dict) \
			$$to.corpus $$([ ! -d $$from.corpus ] || echo $$from.corpus); \
	done

script_dirs = $(wildcard .ci kernel selftests user debian rpm)
scripts_with = $(shell grep -rlIE -m1 '$1' $(script_dirs) --exclude-dir='*.corpus' --exclude='*.mk' --exclude='*pp')
lint-scripts:
	$(call say,CHECK,includes)
	$(Q)selftests/check-includes
	$(call say,CHECK,shellcheck)
	$(Q)shellcheck -f gcc -x -P SCRIPTDIR $(call scripts_with,^.!/bin/(ba)?sh|^. shellcheck shell=)
	$(Q)perl -c kernel/scripts/srcversion
	$(Q)perl -c kernel/scripts/check-order
	$(call say,CHECK,mypy)
	$(Q)MYPYPATH=selftests/vm:selftests/compare /usr/bin/mypy --strict --scripts-are-modules --no-error-summary \
		--cache-dir $(BUILD)/mypy $(sort $(call scripts_with,^.!/usr/bin/python3) \
		$(shell find selftests -name '*.py'))

docs: ## the manual in build/html and the man pages in build/man
	$(call need,python3-sphinx)
	$(call say,SPHINX,$(BUILD)/html $(BUILD)/man)
	$(Q)for kind in html man; do /usr/bin/python3 -B -m sphinx -q -W -b $$kind -D version=$(VERSION) \
		-d $(BUILD)/doctrees Documentation $(BUILD)/$$kind || exit; done

lint: ## clang-format, clang-tidy, checkpatch, sparse, shellcheck, mypy and Sphinx
	$(call need,$(lint_packages))
	$(Q)$(MAKE) lint-format lint-scripts lint-kernel lint-tidy docs
