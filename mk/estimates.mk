# The estimators against exact counts: simulated runs, and real programs under callgrind.
ACCURACY_SEEDS ?= 10

.PHONY: accuracy-estimates accuracy-simulated accuracy-callgrind

accuracy-estimates: accuracy-simulated accuracy-callgrind

accuracy-simulated: $(O)/tests/tools/simulate
	$(Q)$< $(ACCURACY_SEEDS)

accuracy-callgrind: $(O)/cycbpf
	$(Q)scripts/install-packages.sh test bench
	$(Q)scripts/as-root.sh tests/callgrind/compare.py $< $(O)/callgrind
