# `make bench` runs every bench/NAME.sh, and BENCH="NAME..." just those. Programs that they need
# are built from bench/*.c. bench/common.bash describes PERF, RUNS and ONLY.
BENCH ?= $(sort $(basename $(notdir $(call for_arch,$(wildcard bench/*.sh)))))

# Debian 12's perf crashes on cycle counts, so where there is micromamba, a later one is fetched.
FETCHED_PERF := $(if $(PERF),,$(if $(shell command -v micromamba),$(O)/perf/bin/perf))

.PHONY: bench

$(O)/perf/bin/perf:
	-$(Q)micromamba create -qy -p $(abspath $(O))/perf --override-channels -c conda-forge \
		linux-perf=6.3.10 >&2

bench: $(FETCHED_PERF)
	$(Q)scripts/install-packages.sh build test bench
	$(Q)$(MAKE) -j$(JOBS) test-programs >&2
	$(Q)failed=0; for name in $(BENCH); do \
		printf '\n# %s\n' $$name; BUILD=$(abspath $(O)) bash bench/$$name.sh || failed=1; \
	done; exit $$failed
