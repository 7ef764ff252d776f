# Shared by the scripts beside it, which run in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2> /dev/null || getconf _NPROCESSORS_ONLN)}

# With paths counted from here, the tests that build a copy of the project find its objects in the cache.
export CCACHE_BASEDIR=$PWD

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# install_packages [PACKAGE...]: those of scripts/packages.txt and the arguments that are missing.
install_packages() {
  local wanted missing=() package as_root=()
  read -r -a wanted <<< "$(sed 's/#.*//' scripts/packages.txt | tr '\n' ' ') $*"
  if ! command -v apt-get > /dev/null; then
    echo "There is no apt here, so the equivalents of these must be installed already: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo > /dev/null || fail "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # One broken source of someone else's need not stop us; if ours is the broken one, the install says so.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    > /dev/null
}

# Keeps build/venv in step with scripts/requirements.txt.
install_python_packages() {
  if cmp -s scripts/requirements.txt build/venv/requirements.txt; then return; fi
  echo "Installing Python packages in build/venv"
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  build/venv/bin/pip install --quiet --no-compile -r scripts/requirements.txt
  cp scripts/requirements.txt build/venv/requirements.txt
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 first_time=() version
  shift
  version=$(cmake --version | sed -n '1s/[^0-9]*//p')
  [[ $(printf '%s\n' 3.24 "$version" | sort -V | head -1) == 3.24 ]] ||
    fail "CMake $version is older than 3.24; Debian 12 and Ubuntu 24.04 have a newer one, and so has 'pip install cmake'"
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    first_time=(-G Ninja -DACT_BUILD_TESTS=OFF)
    if command -v ccache > /dev/null; then
      first_time+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache)
    fi
  fi
  cmake -S . -B "$folder" --log-level=WARNING --no-warn-unused-cli ${first_time[@]+"${first_time[@]}"} "$@"
}
