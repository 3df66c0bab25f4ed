# shellcheck shell=bash disable=SC2034
# What the scripts that install something have in common.

# Whatever is not a system package goes into this folder.
cache=$(readlink -m "${XESYNC_ENV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/xesync}")

# Prints the address that this machine has Debian from, or fails.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
        { echo "apt knows no Debian mirror; on Debian, run apt-get update first" >&2 && return 3; }
}

# usage: need_packages PACKAGE...
#
# Installs those that are missing, and all else that ci/with-env does. The caller is in the project's root.
need_packages() {
    local package options=()
    for package in "$@"; do
        options+=(--apt "$package")
    done
    ci/with-env "${options[@]}" true
}
