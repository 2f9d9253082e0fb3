#!/bin/sh
# Installs cargo-cov and cargo-snap from a release, once the archive's checksum is right.
#
#   COVSNAP_INSTALL_DIR   where they go [default: cargo's bin folder]
#   COVSNAP_VERSION       another version than that of this script's release
#   COVSNAP_REPOSITORY    another address, such as a mirror's
#   COVSNAP_TARGET        another system than this one
set -eu

# `release/run installers` fills these in.
repository=''
version=''

fail() {
    printf 'error: %s\n' "$1" >&2
    [ $# -lt 2 ] || printf '  help: %s\n' "$2" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

this_target() {
    system="$(uname -s) $(uname -m)"
    case $system in
    'Linux x86_64') echo x86_64-unknown-linux-gnu ;;
    'Linux aarch64' | 'Linux arm64') echo aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') echo x86_64-apple-darwin ;;
    'Darwin arm64') echo aarch64-apple-darwin ;;
    MINGW* | MSYS* | CYGWIN*) echo x86_64-pc-windows-msvc ;;
    *) fail "there are no prebuilt programs for $system" 'build them with cargo install' ;;
    esac
}

# Prints what is at an address.
download() {
    if has curl; then
        curl --fail --silent --show-error --location --retry 3 "$1" || fail "cannot download $1"
    elif has wget; then
        wget -q -O - "$1" || fail "cannot download $1"
    else
        fail 'neither curl nor wget is installed'
    fi
}

# Prints the SHA-256 of standard input, and then a name.
sha256() {
    if has sha256sum; then
        sha256sum
    elif has shasum; then
        shasum -a 256
    else
        fail 'neither sha256sum nor shasum is installed, so the archive cannot be checked'
    fi
}

# Downloads an archive, checks it, and unpacks it in the scratch folder.
unpack() {
    download "$1.sha256" >"$scratch/checksum"
    download "$1" >"$scratch/archive"
    expected=$(cut -c 1-64 "$scratch/checksum")
    actual=$(sha256 <"$scratch/archive")
    if [ "${actual%% *}" != "$expected" ]; then
        fail "$1 does not match its checksum, so nothing was installed"
    fi
    (cd "$scratch" && tar -xzf archive) || fail "cannot unpack $1"
}

# Puts a program in place by a rename, so that a copy which is running is not disturbed.
install_program() {
    if ! { cp "$scratch/$name/$1" "$folder/.$1.new" && mv -f "$folder/.$1.new" "$folder/$1"; }; then
        rm -f "$folder/.$1.new"
        fail "cannot write $folder/$1" 'set COVSNAP_INSTALL_DIR to a folder of your own'
    fi
}

main() {
    [ $# = 0 ] || fail "unexpected argument $1" 'the variables at the top of this script are its only options'
    repository=${COVSNAP_REPOSITORY:-$repository}
    version=${COVSNAP_VERSION:-$version}
    if [ -z "$repository" ] || [ -z "$version" ]; then
        fail 'this copy of the installer belongs to no release' 'set COVSNAP_REPOSITORY and COVSNAP_VERSION'
    fi
    version=${version#v}
    target=${COVSNAP_TARGET:-$(this_target)}
    name=covsnap-$target
    folder=${COVSNAP_INSTALL_DIR:-${CARGO_HOME:-$HOME/.cargo}/bin}
    case $target in
    *-windows-*) suffix=.exe ;;
    *) suffix= ;;
    esac

    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    unpack "${repository%/}/releases/download/v$version/$name.tar.gz"
    for program in cargo-cov cargo-snap; do
        [ -f "$scratch/$name/$program$suffix" ] || fail "the archive has no $program, so nothing was installed"
    done

    mkdir -p "$folder" || fail "cannot create $folder" 'set COVSNAP_INSTALL_DIR to a folder of your own'
    install_program "cargo-cov$suffix"
    install_program "cargo-snap$suffix"
    printf 'Installed cargo cov and cargo snap %s in %s\n' "$version" "$folder"
}

# A download of this script that was cut short never gets here, and so does nothing.
main "$@"
