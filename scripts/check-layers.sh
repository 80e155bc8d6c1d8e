#!/bin/sh
# Fails if a folder of src/ includes a header from a folder that it may not depend on.
cd "$(dirname "$0")/../src" || exit
status=0
while read -r folder allowed; do
	[ -d "$folder" ] || continue
	if grep -rnE '^#include "[a-z]+/' "$folder" | grep -vE "#include \"($folder|$allowed)/"; then
		echo "src/$folder may include only $allowed" >&2
		status=1
	fi
done <<END
base base
binary base
profile base|binary
capture base|binary|profile
input base|binary|profile
analysis base|binary|profile
output base|binary|profile|analysis
agent base|binary|profile|capture|input|analysis|output
END
exit $status
