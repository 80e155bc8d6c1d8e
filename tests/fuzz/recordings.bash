# write_seeds MKPERF_OPTION...: recordings that between them have every kind of record and entry.
write_seeds() {
	local name=seed${*// /} stack='0x1020>0x1010:3 0x1020>0x1010:3/M 0x1004>0x1010/U'

	"$BUILD/tests/tools/mkperf" "$@" "$name-plain" 'map /a 0x1000 0x1000 id=aabbccdd' "sample x=9 $stack"
	"$BUILD/tests/tools/mkperf" "$@" "$name-tasks" 'event cycles' 'map //anon 0x1000 0x1000' \
		'fork 7' 'process 7 child' round 'time 5' 'exec other' 'map [vdso] 0x1010 8' \
		"sample calls=0x1008,0x1018 $stack" 'lost 3' exit
	"$BUILD/tests/tools/mkperf" "$@" "$name-events" 'event cpu_core/cycles/' \
		'event cpu_atom/taken/ filter=call' 'event instructions filter=none' sample \
		'map [kernel.kallsyms]_text 0xffffffff81000000 0x1000' 'event cpu_atom/taken/' \
		'sample 0xffffffff81000010>0x1000:9/A 0x1020>0x1040:1/N 0x1020>0x1040/W 0>0'
}
