# shellcheck shell=bash
# Sourced by the other scripts. Moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# The optional conda-forge environment of `scripts/deps --peers`.
export PEERS=${SERIESFS_PEERS:-${XDG_CACHE_HOME:-$HOME/.cache}/seriesfs/peers}
# That of `scripts/deps --bench`, which holds other releases.
export RIVALS=${XDG_CACHE_HOME:-$HOME/.cache}/seriesfs/rivals
# Lance is built for another Python than the other systems are.
export LANCE=${RIVALS%/*}/lance
# The S3 server of the tests and the benchmark.
export MINIO=${XDG_CACHE_HOME:-$HOME/.cache}/seriesfs/minio

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# build DIRECTORY [MESON OPTION]... builds the program and the Python package, installing what
# they need. Warnings are errors only in CI, since a newer compiler must not stop a user.
build() {
    scripts/deps
    [[ -e $1/build.ninja ]] || meson setup "$@" "-Dwerror=${CI:-false}"
    ninja -C "$1" seriesfs python
}
