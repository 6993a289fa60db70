# What building and running under Wine have in common. Sourced from the top of the checkout.
WINE_FOLDER=${RULEGROVE_WINE:-$PWD/build/wine}
export WINEARCH=win64 WINEDEBUG=-all
# No offers to download Mono or Gecko, no debugger window, and Microsoft's C library for NumPy.
export WINEDLLOVERRIDES="mscoree=;mshtml=;winedbg.exe=;winemenubuilder.exe=;ucrtbase=n,b"
# The C++ and OpenMP libraries that we ship, as on Windows. LightGBM crashes on Wine's own.
WINEDLLOVERRIDES+=";msvcp140,vcomp140,vcruntime140,vcruntime140_1=n,b"

require_tools() {
    for tool in "$@"; do
        command -v "$tool" >/dev/null || { echo "Install $tool first." >&2; exit 2; }
    done
}

# Python under Wine cannot use a terminal or a file as a standard stream, but it can use a pipe.
run_in_wine() {
    xvfb-run -a -s "-screen 0 1366x768x24" \
        sh -c 'wine "$@"; status=$?; wineserver -w; exit $status' - "$@" </dev/null 2>&1 | cat
}

# A Windows 10 of its own, with nothing installed.
use_prefix() {
    export WINEPREFIX=$1
    if [ ! -e "$WINEPREFIX/ready" ]; then
        run_in_wine wineboot --init
        run_in_wine winecfg -v win10
        touch "$WINEPREFIX/ready"
    fi
    add_what_wine_lacks "$WINEPREFIX/drive_c/windows/system32"
}

# Two parts of every Windows 10. They go into the prefix, and not into the product.
add_what_wine_lacks() {
    # Wine's own C library lacks functions that NumPy calls.
    cp "$WINE_FOLDER/python/ucrtbase.dll" "$1"
    # Libraries written in Rust get random bytes here. Wine 8 has them under an older name.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$WINEPREFIX/random.def"
    ld -m i386pep --shared --entry 0 "$WINEPREFIX/random.def" -o "$1/bcryptprimitives.dll"
}
