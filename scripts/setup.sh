# shellcheck shell=bash
# Set-up that the other scripts share. Source it from the top of the checkout.

build_packages=(g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libhdf5-dev
  libboost-program-options-dev libhwy-dev libfmt-dev nlohmann-json3-dev libxxhash-dev
  libdeflate-dev liblzf-dev libutf8proc-dev zlib1g-dev libarchive-dev)

missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

# Installs the Debian packages that are missing. Without root, lists them and fails.
need_packages() {
  command -v dpkg-query >/dev/null || return 0 # Elsewhere, CMake says what it cannot find.
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    printf 'Some packages are missing. Install them, then run this again:\n' >&2
    printf '  sudo apt-get update && sudo apt-get install %s\n' "${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}"
  apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      "${missing[@]}" >/dev/null
}

# Installs a requirements file into build/venv, and puts that first on PATH.
need_python() {
  need_packages python3-venv || return
  [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
  local stamp=build/venv/${1//\//-}
  if ! cmp -s "$1" "$stamp"; then
    build/venv/bin/pip install -q -r "$1" && cp "$1" "$stamp"
  fi
  export PATH=$PWD/build/venv/bin:$PATH
}

# Sets with_parquet to CMake's options for it. Debian has no Arrow, so it comes from pyarrow.
need_arrow() {
  need_python scripts/requirements-arrow.txt || return
  local folder
  folder=$(python -c 'import pyarrow as p; p.create_library_symlinks(); print(p.__path__[0])')
  with_parquet=(-DKINFILL_PARQUET=ON -DCMAKE_INCLUDE_PATH="$folder/include"
    -DCMAKE_LIBRARY_PATH="$folder")
}

# configure_in FOLDER [CMAKE OPTIONS...]
configure_in() {
  local folder=$1 generator=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
}

# build_in FOLDER [CMAKE OPTIONS...]
build_in() {
  configure_in "$@" && cmake --build "$1" --parallel "$(nproc)"
}

# Builds the Python package too. It needs nanobind in build/venv.
build_with_python() {
  build_in build -DKINFILL_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/venv/bin/python" "$@"
}

build_program() {
  need_packages "${build_packages[@]}" "$@" && need_arrow && build_in build "${with_parquet[@]}"
}
