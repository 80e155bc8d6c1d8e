#!/usr/bin/env bats
# Each test presses Tab in a real shell, first bash and then zsh.
load common
load manual
load terminal

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make -s -C "$ROOT" O="$BUILD" -o "$CYCBPF" install PREFIX="$PWD/prefix"
	export PATH=$PWD/prefix/bin:$PATH HOME=$PWD XDG_DATA_DIRS=$PWD/prefix/share:/usr/share
	cat >.bashrc <<-'END'
		. /usr/share/bash-completion/bash_completion
		bind 'set show-all-if-ambiguous on'
		PS1='ready '
	END
	cat >.zshrc <<-'END'
		fpath=(~/prefix/share/zsh/site-functions $fpath)
		autoload compinit && compinit -u
		PS1='ready '
		unsetopt list_ambiguous
	END
	touch 'my profile.cyc'
}

open_shell() {
	pane new-session -d -x 200 -y 100 "$1" -i \; set -s exit-empty off
	shows '^ready'
}

# Clears the screen, types a line and presses Tab.
type_and_tab() {
	press C-u
	press "clear; echo cleared-$((++cleared))" Enter
	shows "^cleared-$cleared\$" 1
	shows '^ready' 2
	press -l -- "$1"
	press Tab
}

completes() {
	type_and_tab "$1"
	shows "^ready $2 *\$" 2
}

# offers LINE WORD...
offers() {
	type_and_tab "$1"
	for word in "${@:2}"; do
		shows "(^| )$word=?( |\$)" '3,$'
	done
}

# shellcheck disable=SC2046
@test "every command and every long option is offered" {
	for shell in bash zsh; do
		open_shell $shell
		offers 'cycbpf ' $(commands)
		for command in "" $(commands); do
			offers "cycbpf $command --" $(options_of ${command:+"$command"} | grep -e --)
		done
		pane kill-session
	done
}

@test "choices, files and a launched command are completed" {
	for shell in bash zsh; do
		open_shell $shell
		completes 'cycbpf doc' 'cycbpf doctor'
		completes 'cycbpf --source look' 'cycbpf --source lookahead'
		completes 'cycbpf report --view loops,fun' 'cycbpf report --view loops,functions'
		completes 'cycbpf report --format=ht' 'cycbpf report --format=html'
		completes 'cycbpf report --sort trips_h' 'cycbpf report --sort trips_high'
		completes 'cycbpf export --format pp' 'cycbpf export --format pprof'
		completes 'cycbpf report my' 'cycbpf report my\\ profile.cyc'
		completes 'cycbpf -o my' 'cycbpf -o my\\ profile.cyc'
		completes 'cycbpf agent --dir pre' 'cycbpf agent --dir prefix/'
		completes 'cycbpf -d 1s -- sha512s' 'cycbpf -d 1s -- sha512sum'
		pane kill-session
	done
}
