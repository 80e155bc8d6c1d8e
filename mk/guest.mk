# Debian's kernels in QEMU, for what needs a PMU or a whole machine of its own.
#   make test-guest KERNEL=6.12 CASES="recorder hotplug"      runs those of tests/guest/cases
#   make guest RUN='use_mock; cycbpf doctor' WITH=curl        runs a command and shows its output
KERNEL ?= 6.1
CASES ?= $(basename $(notdir $(wildcard tests/guest/cases/*.sh)))
GUEST = $(O)/guest/$(KERNEL)

.PHONY: test-guest guest

test-guest: $(GUEST)/module/mock_pmu.ko test-programs
	$(Q)BUILD=$(abspath $(O)) tests/guest/run.sh $(GUEST) $(CASES:%=tests/guest/cases/%.sh)

# Through the environment, so that neither make nor the host's shell reads the command.
unexport RUN
guest: export GUEST_COMMAND := $(value RUN)
guest: $(GUEST)/module/mock_pmu.ko test-programs
	$(Q)BUILD=$(abspath $(O)) WITH='$(WITH)' tests/guest/run.sh $(GUEST)

$(O)/guest/%/linux/vmlinuz:
	$(call step,FETCH)
	$(Q)tests/guest/fetch-kernel.sh $* $(@D)

# Our own make's variables, O above all, mean other things to the kernel's.
$(O)/guest/%/module/mock_pmu.ko: $(wildcard tests/guest/module/*) $(O)/guest/%/linux/vmlinuz
	$(call step,MODULE)
	$(Q)cp tests/guest/module/* $(@D)
	$(Q)env -i PATH="$$PATH" make -s -C $(O)/guest/$*/linux/headers M=$(abspath $(@D)) \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules

$(O)/tests/tools/mock_pmu: private LIBS += -Wl,--wrap=collector_add
