# Estimates beside the truth: live programs that count and time their own loops, then the
# simulations and real programs of estimates.mk.
ACCURACY_PROGRAMS ?= $(basename $(notdir $(wildcard tests/accuracy/*.c)))
ACCURACY_BUILDS ?= gcc-O0 gcc-O2 clang-O0 clang-O2
ACCURACY_BINARIES = $(foreach program,$(ACCURACY_PROGRAMS), \
	$(ACCURACY_BUILDS:%=$(O)/tests/accuracy/$(program).%))

.PHONY: accuracy accuracy-live

accuracy:
	$(Q)scripts/install-packages.sh build test bench
	$(Q)$(MAKE) -j$(JOBS) $(O)/cycbpf $(ACCURACY_BINARIES)
	$(Q)$(MAKE) accuracy-live accuracy-estimates

accuracy-live: $(O)/cycbpf $(ACCURACY_BINARIES)
	$(Q)scripts/as-root.sh tests/accuracy/compare.py $^

# The programs unroll and vectorise by hand, so that they can count the machine's loops.
define accuracy_build
$(O)/tests/accuracy/%.$1: tests/accuracy/%.c tests/accuracy/truth.h
	$$(call step,CC)
	$(Q)$(subst -, -,$1) -g -fno-unroll-loops -fno-tree-vectorize $$< -pthread -o $$@
endef
$(foreach build,$(ACCURACY_BUILDS),$(eval $(call accuracy_build,$(build))))
