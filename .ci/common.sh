# shellcheck shell=bash
# What .ci/run and .ci/lint share: compiling outside CMake, against Debian's packages.
# shellcheck source=.build/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../.build/common.sh"

# shellcheck disable=SC2034
llvm=22  # the version of Clang and its tools
# Catch2's and Google Benchmark's macros use __COUNTER__.
# shellcheck disable=SC2034
flags=(-std=c++23 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Wno-c2y-extensions -DLAMINA_PRECOMPILED
  -I "$root/include" -I "$root/tests" -I "$root/examples" -I "$root/bench"
  -isystem /usr/include/eigen3 -isystem /usr/include/stb
  "-DLAMINA_TEST_DATA=\"$root/tests/data\"" "-DLAMINA_WORKLOADS=\"$root/bench/workloads\""
  "-DLAMINA_LAYER_ROWS=\"$root/bench/layers\"")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# unite NAME FILES: writes a translation unit that includes the files, and prints its path.
unite() {
  local unit=$scratch/$1.cpp
  shift
  printf '#include "%s"\n' "$@" | sort -u >"$unit"
  echo "$unit"
}

# for_each COMMAND... -- reads paths from stdin and runs the command on each, in place of {}, on all cores.
for_each() { xargs -r -d '\n' -P "$jobs" -I {} "$@"; }
