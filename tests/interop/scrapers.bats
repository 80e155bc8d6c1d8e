#!/usr/bin/env bats
# Prometheus and pprof, against a live agent.

load common

@test "promtool accepts the scrape configuration and the metrics" {
	promtool check config "$ROOT/deploy/prometheus.yml"

	cp "$WORKLOADS/doze" $'a"} 1\\\e\xff'
	start_target "$PWD/"$'a"} 1\\\e\xff'
	start_agent --every 1s --listen 0
	eventually metrics_match '^cycbpf_loop_trips\{'
	get /metrics | promtool check metrics
}

@test "Prometheus scrapes the agent" {
	start_target
	start_agent --every 2s --listen 0
	sed "s/127.0.0.1:9464/${URL#http://}/; s/60s/1s/" "$ROOT/deploy/prometheus.yml" >config.yml
	start_prometheus prometheus config.yml
	eventually query_holds 'up{job="cycbpf"} == 1'
	eventually query_holds 'cycbpf_function_share_ratio{symbol="mix"} > 0.5'
	eventually query_holds 'cycbpf_loop_trips{symbol="mix"} > 30 < 50'
	eventually query_holds 'rate(cycbpf_samples_total[5m]) > 0'
	eventually query_holds 'topk(10, sum_over_time(cycbpf_loop_share_ratio[1h]))'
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

@test "the queries of docs/production.md work as written, but for the directory and the port" {
	ln -s "$WORKLOADS/doze" python3
	start_target ./python3
	start_agent --every 1s --listen 0
	eventually metrics_match '^cycbpf_loop_share_ratio'
	commands_of production.md | grep -E '^(cycbpf (report|export)|curl|go) ' |
		sed "s|/var/lib/cycbpf|out|; s|http://127.0.0.1:9464|$URL|" >queries
	[ "$(wc -l <queries)" = 5 ]
	PATH=$(dirname "$CYCBPF"):$PATH PPROF_TMPDIR=$PWD bash -ex queries
}
