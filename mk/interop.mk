# Slow checks against the real programs that cycbpf is meant to work with.
INTEROP ?= tests/interop
KUBERNETES ?= $(O)/kubernetes

.PHONY: interop soak

interop: $(KUBERNETES)/bin/kube-apiserver
	$(Q)scripts/install-packages.sh build test interop pgo
	$(Q)$(MAKE) -j$(JOBS) test-programs
	$(Q)scripts/as-root.sh env BUILD=$(abspath $(O)) KUBERNETES=$(abspath $(KUBERNETES)) \
		bats --print-output-on-failure $(INTEROP)

# Debian has no API server, and its Prometheus cannot discover pods. Without micromamba, the tests
# that need them are skipped.
$(KUBERNETES)/bin/kube-apiserver:
	$(Q)! command -v micromamba > /dev/null || micromamba create -qy -p $(abspath $(KUBERNETES)) \
		-c conda-forge kubernetes-server kubernetes-client etcd prometheus

soak:
	$(Q)scripts/install-packages.sh build test
	$(Q)$(MAKE) -j$(JOBS) test-programs
	$(Q)scripts/as-root.sh bench/soak.py $(O) $(SOAK_FLAGS)
