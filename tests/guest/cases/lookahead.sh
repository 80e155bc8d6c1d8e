# The verifier accepts look-ahead, whose windows agree with single-stepping and spare devices.
# program: lookahead_steps lookahead_target
# shellcheck shell=dash

# jq has enough mappings for a tree of more than one level.
lookahead_steps -b 20 jq -n '[range(1e6) | tostring] | sort' >out
json_is '.wrong == 0 and .in_bpf > 10 and .full > 5'

profile -F 200 -- lookahead_target device 1000
json_is '.totals.window_ends | .unknown_condition > 0.6 * add'
