# The self-test must tell a recorder that plays its loops rightly from one that does not.
# shellcheck shell=dash
# program: objdump

# Without randomisation, this is where the kernel loads cycbpf.
BASE=0x555555554000
echo 0 >/proc/sys/kernel/randomize_va_space

# branches TRIPS PLAYED: the taken branches of one call of that loop, if it goes round PLAYED times.
branches() {
	local played="$2" caller

	# shellcheck disable=SC2046
	set -- $(objdump -d --no-show-raw-insn --disassemble="loop_of_$1" /bin/cycbpf |
		awk '/>:$/ { print $1 } $2 == "jne" { print $1, $3 } $2 ~ /^ret/ { print $1 }' | tr -d :)
	caller=$((BASE + 0x$MAIN))
	printf '0x%x/0x%x/P/-/-/3/\n' $caller $((BASE + 0x$1))
	yes "$(printf '0x%x/0x%x/P/-/-/3/' $((BASE + 0x$2)) $((BASE + 0x$3)))" | head -n $((played - 1))
	printf '0x%x/0x%x/P/-/-/3/\n' $((BASE + 0x$4)) $caller
}

# play TRIPS TRIPS TRIPS: has the mock play a stack from each point of a round of the three loops,
# in strides, so that a few samples are a fair choice too.
play() {
	{ branches 5 "$1" && branches 20 "$2" && branches 100 "$3"; } | awk '{ entry[NR - 1] = $0 } END {
		for (at = 0; at < 41 * NR; at += 41)
			for (age = 0; age < 16; age++)
				printf "%s%s", entry[(at + NR - age) % NR], age < 15 ? " " : "\n"
	}' >stacks
	mock_pmu repeat stacks >/dev/null
}

# The verdicts on the recorder's two sources. Look-ahead is too slow here to be judged.
self_test() {
	cycbpf doctor --self-test >err 2>&1 || echo "exit status $?" >>err
	cat err
	said "^snapshot: $1"
	said "^records: $1"
}

MAIN=$(objdump -t /bin/cycbpf | awk '$NF == "main" { print $1 }')
use_mock depth=16

play 5 20 100
self_test pass
said 'recorder  *16 entries'
said 'would use snapshot'

play 5 40 100
self_test FAIL
said '^  *5  .* pass$'
said '^  *20  *~*[34][0-9].* FAIL$'
said 'exit status 1'
