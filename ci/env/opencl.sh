# shellcheck shell=bash disable=SC2154
# The part of ci/with-env that installs Intel's CPU OpenCL runtime. It sets `cache`.

runtime_version=2026.2.1
runtime_packages=(
    "intel-opencl-rt==$runtime_version"
    "intel-cmplr-lib-rt==$runtime_version"
    "intel-cmplr-lic-rt==$runtime_version"
    tbb==2023.2.0
    tcmlib==1.6.0
)
runtime=$cache/cpu-runtime-$runtime_version
runtime_library=$runtime/lib/libintelocl.so

has_cpu_runtime() { [[ -e $runtime/complete && -e $runtime_library ]]; }

needs_cpu_runtime() { [[ $HOSTTYPE == x86_64 ]] && ! has_cpu_runtime; }

install_cpu_runtime() {
    needs_cpu_runtime || return 0
    say "installing Intel's CPU OpenCL runtime $runtime_version (830 MB) into $runtime"
    # --clear removes what an interrupted run left. `complete` is written last.
    python3 -m venv --clear "$runtime" || die "cannot make a virtual environment in $runtime"
    "$runtime/bin/python" -m pip install --quiet --no-cache-dir --disable-pip-version-check \
        "${runtime_packages[@]}" || die "pip could not install: ${runtime_packages[*]}"
    [[ -e $runtime_library ]] || die "pip did not install $runtime_library"
    touch "$runtime/complete"
}

# Prints the library that each of these .icd files names.
libraries_in() {
    local file
    for file in "$@"; do
        if [[ -f $file && -r $file ]]; then
            awk 'NF { sub(/[ \t\r]+$/, ""); print; exit }' "$file"
        fi
    done
}

# Prints the system's OpenCL libraries and the user's own. OCL_ICD_VENDORS may name a folder,
# an .icd file or a library. The loader reads OCL_ICD_FILENAMES in addition, so that is left be.
registered_libraries() {
    local system=${OPENCL_VENDOR_PATH:-/etc/OpenCL/vendors} own=${OCL_ICD_VENDORS-}
    libraries_in "$system"/*.icd
    if [[ -d $own ]]; then
        libraries_in "$own"/*.icd
    elif [[ $own == *.icd ]]; then
        libraries_in "$own" "$system/$own"
    elif [[ -n $own ]]; then
        echo "$own"
    fi
}

write_vendor_folder() {
    local folder=$1 library count=0
    [[ ! -d $folder ]] || return 0
    rm -rf "$folder.partial"
    mkdir -p "$folder.partial"
    while IFS= read -r library; do
        count=$((count + 1))
        echo "$library" >"$folder.partial/$count.icd"
    done <<<"$2"
    mv "$folder.partial" "$folder"
}

# OCL_ICD_VENDORS replaces the system's folder, so ours lists everything that was visible before.
# It is named after its contents, so that it never changes under a running command.
ensure_cpu_runtime() {
    local libraries folder
    if needs_cpu_runtime; then
        exclusively install_cpu_runtime
    fi
    if ! has_cpu_runtime; then
        say "Intel's CPU OpenCL runtime is for x86-64 only; going on without it"
        return
    fi
    libraries=$({ registered_libraries && echo "$runtime_library"; } | awk '!seen[$0]++')
    folder=$cache/vendors/$(sha256sum <<<"$libraries" | cut -c 1-16)
    [[ -d $folder ]] || exclusively write_vendor_folder "$folder" "$libraries"
    # Some loaders join the folder and the file name with nothing between them.
    export OCL_ICD_VENDORS=$folder/
}
