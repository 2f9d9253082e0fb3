# Links and runs Windows programs on Linux, with nothing of Microsoft's. It comes after cross.sh.
# shellcheck shell=bash disable=SC2154

target=x86_64-pc-windows-msvc
mingw=x86_64-w64-mingw32
libraries=$work/windows-libraries

export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=rust-lld LIB=$libraries
export WINEPREFIX=$work/wine WINEDEBUG=-all LC_ALL=C.UTF-8
# Wine's desktop would inherit the linker's pipes, and rustc would wait for it.
export WINEDLLOVERRIDES='explorer.exe,mscoree,mshtml=d'

# Makes the libraries that the target links to, out of MinGW's import libraries and a start-up of our own.
make_libraries() (
    rm -rf "$libraries"
    mkdir -p "$libraries"
    cd "$libraries"
    for name in advapi32 bcrypt cfgmgr32 dbghelp gdi32 kernel32 msimg32 ntdll ole32 opengl32 shell32 \
        synchronization user32 userenv uuid winspool ws2_32; do
        ln -s /usr/$mingw/lib/lib$name.a $name.lib
    done
    for part in PROGRAM LIBRARY COMMON; do
        $mingw-gcc -O1 -D_UCRT -DPART_$part -c "$root/.ci/wine/startup.c" -o $part.o
    done
    # MinGW leaves these out of its import library, since it has its own.
    printf '%s\n' 'LIBRARY ucrtbase.dll' EXPORTS ceil ceilf cos exp floor floorf fmod log pow powf sin sqrt >math.def
    $mingw-dlltool --input-def math.def --output-lib math.a
    $mingw-ar x "$($mingw-gcc -print-libgcc-file-name)" _chkstk_ms.o
    printf '%s\n' 'create msvcrt.lib' "addlib /usr/$mingw/lib/libucrt.a" 'addlib math.a' \
        'addmod PROGRAM.o LIBRARY.o COMMON.o _chkstk_ms.o' save | $mingw-ar -M
    $mingw-ar rc legacy_stdio_definitions.lib
)

# Wine's own services start here, so that they hold no pipe of a test. They end with the script.
start_wine() {
    mkdir -p "$WINEPREFIX"
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    wineboot --init >/dev/null 2>&1
    $mingw-gcc -shared -O1 "$root/.ci/wine/random.c" -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

add_doctest() {
    printf '%s\n' '/// ```' "/// $2::documented();" '/// ```' 'pub fn documented() {}' >>"$1"
}

# Prints the folder of a copy of the awkward fixture, with a doctest. Its server reaches its loop before it is killed.
copy_of_awkward() {
    local copy
    copy=$(copy_of awkward)
    sed -i '/println!("ready")/d; s/std::thread::park();/println!("ready"); &/' "$copy/app/src/main.rs"
    add_doctest "$copy/tools/src/lib.rs" tools
    echo "$copy"
}

apt_install wine wine64 mingw-w64-x86-64-dev gcc-mingw-w64-x86-64-win32
make_libraries
start_wine
