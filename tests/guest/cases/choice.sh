# Which source `auto` takes on each kind of machine, and what a named one says when it cannot work.
# shellcheck shell=dash disable=SC2016

# picks SOURCE MESSAGE ARGUMENT...
picks() {
	local source="$1" message="$2"

	shift 2
	profile --view functions,blocks -F 200 "$@" -- /workloads/busy 300
	json_is --arg source "$source" '.source == $source and .totals.entries > 0'
	said "$message"
}

refuses 'has no PMU' --source snapshot -- true
picks lookahead 'look-ahead on cpu-clock, because this machine has no PMU'

use_mock
picks snapshot 'branch snapshots on cpu-clock'
picks records 'because --kernel was given' --kernel

set_mock snapshot 0
picks records 'branch records on taken-branches, because .* takes no snapshots'
mock_says last_config $((0x20c4))

# Like AMD's: snapshots, but no cycle counts. The clock's addresses then tell the time.
set_mock snapshot 1
set_mock model unlisted
echo '0x1020/0x1000/P/-/-/0/ 0x1020/0x1000/P/-/-/0/' >untimed
mock_pmu repeat untimed >/dev/null
picks records 'branch records on branches, because .* no cycle counts'
json_is '.blocks[0] | .count > 0 and .min_cycles == null'

set_mock depth 0
refuses 'has no branch recorder' --source records -- true
picks lookahead 'look-ahead on branches, because the PMU has no branch recorder'
json_is '.event == "branches" and (.blocks | max_by(.count).symbol) == "spin"'

set_mock overflows 0
picks lookahead 'look-ahead on cpu-clock'
mock_says snapshots_in_pmi 0
