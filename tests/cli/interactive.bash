# The recording that the tests of top and of the HTML report look at.
# shellcheck disable=SC2034

HOSTILE_SYMBOL=$'evil</script><img/src=x/onerror=alert(1)>\e]0;owned\a\e[31m'
HOSTILE_LINE=$'</script><script>alert(2)</script><!-- \e]0;owned\a'

# A function whose loop runs from offset 2 to 7, and that returns at 9.
counting_function() {
	cat <<-END
		.type $1, @function
		$1: xor %eax, %eax
		1: inc %eax # $2
		cmp \$$3, %eax
		jne 1b
		ret
		.size $1, . - $1
	END
}

# Writes DIRECTORY/perf.data. main calls spin, walk and a function with a hostile name, whose loops
# have 10, 4 and 2 trips of 3, 5 and 6 cycles, so that spin takes the most time.
make_recording() {
	local source="$1/<b>loops.s" program="$1/<i>app"

	{
		counting_function spin "the hot line" 10
		counting_function walk "the warm line" 4
		counting_function evil "$HOSTILE_LINE" 2
		printf '%s\n' .globl\ main '.type main, @function' 'main: call spin' 'call walk' \
			'call evil' 'jmp main' '.size main, . - main'
	} >"$source"
	gcc -g -Wl,--build-id,-z,noexecstack "$source" -o "$program"
	"$TOOLS/mkperf" "$1/perf.data" $'process 100 <u>\e[7mcomm' "map $program" \
		"trace calls=main+5 2000*( main>spin:1 9*( spin+7>spin+2:3 ) spin+9>main+5:3/M \
		main+5>walk:1 3*( walk+7>walk+2:5 ) walk+9>main+10:5 \
		main+10>evil:1 evil+7>evil+2:6 evil+9>main+15:6 main+15>main:1 )"
	objcopy --redefine-sym "evil=$HOSTILE_SYMBOL" "$program"
}

need_x86() {
	[ "$(uname -m)" = x86_64 ] || skip "the program in the recording is written for x86-64"
}
