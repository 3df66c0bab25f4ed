# shellcheck shell=bash disable=SC2154,SC2034
# Unpacks packages of Debian sid under `root`, and installs none. Their programs need the C library
# in `libraries`. The caller sets `work` to a scratch folder, and defines `die EXIT_CODE MESSAGE`.

source ci/env/common.sh

root=$work/sid
libraries=$root/usr/lib/x86_64-linux-gnu

# usage: unpack_sid PACKAGE...
#
# From the mirror that this machine has Debian from, with a state that is apart from the system's.
unpack_sid() {
    local state=$work/apt mirror package
    mirror=$(debian_mirror) || exit
    mkdir -p "$state"/{lists/partial,archives/partial,none}
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$state/sid.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sid.list" -o "Dir::Etc::SourceParts=$state/none"
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status"
        -o "Dir::Cache=$state" -o "Dir::Cache::Archives=$state/archives"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
    "${apt[@]}" update || die 3 "cannot fetch the lists of sid"
    "${apt[@]}" install --yes --download-only --no-install-recommends "$@" ||
        die 3 "cannot fetch $*"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    dpkg-deb --show "$state"/archives/"$1"_*.deb
}
