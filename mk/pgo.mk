# Does a profile from cycbpf make a real program faster? docs/pgo.md describes the comparison.
SQLITE := $(O)/pgo/sqlite

.PHONY: bench-pgo

bench-pgo:
	$(Q)scripts/install-packages.sh build pgo
	$(Q)$(MAKE) -j$(JOBS) $(O)/cycbpf $(O)/pgo/speedtest1
	$(Q)scripts/as-root.sh bench/pgo.py $(O)/cycbpf $(O)/pgo/speedtest1 $(PGO_FLAGS)

$(SQLITE)/sqlite3.c:
	$(call step,SOURCE)
	$(Q)work=$$(mktemp -d) && trap 'rm -rf $$work' EXIT && \
		scripts/debian-source.sh sqlite3 $$work/source && cd $$work/source && \
		{ sh configure && MAKEFLAGS= make sqlite3.c; } > /dev/null && \
		cp test/speedtest1.c sqlite3.h sqlite3.c $(abspath $(SQLITE))

# BOLT needs the relocations, and cannot follow GCC's own splitting of functions.
$(O)/pgo/speedtest1: $(SQLITE)/sqlite3.c
	$(call step,CC)
	$(Q)gcc -O2 -w -fno-reorder-blocks-and-partition -I$(SQLITE) $< $(SQLITE)/speedtest1.c \
		-Wl,--emit-relocs -lm -o $@
