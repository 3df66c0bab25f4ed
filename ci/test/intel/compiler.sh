# shellcheck shell=bash disable=SC2154,SC2034
# Provides the compiler and the disassembler that the interpreter needs. The caller sets `work` to a
# scratch folder, and defines `die EXIT_CODE MESSAGE`.

# usage: choose_compiler_and_cards [--current] [CARD]...
#
# Puts the tools of Debian 12, or with --current those of sid, on the PATH. Sets `compiler` to the
# name of that release, and `cards` to those given, or else to all that it knows.
choose_compiler_and_cards() {
    if [[ ${1-} == --current ]]; then
        shift
        compiler=sid cards=(a770 max1550 b580)
        ci/with-env --apt jq true
        unpack_sids_compiler
    else
        compiler=debian-12 cards=(a770 max1550)
        ci/with-env --apt jq --apt intel-opencl-icd --apt libigc-dev --apt libigc-tools true
    fi
    [[ $# == 0 ]] || cards=("$@")
}

unpack_sids_compiler() {
    local tool program
    source ci/test/intel/sid.sh
    unpack_sid intel-ocloc libigc2 libigc2-tools >&2
    mkdir "$work/bin"
    for tool in ocloc iga64; do
        program=$(find "$root/usr/bin" -name "$tool*" -type f)
        printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
            "$libraries/ld-linux-x86-64.so.2" "$libraries" "$program" >"$work/bin/$tool"
        chmod +x "$work/bin/$tool"
    done
    PATH=$work/bin:$PATH
}
