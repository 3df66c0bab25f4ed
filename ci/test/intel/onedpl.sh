# shellcheck shell=bash disable=SC2154
# Counts what the passes of oneDPL's radix sorts execute on the interpreter. Source this from the
# repository's root. The caller sets `work` to a scratch folder.

source ci/env/sycl.sh

# usage: onedpl_failed MESSAGE [LOG]
#
# Ends the script even from a command substitution, so that no failure passes for a reason.
onedpl_failed() {
    [[ $# == 1 ]] || tail -n 60 "$2" >&2
    echo "onedpl: $1" >&2
    [[ $BASHPID == "$$" ]] || kill "$$"
    exit 3
}

build_onedpl_passes() {
    use_sycl "$work" || onedpl_failed "cannot install icpx and oneDPL"
    # With a module for each kernel, a sort does not depend on kernels that it never launches.
    compile_sycl -fsycl-device-code-split=per_kernel benches/onedpl_passes.cpp -o "$work/onedpl_passes" ||
        onedpl_failed "cannot build benches/onedpl_passes.cpp"
}

# usage: count_onedpl sycl|esimd LENGTH COUNTS_FILE
#
# Sorts as the card in ZE_TEST_DRIVER_CARD, and leaves a line in the file for each of the four passes.
# If that card's compiler cannot build the sort, or spills, it prints which and returns 1. The ESIMD
# sort has passes only for more than one tile, which is 6144 keys.
count_onedpl() {
    local sort=$1 length=$2 counts=$3 launches=$work/onedpl-launches log=$work/onedpl-log
    local pass_kernel=__radix_sort_onesweep_kernel what="the $1 sort of $2 keys"
    { : >"$counts" && : >"$launches"; } || onedpl_failed "cannot write $counts and $launches"

    # The ESIMD sort takes a group's number for its tile's, so its groups must start in order. With
    # one at a time, no look-back has to wait. SYCL's cache is off, since the driver takes only SPIR-V.
    if ! sycl_on_test_driver ZE_TEST_DRIVER_ENGINE=machine-code ZE_TEST_DRIVER_RESIDENT=1 \
        ZE_TEST_DRIVER_SCHEDULE=in-order ZE_TEST_DRIVER_COUNTS="$launches" \
        SYCL_UR_USE_LEVEL_ZERO_V2=0 SYCL_CACHE_PERSISTENT=0 \
        timeout 600 "$work/onedpl_passes" "$sort" "$length" >"$log" 2>&1; then
        # Only the first complaint tells the cause, since oneDPL leaks its storage when it throws.
        case $(grep -E -m 1 '^(ze-test-driver|onedpl_passes): ' "$log") in
        *"does not know scratch memory"*"$pass_kernel"*) echo spills ;;
        "onedpl_passes: a kernel does not build"*) echo "does not build" ;;
        *) onedpl_failed "$what failed" "$log" ;;
        esac
        return 1
    fi

    grep -F "$pass_kernel" "$launches" >"$counts" || onedpl_failed "$what launched no pass"
}
