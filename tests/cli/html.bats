#!/usr/bin/env bats
load common
load interactive

setup() {
	need_x86
	cd "$BATS_TEST_TMPDIR" || return
	make_recording "$PWD"
}

report() {
	"$CYCBPF" report perf.data "$@"
}

@test "the HTML report works in a browser" {
	report --format html >report.html
	report --format html --view loops --sort trips --top 2 >chosen.html
	report --format html --symbols spin,walk --percentage relative >relative.html
	for how in absolute relative; do
		report --format json --view functions --symbols spin,walk --percentage $how >$how.json
	done
	for format in html json; do
		report --format $format --view branches --top 2 --symbols spin,walk --percentage relative \
			>branches.$format
	done
	rm ./*.s
	report --format html >no-source.html
	rm ./*app
	report --format html >no-binary.html
	# Debian's own Python, which has its selenium.
	/usr/bin/python3 -B "$ROOT/tests/browser/report_test.py"
}

@test "a saved profile gives the same page as its recording" {
	report --format html -o saved.cyc >first.html
	"$CYCBPF" report saved.cyc --format html | cmp - first.html
}

@test "a closed pipe ends the HTML report quietly" {
	report --format html 2>stderr | head -c 15 >start
	[ "$(cat start)" = "<!DOCTYPE html>" ]
	[ ! -s stderr ]
}
