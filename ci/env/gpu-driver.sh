# shellcheck shell=bash disable=SC2154
# The part of ci/with-env that installs Intel's GPU driver on a machine that has such a GPU. It sets
# `cache`, and has sourced packages.sh and opencl.sh.

# Debian 12 has only the second, which holds the drivers of both Level Zero and OpenCL.
gpu_driver_packages=(libze-intel-gpu1 intel-opencl-icd)

# Linux lists a GPU on the PCI bus whether or not it has a driver. Class 03 is display controllers.
has_intel_gpu() {
    local device
    for device in /sys/bus/pci/devices/*; do
        if grep -qsx 0x8086 "$device/vendor" && grep -qs '^0x03' "$device/class"; then
            return
        fi
    done
    return 1
}

# Either half will do. Adding the distribution's other half could clash with one from Intel.
has_gpu_driver() {
    has_library libze_intel_gpu.so.1 || [[ $(registered_libraries) == *libigdrcl* ]]
}

no_gpu_driver_mark() { release_mark no-gpu-driver; }

needs_gpu_driver() {
    [[ ${XESYNC_DEVICE-} != opencl:cpu ]] && has_intel_gpu && ! has_gpu_driver &&
        [[ ! -e $(no_gpu_driver_mark) ]]
}

install_gpu_driver() {
    local package packages=()
    # Look again: another run may have installed it while this one waited for the lock.
    needs_gpu_driver || return 0
    update_package_lists "${gpu_driver_packages[@]}"
    for package in "${gpu_driver_packages[@]}"; do
        if is_available "$package"; then
            packages+=("$package")
        fi
    done
    if [[ ${#packages[@]} -eq 0 ]]; then
        if is_available spirv-tools; then
            touch "$(no_gpu_driver_mark)"
        fi
        die "apt has no driver for the Intel GPU; see docs/guide/runners.md for Intel's own packages"
    fi
    apt_install "${packages[@]}"
}

# The command runs even if this fails. It may name another device, and if not, xesync refuses.
ensure_gpu_driver() {
    if needs_gpu_driver; then
        exclusively install_gpu_driver || say "going on without a driver for the Intel GPU"
    fi
}
