# shellcheck shell=bash
# Builds SYCL programs with icpx and oneDPL, and runs them on the test driver. Source this from the
# repository's root.

source ci/env/conda.sh

# usage: use_sycl FOLDER
#
# Installs oneDPL's headers in the folder, and conda-forge's icpx unless one is on the PATH. It sets
# `sycl_libraries` to the LD_LIBRARY_PATH that programs need, which may be empty.
use_sycl() {
    local oneapi
    sycl_libraries=${LD_LIBRARY_PATH-}
    if ! icpx=$(command -v icpx); then
        oneapi=$(conda_prefix sycl dpcpp_linux-64=2025.3) || return
        icpx=$oneapi/bin/icpx
        sycl_libraries+=${sycl_libraries:+:}$oneapi/lib
    fi
    onedpl=$1/onedpl
    ci/with-env --apt python3-venv python3 -m venv "$onedpl" || return
    "$onedpl/bin/pip" install --quiet --disable-pip-version-check --no-deps onedpl-devel==2022.14.0
}

# usage: compile_sycl ARGUMENT...
compile_sycl() {
    "$icpx" -fsycl -std=c++17 -O2 -Wall -Wextra -pedantic -Werror -isystem "$onedpl/include" "$@"
}

# usage: sycl_on_test_driver [VARIABLE=VALUE]... COMMAND...
sycl_on_test_driver() {
    local loader
    # The adapters call functions that Debian 12's loader lacks.
    loader=$(conda_prefix level-zero-loader level-zero=1.33.1) || return
    # With SYCL's pool of memory off, the driver sees each allocation being freed.
    ci/with-env --ze-test-driver env LD_LIBRARY_PATH="$loader/lib${sycl_libraries:+:$sycl_libraries}" \
        ONEAPI_DEVICE_SELECTOR=level_zero:gpu UR_L0_DISABLE_USM_ALLOCATOR=1 \
        ZE_ENABLE_PARAMETER_VALIDATION=1 ZE_TEST_DRIVER_RULES=sycl "$@"
}
