#!/usr/bin/env bats
# --comms, --dsos, --symbols and --percentage, with perf's lists and config files.
# shellcheck disable=SC2016,SC2154
load views

# Each function and its share, on one line.
shares() {
	[ -f a.data ] || record_thirds a.data
	"$CYCBPF" report a.data --view functions --format json "$@" |
		jq -r '.functions | map("\(.symbol) \(.share | round)") | join(", ")'
}

# The share of g, with f filtered out, under a config file with this printf format as its text.
share_with_config() {
	# shellcheck disable=SC2059
	printf "$1" >config
	PERF_CONFIG=config shares --symbols g,h "${@:2}" | cut -c 3-4
}

@test "with one of three functions left out, every view shows 33.33%, or 50.00% if relative" {
	local view

	record_thirds a.data
	for view in blocks loops cyc-hist functions branches history; do
		run -0 "$CYCBPF" report a.data --view "$view" --symbols g,h
		[ "$(grep -c '^ *33.33%' <<<"$output")" = 2 ] && [[ $output != *" f+"* ]] || false
		run -0 "$CYCBPF" report a.data --view "$view" --symbols g,h --percentage relative
		[ "$(grep -c '^ *50.00%' <<<"$output")" = 2 ] && [[ $output == *relative* ]] || false
	done
	run -0 "$CYCBPF" annotate g a.data --comms one
	[[ ${lines[0]} == "g: 33.33%"* ]]
	run -0 "$CYCBPF" annotate g a.data --comms one --percentage relative
	[[ ${lines[0]} == "g: 50.00%"* ]]
	run -0 "$CYCBPF" diff a.data a.data --comms one --percentage relative --format json
	json_is '[.blocks, .loops, .functions] | all(map(.new_share) == [50, 50])'
}

@test "names in a list are alternatives, options must all match, and a repeated one replaces" {
	[ "$(shares --comms one)" = "f 33, g 33" ]
	[ "$(shares --comms two,one)" = "f 33, g 33, h 33" ]
	[ "$(shares --comms one --symbols g,h --percentage relative)" = "g 100" ]
	[ "$(shares --symbols f --symbols h)" = "h 33" ]
	[ "$(shares --symbols 'f*,G, h' 2>/dev/null)" = "" ]
}

@test "a binary goes by its name or its path, and a function also by an address in it" {
	[ "$(shares --dsos mkperf --symbols f)" = "f 33" ]
	[ "$(shares --dsos "$TOOLS/mkperf" --symbols f)" = "f 33" ]
	[ "$(shares --dsos tools/mkperf 2>/dev/null)" = "" ]
	[ "$(shares --symbols "h,$(nm "$TOOLS/mkperf" | sed -n 's/^0*\(.*\) . g$/0x\1/p')")" = \
		"g 33, h 33" ]
}

@test "a row is selected by its own process and function, not by its first sample's" {
	"$TOOLS/mkperf" a.data 'process 1 one' 'map self' 'sample ip=h f+32>f+8:10 f+32>f+8:10' \
		'process 2 two' 'map self' 'sample x=3 ip=h f+32>f+8:10 f+32>f+8:10'
	run -0 "$CYCBPF" report a.data --comms two --symbols f --view blocks,cyc-hist --format json
	json_is '[.blocks, .cyc_hist] | all(map(.share) == [75])'
}

@test "file:// adds a file's lines, however they were saved" {
	local text

	for text in 'f\nh\n' 'f\nh' 'f\r\nh\r\n' 'f\rh\r' '\xef\xbb\xbff\r\nh' '\n  f \t\n\n\nh\n\n' \
		'# the hot ones\nf\n  #g\nh\n'; do
		# shellcheck disable=SC2059
		printf "$text" >list
		[ "$(shares --symbols file://list 2>&1)" = "f 33, h 33" ]
	done
	echo two >comms
	[ "$(shares --symbols "g,file://$PWD/list" --comms one,file://comms)" = "f 33, g 33, h 33" ]
	seq -f 'name%g' 100000 >>list
	[ "$(shares --symbols file://list 2>&1)" = "f 33, h 33" ]
}

@test "a list that cannot be read, or is empty, is an error that says why" {
	echo f | iconv -t UTF-16 >wide
	echo '# nothing' >empty
	run -1 "$CYCBPF" report a.data --symbols file://wide
	[[ $output == *wide*UTF-16* ]]
	run -1 "$CYCBPF" report a.data --dsos file:///dev/zero
	[[ $output == *"too large"* ]]
	run -2 "$CYCBPF" report a.data --comms file://empty
	[[ $output == *"no names"* ]]
}

@test "a name that matches nothing is reported, with near ones" {
	record_sort a.data "$WORKLOADS/sort"
	run -0 --separate-stderr "$CYCBPF" report a.data --symbols selectoin_sort,selection \
		--comms srot --dsos sort.exe --containers web
	[[ $output == *"Hot blocks: none"* ]]
	[[ $stderr == *"--symbols 'selectoin_sort' matches no"*"did you mean 'selection_sort'?"* ]]
	[[ $stderr == *"--symbols 'selection' matches no"*"did you mean 'selection_sort'?"* ]]
	[[ ${stderr_lines[0]} == *"--comms 'srot' matches no sampled process; did you mean 'sort'?" ]]
	[[ ${stderr_lines[1]} == *"--containers 'web' matches no sampled container" ]]
	[[ ${stderr_lines[2]} == *"--dsos 'sort.exe' matches no sampled binary; did you mean 'sort'?" ]]
}

@test "hist.percentage is read from a config file, however it was saved, and the option wins" {
	local text

	for text in '[hist]\npercentage = relative\n' '[hist]\npercentage=relative' \
		'\xef\xbb\xbf[hist]\r\n\tpercentage = relative\r\n' '[hist] percentage = relative' \
		'# mine\n\n[HIST] ; shares\n\n  Percentage = "relative"  # not absolute\n' \
		'[hist]\npercentage = rel\\\native\n' '[hist]\npercentage=absolute\npercentage=relative' \
		'[a "b"]\n\tc = d\n\te = f\n[hist]\n\tg = h\n\tpercentage = relative\n[tui]\npercentage=1'; do
		[ "$(share_with_config "$text" 2>&1)" = 50 ]
	done
	for text in '' '[hist]\n#percentage = relative' '[report]\npercentage = relative'; do
		[ "$(share_with_config "$text" 2>&1)" = 33 ]
	done
	[ "$(share_with_config '[hist]\npercentage = relative' --percentage absolute)" = 33 ]
	[ "$(share_with_config '[hist]\npercentage = wrong' --percentage relative)" = 50 ]
}

@test "a wrong value in a config file is an error, and a wrong line a warning, each with its place" {
	record_thirds a.data
	printf '[hist]\n\npercentage = Relative\n' >config
	PERF_CONFIG=config run -1 "$CYCBPF" report a.data
	[[ $output == *"config:3: hist.percentage is 'Relative'"* ]]
	run -0 share_with_config '# mine\nhist.percentage = relative\n'
	[[ ${lines[0]} == *"config:2: ignoring"* && ${lines[1]} == 33 ]]
}

@test "the home file is read unless PERF_CONFIG or PERF_CONFIG_NOGLOBAL is set" {
	printf '[hist]\npercentage = relative\n' >.perfconfig
	export HOME=$PWD PERF_CONFIG_NOSYSTEM=1
	unset PERF_CONFIG
	[ "$(shares --symbols f)" = "f 100" ]
	[ "$(PERF_CONFIG_NOGLOBAL=0 shares --symbols f)" = "f 100" ]
	[ "$(PERF_CONFIG_NOGLOBAL=true shares --symbols f)" = "f 33" ]
	[ "$(PERF_CONFIG=missing shares --symbols f 2>&1)" = "f 33" ]
	[ "$(PERF_CONFIG='' shares --symbols f 2>&1)" = "f 33" ]
	chown nobody .perfconfig 2>/dev/null || return 0
	[[ $(shares --symbols f 2>&1) == *"another user"*"f 33" ]]
}

@test "the system's file is read first, unless PERF_CONFIG_NOSYSTEM is set" {
	unshare --mount true 2>/dev/null || skip "a private /etc needs a mount namespace"
	record_thirds a.data
	run -0 unshare --mount bash -ec '
		mount -t tmpfs none /etc
		printf "[hist]\npercentage = relative\n" >/etc/perfconfig
		unset PERF_CONFIG
		export HOME=$PWD
		"$0" report a.data --format json
		PERF_CONFIG_NOSYSTEM=1 "$0" report a.data --format json
		printf "[hist]\npercentage = absolute\n" >.perfconfig
		"$0" report a.data --format json' "$CYCBPF"
	json_is -s 'map(.totals.percentage) == ["relative", "absolute", "absolute"]'
}
