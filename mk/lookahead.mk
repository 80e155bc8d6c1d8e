# The long form of tests/cli/lookahead.bats. SEED picks other moments and operands.
SEED ?= 1

.PHONY: check-lookahead

check-lookahead:
	$(Q)scripts/install-packages.sh build test
	$(Q)$(MAKE) -j$(JOBS) $(O)/tests/tools/lookahead_steps $(O)/tests/tools/lookahead_random
	$(Q)scripts/as-root.sh tests/lookahead/check.sh $(O)/tests/tools $(SEED) $(PROGRAMS)
