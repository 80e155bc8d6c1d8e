# `make picture` profiles the selection sort, and redraws the README's picture of its report.
.PHONY: picture

picture: $(O)/cycbpf $(O)/tests/workloads/sort
	$(Q)cd $(O)/tests/workloads && $(abspath scripts/as-root.sh) env PATH="$(abspath $(O)):$$PATH" \
		python3 $(abspath scripts/picture.py) cycbpf -d 10s -- ./sort > report.svg
	$(Q)mv $(O)/tests/workloads/report.svg docs/
