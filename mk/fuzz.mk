# `make fuzz` runs each tests/fuzz/NAME.c under libFuzzer, ASan and UBSan, and FUZZ="NAME..." just
# those. tests/fuzz/NAME.sh writes its seeds into the current directory, and NAME.dict is optional.
# Inputs that fail are left in build/fuzz/findings.
FUZZ ?= $(sort $(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_SECONDS ?= 600
FUZZED := O=$(O)/fuzz CC=$(CLANG) \
	CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz

fuzz:
	$(Q)scripts/install-packages.sh build test
	$(Q)$(MAKE) -j$(JOBS) test-programs
	$(Q)$(MAKE) -j$(JOBS) $(FUZZED) $(FUZZ:%=$(O)/fuzz/tests/fuzz/%)
	$(Q)$(MAKE) $(FUZZ:%=run-fuzzer/%)

run-fuzzer/%:
	$(Q)mkdir -p $(O)/fuzz/corpus/$* $(O)/fuzz/findings
	$(Q)cd $(O)/fuzz/corpus/$* && BUILD=$(abspath $(O)) bash -eu $(abspath tests/fuzz/$*.sh)
	$(Q)G_SLICE=always-malloc $(O)/fuzz/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) \
		-timeout=20 -max_len=16384 -close_fd_mask=3 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(O)/fuzz/findings/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(O)/fuzz/corpus/$*

$(FUZZERS): %: %.o $(O)/tests/libsupport.a $(O)/libcycbpf.a
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBS) -o $@
