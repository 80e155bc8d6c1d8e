# The program. Tests, checks, benchmarks and packaging are in mk/.
VERSION := 0.1.0

O ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
LIBRARIES := glib-2.0 libbpf libelf libdw libprotobuf-c libzstd zlib liblzma inih json-c \
	libmicrohttpd ncursesw
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 $(if $(WERROR),-Werror)

# Generated headers and libraries count as system headers: their warnings are not ours.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(LIBRARIES) \
	2>/dev/null))
C_FLAGS = -std=gnu11 -D_GNU_SOURCE -DCYCBPF_VERSION='"$(VERSION)"' -Isrc -Iinclude -Ibpf \
	-isystem $(O)/gen $(LIBRARY_CFLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lZydis -liberty -lm -pthread
BPF_FLAGS = -std=gnu11 -O2 -g -target bpf -mcpu=v3 -Wall -Wextra $(if $(WERROR),-Werror) \
	-D__TARGET_ARCH_$(if $(filter x86_64,$(ARCH)),x86,arm64) -D__$(ARCH)__ -Iinclude -Ivmlinux \
	-idirafter /usr/include/$(ARCH)-linux-gnu

# Look-ahead interprets x86-64, so whatever has it in its path is built only there.
for_arch = $(if $(filter x86_64,$(ARCH)),$1,$(foreach f,$1,$(if $(findstring lookahead,$f),,$f)))

SOURCES := $(call for_arch,$(sort $(shell find src -name '*.c')))
BPF_SOURCES := $(call for_arch,$(wildcard bpf/*.bpf.c))
PROTOS := $(sort $(shell find src -name '*.proto'))
GENERATED := $(BPF_SOURCES:bpf/%.bpf.c=$(O)/gen/%.skel.h) $(PROTOS:src/%.proto=$(O)/gen/%.pb-c.h)
OBJECTS := $(SOURCES:%.c=$(O)/%.o) $(PROTOS:src/%.proto=$(O)/gen/%.pb-c.o)
CLI_OBJECTS := $(filter $(O)/src/cli/%,$(OBJECTS))

Q := $(if $(V),,@)
step = $(if $(V),,@printf '  %-6s %s\n' $1 $@;) mkdir -p $(@D)

.PHONY: all clean
all: $(O)/cycbpf

$(O)/cycbpf: $(CLI_OBJECTS) $(O)/libcycbpf.a
	$(call step,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Everything but the command line, for tests and benchmarks to link with.
$(O)/libcycbpf.a: $(filter-out $(CLI_OBJECTS),$(OBJECTS))
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# -MD and not -MMD, which would leave out the generated headers.
$(O)/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MD -MP -c $< -o $@

$(O)/gen/%.pb-c.o: $(O)/gen/%.pb-c.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MD -MP -c $< -o $@

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: src/%.proto
	$(call step,PROTO)
	$(Q)protoc-c -Isrc --c_out=$(O)/gen $<

# bpftool's linker drops the DWARF, which would otherwise be embedded in the skeleton.
$(O)/bpf/%.bpf.o: bpf/%.bpf.c
	$(call step,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.full
	$(Q)$(BPFTOOL) gen object $@ $@.full

$(O)/gen/%.skel.h: $(O)/bpf/%.bpf.o
	$(call step,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< > $@

clean:
	rm -rf $(O)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(addprefix $(O)/,bench bpf gen src tests) -name '*.d' 2>/dev/null)

.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory
