# shellcheck source=tests/cli/common.bash
. "$BATS_TEST_DIRNAME/../cli/common.bash"
# shellcheck source=tests/cli/agent.bash
. "$BATS_TEST_DIRNAME/../cli/agent.bash"

# Every server here is the test's own, on loopback.
export no_proxy='*' NO_PROXY='*'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_root
}

free_port() {
	python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# yaml_to_json FILE: one JSON value for each document.
yaml_to_json() {
	/usr/bin/python3 -c 'import json, sys, yaml
for document in yaml.safe_load_all(sys.stdin):
    print(json.dumps(document))' <"$1"
}

# commands_of PAGE: its blocks that are marked as shell.
commands_of() {
	awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/$1"
}

# start_prometheus PROGRAM CONFIGURATION
start_prometheus() {
	PROMETHEUS=127.0.0.1:$(free_port)
	start "$1" --config.file="$2" --storage.tsdb.path=data --web.listen-address="$PROMETHEUS" \
		2>prometheus.log
}

query_holds() {
	curl -sf "http://$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" |
		jq -e '.data.result | length > 0' | grep -q true
}
