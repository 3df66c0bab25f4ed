# shellcheck shell=bash disable=SC2154,SC2034
# Sets up Wine with Intel's CPU runtime for Windows and both loaders. The caller has sourced
# common.sh and opencl.sh.

wine_packages=(wine wine64 g++-mingw-w64-x86-64-posix python3-pip unzip)
loader_version=1.8.12
loader_sha256=9c5d3dd912882abe8e2e3ba72f8c27e2a2d86759ac48f6318a0df091204985eb

# usage: build_level_zero_loader DLL
#
# On Windows it only comes with the graphics driver, so this builds Debian's copy of its source.
build_level_zero_loader() (
    local mirror source=level-zero_$loader_version.orig.tar.gz
    mirror=$(debian_mirror)
    mkdir "$WINEPREFIX/loader"
    cd "$WINEPREFIX/loader" || exit
    /usr/lib/apt/apt-helper -qq -o "APT::Sandbox::User=$(id -un)" download-file \
        "${mirror}pool/main/l/level-zero/$source" "$source" "SHA256:$loader_sha256"
    tar --extract --strip-components=1 --file "$source"
    echo '#include <windows.h>' >include/Windows.h
    x86_64-w64-mingw32-g++-posix -shared -static -w -fpermissive -include algorithm -I. -Iinclude -Isource/{inc,lib,loader} \
        -DLOADER_VERSION_{MAJOR=1,MINOR=8,PATCH=12} -DL0_{LOADER,VALIDATION_LAYER_SUPPORTED}_VERSION='"1"' \
        source/{lib,loader}/{.,windows}/*.cpp -lcfgmgr32 -lole32 -luuid -o "$1"
    rm -r "$WINEPREFIX/loader"
)

# Makes a Wine prefix as Intel's installer would: the loaders in System32, and the runtime in the
# registry. Exports what Wine needs.
use_wine() {
    export WINEPREFIX=$cache/wine-$runtime_version WINEDEBUG=-all WINEDLLOVERRIDES='opencl=n;mscoree,mshtml='
    export WINEPATH='C:\runtime' LC_ALL=C.UTF-8
    [[ ! -e $WINEPREFIX/complete ]] || return 0
    local wheel wheels=$WINEPREFIX/wheels drive=$WINEPREFIX/drive_c
    rm -rf "$WINEPREFIX"
    wine winecfg -v win10
    python3 -m pip download --quiet --no-deps --platform win_amd64 --only-binary=:all: --dest "$wheels" \
        "${runtime_packages[@]}"
    for wheel in "$wheels"/*.whl; do
        unzip -qoj "$wheel" '*/Library/bin/*' -d "$drive/runtime" || [[ $? == 11 ]]
    done
    rm -rf "$wheels" "$drive/windows/system32/opencl.dll"
    mv "$drive/runtime/OpenCL.dll" "$drive/windows/system32/"
    wine reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v 'C:\runtime\intelocl64.dll' /t REG_DWORD /d 0 /f
    build_level_zero_loader "$drive/windows/system32/ze_loader.dll"
    # Wine 8 lacks the library from which Rust takes random numbers.
    x86_64-w64-mingw32-gcc -shared ci/test/wine/bcryptprimitives.c -ladvapi32 \
        -o "$drive/windows/system32/bcryptprimitives.dll"
    touch "$WINEPREFIX/complete"
}
