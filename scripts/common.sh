# shellcheck shell=bash
# Installing and building, for scripts/run, scripts/test and .ci/run to source.
#
#   SEPTA_BUILD_DIR     where to build; default: build/ in the checkout
#   SEPTA_CMAKE_FLAGS   more options for CMake, such as -DSEPTA_CUDA=OFF
#   SEPTA_JOBS          compilers to run at once; default: as many as cores and memory allow

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034  # these are for the scripts that source this file
{
  build_dir=${SEPTA_BUILD_DIR:-$root/build}
  build_packages=(
    g++ cmake ninja-build libvtk9-dev libhdf5-openmpi-dev libopenmpi-dev libyaml-cpp-dev
    libmuparser-dev libcli11-dev zlib1g-dev nlohmann-json3-dev libfmt-dev doctest-dev libfftw3-dev
    libopenblas-dev liblapacke-dev libsuperlu-dev libminizip-dev libpng-dev libicu-dev
    libnetcdf-mpi-dev libgeotiff-dev libtiff-dev pkg-config openmpi-bin
    python3-dev pybind11-dev libdlpack-dev
  )
  test_packages=(
    python3-vtk9 python3-h5py python3-scipy python3-matplotlib python3-pytest dpkg-dev file python3-jsonschema
    python3-yaml python3-netcdf4 python3-tifffile python3-xarray python3-pandas python3-tqdm
    python3-opm-common
  )
}

# NVIDIA's installer does not put its compiler on the path.
if ! command -v nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then
  PATH=$PATH:/usr/local/cuda/bin
fi

say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$1" 2>/dev/null) == installed* ]]
}

# install_missing PACKAGE...
install_missing() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu; going on as if the likes of these were installed: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet -o DPkg::Lock::Timeout=300)
  if (($(id -u) != 0)); then
    say "Without root, conda can supply the packages instead: see docs/install.md"
    command -v sudo >/dev/null ||
      die "packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing missing packages: ${missing[*]}"
  # The lists of a fresh machine are empty or stale. One unreachable source need not be fatal.
  "${apt[@]}" update >&2 || say "Some package lists could not be updated; trying all the same"
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install: ${missing[*]}"
}

# True if the active conda environment has what environment.yml lists; for "build", less the tests'.
environment_serves() {
  [[ -d ${CONDA_PREFIX:-}/conda-meta ]] || return 1
  local package missing=() last='$'
  [[ $1 != build ]] || last='/For the tests/'
  while read -r package; do
    compgen -G "$CONDA_PREFIX/conda-meta/$package-[0-9]*.json" >/dev/null || missing+=("$package")
  done < <(sed -n "1,${last}s/^  - \([^ ]*\).*/\1/p" "$root/environment.yml")
  if ((${#missing[@]} > 0)); then
    say "Not using the environment $CONDA_PREFIX, which lacks: ${missing[*]}"
    say "To use it, run: conda env update --prefix $CONDA_PREFIX --file $root/environment.yml"
    return 1
  fi
  say "Using the environment $CONDA_PREFIX"
  export CMAKE_PREFIX_PATH=$CONDA_PREFIX${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

# One job a core, but no more than memory allows: nvcc takes up to 2 GB.
build_jobs() {
  if [[ -n ${SEPTA_JOBS:-} ]]; then
    echo "$SEPTA_JOBS"
    return
  fi
  local cores kilobytes limit jobs
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  kilobytes=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true) # a container's share
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kilobytes)); then
    kilobytes=$((limit / 1024))
  fi
  jobs=$((kilobytes / 2000000))
  echo $((jobs < 1 ? 1 : jobs < cores ? jobs : cores))
}

# configure DIR [CMAKE OPTION]...; speaks only when it fails, or leaves CUDA out.
configure() {
  local dir=$1 flags is_new=false
  shift
  read -ra flags <<<"${SEPTA_CMAKE_FLAGS:-}"
  # A folder that was configured by hand keeps its generator.
  [[ -f $dir/CMakeCache.txt ]] || is_new=true flags+=(-G Ninja)
  mkdir -p "$dir"
  if ! cmake -S "$root" -B "$dir" "${flags[@]}" "$@" >"$dir/configure.log" 2>&1; then
    cat "$dir/configure.log" >&2
    # The next try may be in another environment, with other compilers.
    if $is_new; then rm -f "$dir/CMakeCache.txt"; fi
    die "CMake could not configure $dir"
  fi
  sed -n 's/^Septa builds for/==> &/p' "$dir/configure.log" >&2
}

# build DIR TARGET [CMAKE OPTION]...
build() {
  local dir=$1 target=$2
  shift 2
  say "Building $target in $dir"
  configure "$dir" "$@"
  cmake --build "$dir" --target "$target" --parallel "$(build_jobs)" >&2
}
