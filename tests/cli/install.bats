#!/usr/bin/env bats
# The quick checks. tests/install builds the package and installs it.
load common

run_make() {
	make -s -C "$ROOT" O="$BUILD" -o "$CYCBPF" "$@"
}

@test "make install honours PREFIX and DESTDIR, and make uninstall undoes it" {
	stage="$BATS_TEST_TMPDIR/a stage"
	run_make install DESTDIR="$stage" PREFIX=/opt/x
	[ "$("$stage/opt/x/bin/cycbpf" --version)" = "$("$CYCBPF" --version)" ]
	for file in man/man1/cycbpf.1 bash-completion/completions/cycbpf zsh/site-functions/_cycbpf \
		doc/cycbpf/docs/install.md; do
		[ "$(stat -c %a "$stage/opt/x/share/$file")" = 644 ]
	done
	[ -z "$(find "$stage" -type f ! -path "$stage/opt/x/*")" ]
	run_make uninstall DESTDIR="$stage" PREFIX=/opt/x
	[ -z "$(find "$stage" -type f)" ]
}

@test "the package's Build-Depends are the build group of packages.txt" {
	# Every Debian build has the first three.
	diff <(sed -n 's/^build //p' "$ROOT/packages.txt" | tr ' ' '\n' | sort) <({
		printf '%s\n' make gcc libc6-dev
		sed -n '/^Build-Depends:/,/^[^ ]/s/^ \([a-z0-9.+-]*\),$/\1/p' "$ROOT/debian/control"
	} | sort)
}

@test "the package's version is the program's" {
	[ "$(sed '1!d; s/[()]//g' "$ROOT/debian/changelog" | cut -d ' ' -f 1,2)" = "$("$CYCBPF" --version)" ]
}
