#!/bin/bash
# What user space spends on adding one window to the profile.
# shellcheck source=bench/common.bash
. "$(dirname "$0")/common.bash"

"$BUILD/bench/window"
