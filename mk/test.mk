# Unit tests (tests/unit, cmocka, under ASan and UBSan) and tests of the command (tests/cli, bats).
UNIT_SOURCES := $(call for_arch,$(sort $(shell find tests/unit -name '*_test.c')))
SUPPORT_OBJECTS := $(patsubst %.c,$(O)/%.o,$(call for_arch,$(wildcard tests/support/*.c)))
TOOLS := $(patsubst %.c,$(O)/%,$(call for_arch,$(wildcard tests/tools/*.c bench/*.c)))
WORKLOADS := $(patsubst %.c,$(O)/%,$(wildcard tests/workloads/*.c))
UNITS := $(UNIT_SOURCES:%.c=$(O)/%)
SANITIZED := O=$(O)/asan CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
BATS ?= tests/cli

.PHONY: test test-programs units test-unit test-cli demo

test:
	$(Q)scripts/install-packages.sh build test
	$(Q)$(MAKE) -j$(JOBS) test-programs
	$(Q)$(MAKE) test-unit test-cli

test-programs: $(O)/cycbpf $(TOOLS) $(WORKLOADS)

units: $(UNITS)

test-unit:
	$(Q)$(MAKE) -j$(JOBS) $(SANITIZED) units
	$(Q)set -e; for unit in $(UNIT_SOURCES:%.c=$(O)/asan/%); do $$unit; done

test-cli: test-programs
	$(Q)BUILD=$(abspath $(O)) bats --print-output-on-failure $(BATS)

demo:
	$(Q)scripts/install-packages.sh build
	$(Q)$(MAKE) -j$(JOBS) $(O)/cycbpf $(O)/tests/workloads/sort >&2
	$(Q)scripts/as-root.sh $(O)/cycbpf -d 10s -- $(O)/tests/workloads/sort

$(O)/tests/%.o $(O)/bench/%.o: C_FLAGS += -Itests

$(O)/tests/libsupport.a: $(SUPPORT_OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(UNITS) $(TOOLS): %: %.o $(O)/tests/libsupport.a $(O)/libcycbpf.a
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

# Programs to be profiled. They keep their own flags, whatever cycbpf is built with.
WORKLOAD_FLAGS = -O2
$(O)/tests/workloads/sort: WORKLOAD_FLAGS = -O0
$(WORKLOADS): $(O)/%: %.c
	$(call step,CC)
	$(Q)$(CC) -g -D_GNU_SOURCE -fno-omit-frame-pointer $(WORKLOAD_FLAGS) $< -pthread -o $@
