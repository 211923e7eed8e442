# shellcheck shell=bash
# What the run scripts share: installing packages, configuring and building. All of it reports on stderr, and none of
# it changes the working directory. LAMINA_BUILD_DIR moves the build out of build/.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LAMINA_BUILD_DIR:-$root/build}
# shellcheck disable=SC2034  # for the scripts that set up tools
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/lamina
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1 </dev/null) || status=$?
  ((status == 0)) || say "$output"
  return "$status"
}

# Installs those of the Debian packages that are missing. On other systems CMake fetches the libraries.
install_packages() {
  has dpkg-query && has apt-get || return 0
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120)
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing missing packages: ${missing[*]}"
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  quietly "${apt[@]}" update || say "Could not refresh the package lists; using the present ones."
  quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
    say "Could not install them; going on without. As root, run: apt-get install ${missing[*]}"
}

# Installs what one part of the project (EXAMPLES, TESTS or BENCH) needs.
install_for() {
  local packages=(libeigen3-dev nlohmann-json3-dev libstb-dev libcli11-dev)
  has ninja || packages+=(ninja-build)
  case $1 in
    TESTS)
      packages+=(catch2)
      has ffmpeg || packages+=(ffmpeg)
      ;;
    BENCH) packages+=(libbenchmark-dev) ;;
  esac
  install_packages "${packages[@]}"
  has cmake || die "CMake 4.4 or later is needed: https://cmake.org/download"
}

# configure PART [CMAKE ARGUMENTS]: adds a part to the build directory. Parts that nobody asked for stay off, and so
# need no packages.
configure() {
  local option=LAMINA_BUILD_$1 first=()
  install_for "$1"
  shift
  if [[ ! -f $build/CMakeCache.txt ]]; then
    first=(-DLAMINA_BUILD_TESTS=OFF -DLAMINA_BUILD_EXAMPLES=OFF)
    if has ninja; then first+=(-G Ninja); fi
  elif (($# == 0)) && [[ -f $build/build.ninja || -f $build/Makefile ]] &&
    grep -qx "$option:BOOL=ON" "$build/CMakeCache.txt"; then
    return 0
  fi
  say "Configuring $build"
  quietly cmake -S "$root" -B "$build" ${first[@]+"${first[@]}"} "-D$option=ON" "$@"
}

# Builds the targets. It shows progress and diagnostics, and nothing when all is up to date.
compile() {
  cmake --build "$build" --parallel "$jobs" --target "$@" </dev/null 2>&1 |
    { grep --line-buffered -Ev 'no work to do|Re-checking globbed|Built target' || true; } >&2
}
