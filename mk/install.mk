# `make install`, `make uninstall`, `make deb`, and `make test-install`, which tries them all.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
# Debian's zsh searches site-functions only under /usr/local, so the package overrides this.
ZSHDIR ?= $(DATADIR)/zsh/site-functions
SCDOC ?= scdoc

INSTALLED_PROGRAM = $(DESTDIR)$(BINDIR)/cycbpf
INSTALLED_MAN_PAGE = $(DESTDIR)$(DATADIR)/man/man1/cycbpf.1
INSTALLED_BASH = $(DESTDIR)$(DATADIR)/bash-completion/completions/cycbpf
INSTALLED_ZSH = $(DESTDIR)$(ZSHDIR)/_cycbpf
INSTALLED_DOCS = $(DESTDIR)$(DATADIR)/doc/cycbpf

.PHONY: install uninstall deb test-install

all test-programs: $(O)/cycbpf.1

$(O)/cycbpf.1: docs/cycbpf.1.scd
	$(call step,MAN)
	$(Q)$(SCDOC) < $< > $@

install: $(O)/cycbpf $(O)/cycbpf.1
	$(Q)install -D -m 755 $(O)/cycbpf "$(INSTALLED_PROGRAM)"
	$(Q)install -D -m 644 $(O)/cycbpf.1 "$(INSTALLED_MAN_PAGE)"
	$(Q)install -D -m 644 completions/cycbpf.bash "$(INSTALLED_BASH)"
	$(Q)install -D -m 644 completions/cycbpf.zsh "$(INSTALLED_ZSH)"
	$(Q)install -D -m 644 -t "$(INSTALLED_DOCS)" $(wildcard *.md) debian/copyright
	$(Q)install -D -m 644 -t "$(INSTALLED_DOCS)/docs" $(wildcard docs/*.md docs/*.svg)
	$(Q)install -D -m 644 -t "$(INSTALLED_DOCS)/deploy" deploy/*.service deploy/*.y*ml

uninstall:
	$(Q)rm -f "$(INSTALLED_PROGRAM)" "$(INSTALLED_MAN_PAGE)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)"
	$(Q)rm -rf "$(INSTALLED_DOCS)"

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy of this one.
DEB_TREE = $(O)/deb/cycbpf-$(VERSION)
deb:
	$(Q)scripts/install-packages.sh build deb
	$(Q)rm -rf $(O)/deb && mkdir -p $(DEB_TREE)
	$(Q)tar -c --exclude=./build --exclude=./$(O) --exclude-vcs . | tar -x -C $(DEB_TREE)
	$(Q)cd $(DEB_TREE) && env -u MAKEFLAGS -u O dpkg-buildpackage --build=binary --no-sign -J$(JOBS)
	$(Q)lintian --fail-on error,warning $(O)/deb/*.changes
	$(Q)ls $(O)/deb/cycbpf_*.deb

test-install: deb $(O)/tests/workloads/sort
	$(Q)scripts/install-packages.sh test
	$(Q)BUILD=$(abspath $(O)) bats --print-output-on-failure tests/install
