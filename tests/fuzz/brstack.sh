#!/bin/bash
# shellcheck source=tests/fuzz/recordings.bash
. "$(dirname "$0")/recordings.bash"

write_seeds --text
printf '%s\r\n' '# a comment' 'my prog 7/8 [003] 12.5: 1000 r20c4:u: 1014 f+0x4 (/a) 0x1020(/a)/0x1010(/a)/PN/X/A/3/COND/-' \
	'7 1000 1014 0x1020/0x1010' '1014 0x1020/0x1010/M' >seed-fields
