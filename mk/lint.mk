# clang-format, clang-tidy and shellcheck. `make lint-files FILES=...` checks just some files.
FILES ?= $(shell find .ci bench bpf completions deploy include scripts src tests vmlinux \
	-type f 2>/dev/null)

# A kernel module needs its kernel's headers, so its own build checks it.
TIDY_FILES = $(filter-out tests/guest/module/%,$(call for_arch,$(filter %.c,$(FILES))))
C_FILES = $(filter %.c %.h,$(FILES))
SHELL_FILES = $(filter %.sh %.bash %.bats .ci/run,$(FILES))

.PHONY: lint lint-files format

lint:
	$(Q)scripts/install-packages.sh build test lint
	$(Q)$(MAKE) -j$(JOBS) lint-files

lint-files: $(TIDY_FILES:%=tidy/%)
	$(Q)$(if $(C_FILES),clang-format --dry-run -Werror $(C_FILES))
	$(Q)$(if $(SHELL_FILES),shellcheck -x -P SCRIPTDIR $(SHELL_FILES))
	$(Q)scripts/check-layers.sh

tidy/%.c: $(GENERATED)
	$(Q)clang-tidy --quiet $*.c -- -fno-caret-diagnostics \
		$(if $(filter %.bpf,$*),$(BPF_FLAGS),$(C_FLAGS) -Itests)

format:
	$(Q)clang-format -i $(C_FILES)
