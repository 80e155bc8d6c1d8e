#!/bin/bash
# shellcheck source=tests/fuzz/recordings.bash
. "$(dirname "$0")/recordings.bash"

write_seeds
write_seeds --pipe
write_seeds --zstd
