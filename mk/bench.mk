# `make bench` runs every bench/NAME.sh, and BENCH="NAME..." just those. Programs that they need
# are built from bench/*.c. bench/common.bash describes PERF, RUNS and ONLY.
BENCH ?= $(sort $(basename $(notdir $(call for_arch,$(wildcard bench/*.sh)))))

.PHONY: bench

bench:
	$(Q)scripts/install-packages.sh build test bench
	$(Q)$(MAKE) -j$(JOBS) test-programs >&2
	$(Q)failed=0; for name in $(BENCH); do \
		printf '\n# %s\n' $$name; BUILD=$(abspath $(O)) bash bench/$$name.sh || failed=1; \
	done; exit $$failed
