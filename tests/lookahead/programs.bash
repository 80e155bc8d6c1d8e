# Real programs for checking and timing look-ahead, each busy for at least a second.
# shellcheck disable=SC2034

# The first list is what look-ahead is held to. Of the second, jq and objdump played no part in
# choosing which instructions to model.
MAIN_PROGRAMS=(gzip xz zstd sqlite3 python3 cc1plus gofmt rg)
OTHER_PROGRAMS=(perl jq awk sort objdump clang git)

make_inputs() {
	[ ! -f "$1/text" ] || return 0
	cat /usr/include/linux/*.h /usr/include/c++/*/bits/*.h >"$1/text"
	echo '#include <bits/stdc++.h>
		bool f(std::string s) { return std::regex_match(s, std::regex(s)); }' >"$1/source.cc"
	g++ -E "$1/source.cc" -o "$1/source.ii"
}

# choose_program NAME DIRECTORY: sets the array PROGRAM, and keeps its inputs in the directory.
choose_program() {
	local text=$2/text

	make_inputs "$2"
	case $1 in
	gzip | xz) PROGRAM=("$1" -c "$text" "$text") ;;
	zstd) PROGRAM=(zstd -c -12 --single-thread --no-asyncio "$text" "$text") ;;
	sqlite3) PROGRAM=(sqlite3 :memory: "
		create table t as with recursive n(i) as (select 1 union all select i + 1 from n
			where i < 300000) select i, i * 7919 % 10007 k, hex(i * i) s from n;
		create index by_s on t(s);
		select k, count(*), max(s) from t where s like '%33%' group by k order by 3;
		select count(*) from t a join t b on a.s = b.s where a.k < b.i;") ;;
	python3) PROGRAM=(/usr/bin/python3 -c "
import collections, difflib, json, re
lines = open('$text', errors='replace').readlines()
for at in range(0, len(lines), 400):
    part = lines[at:at + 400]
    words = collections.Counter(w.lower() for l in part for w in re.findall(r'\w+', l))
    json.loads(json.dumps(sorted(words.items())))
    list(difflib.unified_diff(part, part[::-1]))") ;;
	cc1plus) PROGRAM=("$(g++ -print-prog-name=cc1plus)" -quiet -O2 "$2/source.ii" -o -) ;;
	gofmt) PROGRAM=(gofmt -s -l "$(go env GOROOT)/src/cmd/compile/internal/ssa/rewriteAMD64.go") ;;
	rg) PROGRAM=(rg -j1 -n -o -r "\$2 \$1" '(\w+)\s+(\w+)[(;,]' "$text" "$text") ;;
	perl) PROGRAM=(perl -ne "\$n{lc \$_}++ for split /\\W+/; END { print sort keys %n }" "$text") ;;
	jq) PROGRAM=(jq -R 'split(" ") | map({(.): length}) | add' "$text") ;;
	awk) PROGRAM=(awk "{ for (i = 1; i <= NF; i++) n[toupper(\$i)]++; gsub(/[a-f]+_/, 0) }" "$text") ;;
	sort) PROGRAM=(sort --parallel=1 -f -k2 "$text" "$text") ;;
	objdump) PROGRAM=(objdump -d /bin/bash) ;;
	clang) PROGRAM=(clang -O2 -S -w "$2/source.cc" -o -) ;;
	git) PROGRAM=(git --no-pager diff --no-index --patience --word-diff "$text" "$2/source.ii") ;;
	esac
}
