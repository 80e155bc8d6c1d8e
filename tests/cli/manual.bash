# What --help says, for the tests that keep the man page and the completions in step with it.

commands() {
	"$CYCBPF" --help | sed -nE '/^Other commands/,$s/^  cycbpf ([a-z]+) .*/\1/p' | sort
}

# options_of [COMMAND]: its short and long options, one a line.
options_of() {
	"$CYCBPF" "$@" --help | grep -E '^ {2,6}-' | cut -c 3- | sed -E 's/^ +//; s/(--[a-z-]+).*/\1/' |
		tr -s ', ' '\n' | sort -u
}
