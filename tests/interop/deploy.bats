#!/usr/bin/env bats
# The files in deploy/, against Kubernetes's API server, runc and systemd's checker.

load common

teardown() {
	[ ! -d runc ] || runc --root runc delete --force "cycbpf-test-$$"
	stop_started
	[ -z "${CGROUP-}" ] || echo 1 >"$CGROUP/cgroup.kill"
	remove_cgroups
}

kubectl() {
	"$KUBERNETES/bin/kubectl" --kubeconfig=/dev/null --cache-dir=cache --token=admin \
		--server="https://127.0.0.1:$PORT" --certificate-authority=certs/apiserver.crt "$@"
}

start_api_server() {
	local etcd peer

	etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) PORT=$(free_port)
	start "$KUBERNETES/bin/etcd" --data-dir=etcd --listen-client-urls="$etcd" \
		--advertise-client-urls="$etcd" --listen-peer-urls="$peer" 2>etcd.log
	openssl genrsa -out accounts.key 2048
	echo admin,admin,1,system:masters >tokens.csv
	start "$KUBERNETES/bin/kube-apiserver" --etcd-servers="$etcd" --cert-dir=certs \
		--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port="$PORT" \
		--endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
		--token-auth-file=tokens.csv --service-account-issuer=test \
		--service-account-key-file=accounts.key \
		--service-account-signing-key-file=accounts.key 2>apiserver.log
	eventually kubectl get --raw /readyz &>/dev/null
}

# Does what the controllers and a kubelet would, with the test's agent standing for the container.
make_pod() {
	kubectl -n cycbpf create serviceaccount default
	kubectl -n cycbpf get daemonset cycbpf -o json | jq --argjson port "${URL##*:}" '
		.spec.template + { apiVersion: "v1", kind: "Pod" } | .metadata.name = "one" |
		.spec.nodeName = "node" | .spec.containers[0].ports[0].containerPort = $port' |
		kubectl -n cycbpf create --warnings-as-errors -f -
	kubectl -n cycbpf patch pod one --subresource=status -p '{"status": {"podIP": "127.0.0.1"}}'
}

@test "the API server accepts the manifests and their pod, which Prometheus finds and scrapes" {
	[ -x "$KUBERNETES/bin/kube-apiserver" ] || skip "micromamba is needed to get kube-apiserver"
	start_api_server
	kubectl apply --validate=strict --warnings-as-errors -f "$ROOT/deploy/kubernetes.yaml"
	(umask 077 && openssl rand -hex 32 >cycbpf-token)
	kubectl -n cycbpf create secret generic cycbpf-token --from-file=token=cycbpf-token

	start_target
	start_agent --every 1s --listen 0 --token-file cycbpf-token
	make_pod
	yaml_to_json "$ROOT/deploy/prometheus-kubernetes.yml" | jq --arg port "$PORT" '
		.scrape_configs[0] |= (.scrape_interval = "1s" | .kubernetes_sd_configs[0] += {
			api_server: "https://127.0.0.1:\($port)", bearer_token: "admin",
			tls_config: { ca_file: "certs/apiserver.crt" } })' >config.yml
	start_prometheus "$KUBERNETES/bin/prometheus" config.yml
	eventually query_holds "cycbpf_function_share_ratio{instance='node', symbol='mix',
		container_id='$CONTAINER'}"
}

@test "what the Containerfile copies is enough to build a program that runs in its image" {
	mkdir -p source/deploy
	while read -ra words; do
		(cd "$ROOT" && cp -r "${words[@]:1:${#words[@]}-2}" "$BATS_TEST_TMPDIR${words[-1]}")
	done < <(grep '^COPY .* /source' "$ROOT/deploy/Containerfile")
	sed -n '/install-packages/d; s| /| ./|g; s/^RUN //p' "$ROOT/deploy/Containerfile" >steps
	MAKEFLAGS='' sh -e steps
	chroot image /usr/bin/cycbpf --version
}

# The manifest's container for runc. It shares our loopback, and profiles only CGROUP.
write_runc_config() {
	yaml_to_json "$ROOT/deploy/kubernetes.yaml" |
		jq 'select(.kind == "DaemonSet") | .spec.template.spec' >pod.json
	runc spec
	jq --slurpfile pod pod.json --arg cgroup "$CGROUP" --arg here "$PWD" --arg port "$(free_port)" '
		$pod[0].containers[0] as $container | $container.securityContext as $security |
		($security.capabilities.add | map("CAP_" + .)) as $capabilities |
		.process += {
			terminal: false,
			rlimits: [],
			user: { uid: $security.runAsUser, gid: 0 },
			noNewPrivileges: ($security.allowPrivilegeEscalation | not),
			capabilities: { bounding: $capabilities, effective: $capabilities,
				permitted: $capabilities },
			args: (["/usr/bin/cycbpf"] + ($container.args | map(
				sub("\\$\\(NODE_NAME\\)"; "node") | sub("\\$\\(POD_IP\\)"; "127.0.0.1") |
				sub("9464"; $port))) + ["--every=1s", "--cgroup", $cgroup]) } |
		.root.readonly = $security.readOnlyRootFilesystem |
		.linux.namespaces = [{ type: ("mount", "ipc", "uts", "cgroup",
			if $pod[0].hostPID then empty else "pid" end) }] |
		.mounts |= map(select(.type != "cgroup")) + ($container.volumeMounts | map({
			destination: .mountPath,
			source: { profiles: "\($here)/out", token: "\($here)/secret",
				cgroups: "/sys/fs/cgroup" }[.name],
			options: ["rbind", if .readOnly then "ro" else "rw" end] }))' config.json >edited
	mv edited config.json
}

@test "the agent works under runc with the manifest's capabilities and the image's files" {
	make_cgroups
	mkdir out secret private
	echo sesame >secret/token
	"$ROOT/deploy/make-root.sh" "$CYCBPF" rootfs
	write_runc_config

	# The hardest tenant to read: another user's, in a root of its own, its file private and gone.
	"$ROOT/deploy/make-root.sh" "$WORKLOADS/doze" private
	chown -R 1234 private
	chmod -R go= private
	start_tenant chroot --userspec=1234:1234 private /usr/bin/doze 20000 20
	eventually grep -qx doze "/proc/$STARTED/comm"
	rm private/usr/bin/doze

	start runc --root runc run --pid-file pid "cycbpf-test-$$" 2>agent.log
	await_agent
	[ "$(setpriv --list-caps | awk -v mask="$((0x$(awk '/CapEff/ { print $2 }' "/proc/$(<pid)/status")))" \
		'int(mask / 2 ^ (NR - 1)) % 2 { print toupper($1) }' | sort)" = \
		"$(jq -r '.containers[0].securityContext.capabilities.add[]' pod.json | sort)" ]
	[ "$(status_of /healthz)" = 200 ]
	[ "$(status_of /metrics)" = 401 ]
	eventually has_files 3
	get /metrics -H 'Authorization: Bearer sesame' |
		grep "^cycbpf_loop_share_ratio{container_id=\"$CONTAINER\".*symbol=\"mix\""
	runc --root runc kill "cycbpf-test-$$" TERM
	wait "$STARTED"
	run -0 --separate-stderr "$CYCBPF" report --view functions --format json out
	json_is ".functions[0] | [.symbol, .container] == [\"mix\", \"$CONTAINER\"]"
}

@test "systemd accepts the unit, whose capabilities are the manifest's and SYS_ADMIN" {
	sed "s|/usr/bin/cycbpf|$CYCBPF|" "$ROOT/deploy/cycbpf-agent.service" >cycbpf-agent.service
	run -0 systemd-analyze verify --man=no ./cycbpf-agent.service
	[[ $output != *cycbpf-agent* ]]
	systemd-analyze security --offline=true --threshold=40 ./cycbpf-agent.service
	diff <(grep ^CapabilityBoundingSet cycbpf-agent.service | grep -oP 'CAP_\K\w+' |
		grep -vx SYS_ADMIN | sort) \
		<(yaml_to_json "$ROOT/deploy/kubernetes.yaml" |
			jq -r '.. | .capabilities?.add[]?' | sort)
}

@test "the agent works under systemd with the unit's restrictions" {
	start_target
	mkdir units state "$CGROUP/systemd"
	sed "s|/etc/default/cycbpf$|$PWD/options|" "$ROOT/deploy/cycbpf-agent.service" |
		sed "s|/usr/bin/cycbpf|$CYCBPF|; /^\[Service/a StandardError=file:$PWD/agent.log" \
			>units/cycbpf-agent.service
	echo '[Unit]' | tee units/{basic,shutdown}.target >/dev/null
	echo "CYCBPF_OPTIONS=--every 1s --listen 0 --cgroup /sys/fs/cgroup/${TENANT##*/}" >options

	# A manager of our own, which sees only these units, its own /run and the test's cgroups.
	# shellcheck disable=SC2016
	start sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$CGROUP" \
		unshare --mount --cgroup sh -ec 'mount -t tmpfs none /run
			mkdir -p /run/systemd/system /run/user
			ln -s /run/user/systemd/inaccessible /run/systemd
			mount -t cgroup2 none /sys/fs/cgroup
			echo $$ >/sys/fs/cgroup/systemd/cgroup.procs
			exec env -i HOME="$PWD" XDG_RUNTIME_DIR=/run/user XDG_CONFIG_HOME="$PWD/state" \
				SYSTEMD_UNIT_PATH="$PWD/units" SYSTEMD_GENERATOR_PATH=/nonexistent \
				SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/nonexistent \
				/lib/systemd/systemd --user --unit=cycbpf-agent.service \
				--log-target=null' 2>systemd.log
	await_agent
	eventually metrics_match '^cycbpf_loop_share_ratio\{.*symbol="mix".*line="doze\.c:'
	agent=$(cat "$CGROUP"/systemd/*/cycbpf-agent.service/cgroup.procs | head -n 1)
	grep -q '^Seccomp:.2' "/proc/$agent/status"
	run ! touch "/proc/$agent/root$PWD/written"
	blames_mix state/cycbpf
}
