# What the scripts in .ci/systems share. It needs apt and micromamba, and keeps its files in target/systems.
# shellcheck shell=bash
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

root=$PWD
work=$root/target/systems
rust=$work/rust
mkdir -p "$work"

# The latest Rust of which conda-forge has every standard library below.
RUST_VERSION=1.94.0
HOST=x86_64-unknown-linux-gnu
PUBLISHED_CRATE=strsim
PUBLISHED_VERSION=0.11.1

apt_install() {
    if ! dpkg --status "$@" >/dev/null 2>&1; then
        local as_root
        as_root=$([ "$(id -u)" = 0 ] || echo sudo)
        $as_root apt-get update -qq
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
    fi
}

# Puts our two programs on the PATH. COVSNAP_PROGRAMS may name a folder that has them already.
use_our_programs() {
    if [ -z "${COVSNAP_PROGRAMS:-}" ]; then
        cargo build --locked --quiet -p covsnap-cov -p covsnap-snap
    fi
    export PATH="${COVSNAP_PROGRAMS:-$root/target/debug}:$PATH"
}

# Puts a Rust with the standard libraries of other systems on the PATH.
use_cross_rust() {
    if [ ! -x "$rust/bin/rustc" ]; then
        local packages=("rust=$RUST_VERSION" "rust-src=$RUST_VERSION") target
        for target in $HOST aarch64-unknown-linux-gnu {aarch64,x86_64}-apple-darwin \
            x86_64-pc-windows-msvc wasm32-unknown-unknown; do
            packages+=("rust-std-$target=$RUST_VERSION")
        done
        micromamba create --yes --quiet --no-deps --prefix "$rust" --channel conda-forge "${packages[@]}"
    fi
    export PATH="$rust/bin:$PATH"
}

# Compiles the standard library of a target for which no package has one: `build_std TARGET PROFILER_RUNTIME`.
build_std() {
    local crate=$work/std libraries=$rust/lib/rustlib/$1/lib
    mkdir -p "$crate/src" "$libraries"
    printf '[package]\nname = "empty"\nedition = "2021"\n[workspace]\n' >"$crate/Cargo.toml"
    touch "$crate/src/lib.rs"
    RUSTC_BOOTSTRAP=1 LLVM_PROFILER_RT_LIB=$2 cargo build --quiet --manifest-path "$crate/Cargo.toml" --target "$1" \
        --release --config profile.release.opt-level=0 \
        -Zbuild-std=std,test,panic_abort,profiler_builtins -Zbuild-std-features=backtrace,panic-unwind,profiler
    find "$crate/target/$1/release/deps" \( -name '*.rlib' -o -name '*.rmeta' \) ! -name 'libempty*' \
        -exec cp -t "$libraries" {} +
}

has_std() {
    compgen -G "$rust/lib/rustlib/$1/lib/libstd-*.rlib" >/dev/null
}

# Prints the folder of a fresh copy of a fixture, or of the published crate.
copy_of() {
    local origin=$root/fixtures/$1 copy=$work/projects/$1
    if [ "$1" = $PUBLISHED_CRATE ]; then
        download_published_crate
        origin=$work/published/vendor/$1
    fi
    rm -rf "$copy"
    mkdir -p "$copy"
    tar --create --directory "$origin" --exclude ./target . | tar --extract --directory "$copy"
    if [ "$1" = $PUBLISHED_CRATE ]; then
        # Cargo warns of a crate that names no edition.
        sed -i 's/^\[package\]$/&\nedition = "2015"/' "$copy/Cargo.toml"
        echo '[workspace]' >>"$copy/Cargo.toml"
    fi
    git init --quiet "$copy"
    echo "$copy"
}

download_published_crate() {
    local user=$work/published
    if [ ! -d "$user/vendor/$PUBLISHED_CRATE" ]; then
        mkdir -p "$user/src"
        touch "$user/src/lib.rs"
        printf '[package]\nname = "user"\nedition = "2021"\n[workspace]\n[dependencies]\n%s = "=%s"\n' \
            $PUBLISHED_CRATE $PUBLISHED_VERSION >"$user/Cargo.toml"
        (cd "$user" && cargo vendor --quiet >/dev/null)
    fi
}

# Runs a command, and shows its output only if it fails or warns.
quietly() {
    local output
    if ! output=$("$@" 2>&1) || grep --quiet --ignore-case -E '^warning|LLVM Profile' <<<"$output"; then
        printf '%s\n%s\n' "$*" "$output" >&2
        return 1
    fi
}

# Fails unless two LCOV files have the same lines, with the same counts.
same_counts() {
    diff <(grep -E '^(SF|DA):' "$1") <(grep -E '^(SF|DA):' "$2")
    grep --quiet '^DA:.*,[1-9]' "$2"
    echo "$(basename "$PWD"): $(grep --count '^DA:' "$2") lines have the host's counts"
}

# Measures a project for the host and for a target, and compares the two: `compare TARGET PROJECT [FLAG..]`.
compare() (
    local target=$1 copy
    copy=$(copy_of "$2")
    shift 2
    cd "$copy"
    quietly cargo cov --lcov=host.info "$@"
    quietly cargo cov --lcov=target.info --target "$target" "$@"
    same_counts host.info target.info
)

# A test that never ends is stopped by each limit, and keeps what it had counted.
stops_at_limits() (
    cd "$(copy_of shop)"
    echo 'pub fn spin() { loop { std::hint::black_box(()) } } #[test] fn endless() { spin() }' >>src/lib.rs
    for limit in --max-steps=5000 --timeout=5s; do
        local status=0
        cargo cov --target "$1" --lib endless $limit --lcov=target.info >log 2>&1 || status=$?
        if [ $status != 100 ] || ! grep --quiet '^FNDA:1,shop::spin$' target.info; then
            cat log >&2
            return 1
        fi
        echo "$limit stops a test, and its counts are kept"
    done
)

# The runs that every cross target must pass.
compare_all() {
    compare "$1" shop --doctests
    compare "$1" shop --per-test
    compare "$1" $PUBLISHED_CRATE --tests
    stops_at_limits "$1"
}
