#!/usr/bin/env bats
# Prometheus and pprof, against a live agent.

load common

query_holds() {
	curl -sf "http://127.0.0.1:$PORT/api/v1/query" --data-urlencode "query=$1" |
		jq -e '.data.result | length > 0' >/dev/null
}

@test "promtool accepts the scrape configuration and the metrics" {
	cp "$ROOT/deploy/prometheus.yml" .
	echo sesame >cycbpf-token
	promtool check config --syntax-only prometheus.yml

	cp "$WORKLOADS/doze" $'a"} 1\\\e\xff'
	start_target "$PWD/"$'a"} 1\\\e\xff'
	start_agent --every 1s --listen 0
	eventually metrics_match '^cycbpf_loop_trips\{'
	get /metrics | promtool check metrics
}

@test "Prometheus scrapes the agent with its token" {
	echo sesame >cycbpf-token
	start_target
	start_agent --every 2s --listen 0 --token-file cycbpf-token
	# The shipped job for one host, at this agent's port, with the cluster job's credentials.
	yaml_to_json "$ROOT/deploy/prometheus.yml" | jq --arg target "${URL#http://}" '
		.scrape_configs |= [.[0] + { authorization: .[1].authorization,
			scrape_interval: "1s", static_configs: [{ targets: [$target] }] }]' >config.yml
	PORT=$(free_port)
	start prometheus --config.file=config.yml --storage.tsdb.path=data \
		--web.listen-address="127.0.0.1:$PORT" 2>prometheus.log
	eventually query_holds 'up{job="cycbpf"} == 1'
	eventually query_holds 'cycbpf_function_share_ratio{symbol="mix"} > 0.5'
	eventually query_holds 'cycbpf_loop_trips{symbol="mix"} > 30 < 50'
	eventually query_holds 'rate(cycbpf_samples_total[5m]) > 0'
	eventually query_holds 'topk(10, avg_over_time(cycbpf_loop_share_ratio[1h]))'
}

@test "go tool pprof reads the endpoint and the export" {
	start_target
	start_agent --every 1s --listen 0
	export PPROF_TMPDIR=$PWD
	run -0 go tool pprof -top "$URL/debug/pprof/profile?seconds=3"
	[[ $output == *"File: doze"*"Type: cpu"*"Duration: 3"* ]]
	[[ $(grep -A1 'flat%' <<<"$output") == *" mix" ]]
	stop_agent

	"$CYCBPF" export --format pprof -o profile.gz out
	run -0 go tool pprof -traces profile.gz
	[[ $(xargs <<<"$output") == *"comm: doze"*"mix work main"* ]]
	run -0 go tool pprof -top -lines profile.gz
	[[ $(grep -A1 'flat%' <<<"$output") == *" mix "*doze.c:[0-9]* ]]
}
