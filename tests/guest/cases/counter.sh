# Sampling on a counter: the budget finds its period, and a stalled reader's losses are counted.
# shellcheck shell=dash
use_mock

profile --source records -g --max-overhead 10% --view functions --comms busy -- /workloads/busy 1500
json_is '.totals | .overhead > 1 and .overhead < 15 and .samples > 30'
json_is '.functions[0].comm == "busy"'

awk 'BEGIN {
	for (stack = 0; stack < 2000; stack++) {
		for (i = 0; i < 64; i++)
			printf " 0x1020/0x1000/P/-/-/5/"
		print ""
	}
}' >script
set_mock depth 64
mock_pmu once script >/dev/null
# shellcheck disable=SC2016
profile -c 500009 -- sh -c 'kill -STOP $PPID; mock_pmu spin 2000; kill -CONT $PPID'
json_is '.totals | .lost_by_reason.ring_full > 0 and .samples + .lost == 2000'
