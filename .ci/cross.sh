# What the scripts in .ci/systems share. It needs apt and micromamba, and keeps its files in target/systems.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

root=$PWD
work=$root/target/systems
rust=$work/rust
mkdir -p "$work"

# The latest Rust of which conda-forge has every standard library below.
RUST_VERSION=1.94.0
HOST=x86_64-unknown-linux-gnu
PUBLISHED_CRATE=semver
PUBLISHED_VERSION=1.0.27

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
        for target in $HOST aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-pc-windows-msvc wasm32-unknown-unknown; do
            packages+=("rust-std-$target=$RUST_VERSION")
        done
        micromamba create --yes --quiet --no-deps --prefix "$rust" --channel conda-forge "${packages[@]}"
    fi
    export PATH="$rust/bin:$PATH"
}

# Prints the path of LLVM's profiler runtime for one of Debian's architectures.
profiler_runtime() {
    local folder=$work/profiler-$1
    if [ ! -d "$folder/usr" ]; then
        # Apt gets lists of its own, so the machine gains no architecture.
        mkdir -p "$folder/lists/partial"
        local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
            -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o Dir::State::status=/dev/null)
        (cd "$folder" && "${apt[@]}" update && "${apt[@]}" download libclang-rt-22-dev && dpkg --extract ./*.deb .) >&2
    fi
    find "$folder/usr" -name "libclang_rt.profile-$2.a"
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
        # Only its benchmark has dependencies.
        sed -i '/^\[dev-dependencies/,/^$/d' "$copy/Cargo.toml"
        echo '[workspace]' >>"$copy/Cargo.toml"
    fi
    git init --quiet "$copy"
    echo "$copy"
}

download_published_crate() {
    local user=$work/published
    if [ ! -d "$user/vendor" ]; then
        mkdir -p "$user/src"
        touch "$user/src/lib.rs"
        printf '[package]\nname = "user"\nedition = "2021"\n[workspace]\n[dependencies]\n%s = "=%s"\n' \
            $PUBLISHED_CRATE $PUBLISHED_VERSION >"$user/Cargo.toml"
        (cd "$user" && cargo vendor --quiet >/dev/null)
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
    cargo cov --quiet --lcov=host.info "$@" >/dev/null
    cargo cov --quiet --lcov=target.info --target "$target" "$@" >/dev/null
    same_counts host.info target.info
)

# The runs that every cross target must pass.
compare_all() {
    compare "$1" shop --doctests
    compare "$1" shop --per-test
    compare "$1" $PUBLISHED_CRATE
}
