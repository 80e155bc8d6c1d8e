#!/bin/bash
for name in cycles:upp cpu-clock/period=50000/k r20c4 br_inst_retired.near_taken \
	'cpu_atom/event=0xc4,umask=32,inv,ldlat=3,period=1009,name=x/u' \
	cpu_atom/cpu-cycles,config1=1,config2=2,rc4/; do
	printf %s "$name" >"${name//\//_}"
done
