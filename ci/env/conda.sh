# shellcheck shell=bash
# Installs programs from conda-forge. Any script may source this; it needs no other.

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# usage: prefix=$(conda_prefix NAME PACKAGE...)
#
# Prints the folder, called NAME, in which the packages are installed. It installs them unless the
# last finished installation there had the same list. Messages go to standard error.
conda_prefix() (
    local name=${1-} place
    refuse() {
        echo "conda_prefix: $*" >&2
        exit 3
    }
    [[ $name =~ ^[a-z0-9][a-z0-9._-]*$ && $# -gt 1 ]] || refuse "give a plain name, then packages"
    shift
    place=$cache/$name
    is_complete() { [[ -f $place/complete && $(<"$place/complete") == "$*" ]]; }

    if ! is_complete "$@"; then
        command -v micromamba >/dev/null ||
            refuse "micromamba is needed to install $* from conda-forge, and is not on the PATH;" \
                "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
        { mkdir -p "$cache" && exec 9>"$place.lock" && flock 9; } || refuse "cannot lock $place"
    fi
    # Look again: another run may have installed them while this one waited for the lock.
    if ! is_complete "$@"; then
        echo "conda_prefix: installing $* into $place" >&2
        # A prefix cannot be moved into place, so `complete` goes first and comes back last.
        { rm -f "$place/complete" && rm -rf "$place"; } || refuse "cannot clear $place"
        micromamba create --yes --quiet --prefix "$place" --override-channels \
            --channel conda-forge "$@" </dev/null >&2 || refuse "micromamba could not install: $*"
        echo "$*" >"$place/complete" || refuse "cannot write in $place"
    fi
    echo "$place"
)
