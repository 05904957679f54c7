# SPDX-License-Identifier: GPL-2.0-only
# The C++ programs in three variants: release, check (ASan and UBSan) and fuzz.

# Compiling a directory as one unit builds from scratch several times faster.
# UNITY=0 compiles file by file, which is quicker while editing.
UNITY ?= 1
CXXFLAGS ?= -O2
WERROR ?= -Werror
CCACHE := $(shell command -v ccache)

cxx_common = -std=c++20 -I. -Iuser -Iselftests -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion \
	-Wno-missing-field-initializers -DMLX4_MCG_VERSION='"$(VERSION)"' $(CPPFLAGS)
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
cxx_release = $(CXX) $(CXXFLAGS)
cxx_check = $(CXX) -O0 -g1 $(sanitizers)
cxx_fuzz = clang++ -O1 -gline-tables-only $(sanitizers) -fsanitize=fuzzer-no-link

# The card must not see include/: a wrong formula would then pass on both sides.
cxx_includes = $(if $(findstring cx3emu,$1),,-Iinclude -isystem /usr/include/libnl3)
mcgtool_libs := -libverbs -lrdmacm -libumad -lnl-genl-3 -lnl-3 -lkmod -larchive -lre2 -licuuc -lfmt \
	-pthread
cx3emu_libs := -lfmt

sources_in = $(sort $(shell find $1 -name '*.cpp' ! -name main.cpp 2>/dev/null))
unified = $(patsubst %,$(BUILD)/unity/%UnifiedSource.cpp,$(sort $(dir $1)))
units = $(if $(filter 1,$(UNITY)),$(call unified,$1),$1)
objects = $(patsubst %.cpp,$(BUILD)/obj/$1/%.o,$2)

mcgtool_sources := $(call sources_in,$(filter-out user/cx3emu/,$(wildcard user/*/)))
cx3emu_sources := $(call sources_in,user/cx3emu)
mcgtool_tests := $(call sources_in,$(filter-out %/cx3emu/,$(wildcard selftests/unit/*/)))
cx3emu_tests := $(call sources_in,selftests/unit/cx3emu)
fuzz_sources := $(call sources_in,selftests/fuzz)

# Rewritten only when the directory's list of files changes.
$(BUILD)/unity/%/UnifiedSource.cpp: FORCE
	@mkdir -p $(@D)
	@list=$$(printf '#include "%s"\n' $(filter-out %/main.cpp,$(sort $(wildcard $*/*.cpp)))); \
		[ "$$list" = "$$(cat $@ 2>/dev/null)" ] || echo "$$list" > $@

define variant_rules
$(BUILD)/obj/$1/%.o: %.cpp
	@mkdir -p $$(@D)
	$$(call say,CXX,$1 $$(patsubst $(BUILD)/unity/%UnifiedSource.cpp,%,$$<))
	$$(Q)$$(CCACHE) $$(cxx_$1) $$(cxx_common) $$(WERROR) $$(call cxx_includes,$$*) -MMD -MP -c $$< -o $$@
endef
$(foreach variant,release check fuzz,$(eval $(call variant_rules,$(variant))))

define link
@mkdir -p $(@D)
$(call say,LD,$@)
$(Q)$(cxx_$1) $(LDFLAGS) $^ $2 -o $@
endef

define program_rules
$(BUILD)/$1: $(call objects,release,user/$1/main.cpp $(call units,$($1_sources)))
	$$(call link,release,$($1_libs))

$(BUILD)/unit/$1_test: $(call objects,check,$(call units,$($1_sources) $($1_tests)))
	$$(call link,check,$($1_libs) -lgmock -lgtest_main -lgtest -pthread)

$(BUILD)/fuzz/$1/%: $(BUILD)/obj/fuzz/selftests/fuzz/$1/%.o $(call objects,fuzz,$(call units,$($1_sources)))
	$$(call link,fuzz,$($1_libs) -fsanitize=fuzzer)
endef
$(foreach program,mcgtool cx3emu,$(eval $(call program_rules,$(program))))

unit_tests := $(BUILD)/unit/mcgtool_test $(BUILD)/unit/cx3emu_test
fuzzers := $(fuzz_sources:selftests/%.cpp=$(BUILD)/%)

tidy_units := $(call unified,$(mcgtool_sources) $(cx3emu_sources) $(mcgtool_tests) $(cx3emu_tests)) \
	$(wildcard user/*/main.cpp selftests/bench/*.cpp selftests/compare/*.cpp) $(fuzz_sources)

# A stamp per unit, so that only what changed is linted again.
$(BUILD)/obj/tidy/%.ok: %.cpp .clang-tidy
	@mkdir -p $(@D)
	$(call say,TIDY,$(patsubst $(BUILD)/unity/%UnifiedSource.cpp,%,$<))
	$(Q)$(CXX) $(cxx_common) $(call cxx_includes,$*) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(Q)clang-tidy --quiet $< -- $(cxx_common) $(call cxx_includes,$*) -fno-caret-diagnostics
	@touch $@

# TIDY_ONLY=user/mcg/ narrows the run to the units under that path.
.PHONY: lint-tidy lint-format format
lint-tidy: $(foreach unit,$(tidy_units),$(if $(findstring $(or $(TIDY_ONLY),/),$(unit)),$(unit:%.cpp=$(BUILD)/obj/tidy/%.ok)))

cxx_files = $(shell find user selftests -name '*.[ch]pp')
lint-format:
	$(Q)clang-format --dry-run -Werror $(cxx_files)
format:
	$(Q)clang-format -i $(cxx_files)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
