#!/usr/bin/env bats
load common
load manual

MAN_SOURCE=$ROOT/docs/cycbpf.1.scd

@test "the man page has a section for each command, and for no other" {
	[ "$(commands | wc -l)" -ge 7 ]
	diff <(commands) <(sed -n 's/^## cycbpf //p' "$MAN_SOURCE" | sort)
}

@test "the man page has an entry for each option, and for no other" {
	for command in "" $(commands); do
		options_of ${command:+"$command"}
	done | sort -u >"$BATS_TEST_TMPDIR/options"
	grep -qx -e --max-overhead "$BATS_TEST_TMPDIR/options"
	grep -B1 $'^\t' "$MAN_SOURCE" | grep '^\*-' | grep -oE '\*-[a-zA-Z-]+' | tr -d '*' | sort -u |
		diff "$BATS_TEST_TMPDIR/options" -
}

@test "the man page is shown without a warning" {
	run --separate-stderr -0 env LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -l "$BUILD/cycbpf.1"
	[[ $output == *"--self-test"* ]]
	# shellcheck disable=SC2154
	[ -z "$stderr" ]
}

@test "each command's help has examples" {
	for command in "" $(commands); do
		echo "cycbpf $command"
		"$CYCBPF" ${command:+"$command"} --help | grep -A1 '^Examples:' | grep -q "cycbpf $command"
	done
}
