# Rust's own programs for Windows, and ours beside them. It comes after set-up.sh.
# shellcheck shell=bash disable=SC2154

# The latest Rust for Windows that conda-forge has.
WINDOWS_RUST_VERSION=1.93.1

windows_rust=$work/windows-rust
cargo_home=$work/windows-cargo-home
# COVSNAP_WINDOWS_PROGRAMS may name a folder that has our two programs already.
programs=${COVSNAP_WINDOWS_PROGRAMS:-$work/windows-build/$target/debug}

# Prints the path by which a Windows program knows a file.
on_windows() {
    echo "Z:${1//\//\\}"
}

use_windows_cargo() {
    if [ ! -e "$windows_rust/Library/bin/cargo.exe" ]; then
        micromamba create --yes --quiet --platform win-64 --prefix "$windows_rust" --channel conda-forge \
            "rust=$WINDOWS_RUST_VERSION"
    fi
    if [ -z "${COVSNAP_WINDOWS_PROGRAMS:-}" ]; then
        cargo build --locked --quiet -p covsnap-tools --target $target --target-dir "$work/windows-build" \
            --config profile.dev.debug=false
    fi
    # That cargo needs no network, since it finds the fixtures' dependencies here.
    cargo vendor --quiet --manifest-path fixtures/receipts/Cargo.toml "$cargo_home/vendor" >/dev/null
    printf '[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "Z:%s"\n' "$cargo_home/vendor" \
        >"$cargo_home/config.toml"
}

exec_on_windows() {
    exec env --unset CARGO WINEPATH="$(on_windows "$windows_rust/Library/bin");$(on_windows "$programs")" \
        LIB="$(on_windows "$libraries")" CARGO_HOME="$(on_windows "$cargo_home")" wine "$@" </dev/null
}

# Runs a Windows program.
windows() (
    exec_on_windows "$@"
)

# Fails unless a command ends with a code, and prints a line that matches: `expect CODE PATTERN COMMAND..`.
expect() {
    local code=$1 pattern=$2 status=0 output
    shift 2
    output=$("$@" 2>&1) || status=$?
    if [ $status != "$code" ] || ! grep --quiet -e "$pattern" <<<"$output"; then
        printf '%s\n%s\nwanted exit %s and "%s", got exit %s\n' "$*" "$output" "$code" "$pattern" $status >&2
        return 1
    fi
    echo "ok: $*"
}
