//! `ci/with-env` on made-up machines, whose package tools only say what they were asked to do.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::machine::{A770, INTEL_BRIDGE, Identity, Machine, OTHER_DISPLAY, run};

/// A machine that has all that xesync needs but a GPU driver. Its apt has the packages whose names
/// match the shell pattern `available`.
fn machine(devices: &[Identity], available: &str) -> Machine {
    let machine = Machine::with(devices);
    for (program, script) in [
        ("apt-get", "echo \"apt-get $*\"".to_owned()),
        ("apt-cache", format!("case $2 in {available}) echo 'Candidate: 1' ;; esac")),
        ("sudo", "exec \"$@\"".to_owned()),
        ("ldconfig", "/sbin/ldconfig \"$@\" | grep -v libze_intel_gpu".to_owned()),
    ] {
        machine.write(&format!("bin/{program}"), &format!("#!/bin/sh\n{script}\n"), 0o755);
    }
    // The real cache is two folders above the list of vendors, and has the CPU runtime.
    let vendors = std::env::var("OCL_ICD_VENDORS").expect("run the tests under ci/with-env");
    fs::create_dir(machine.path("cache")).unwrap();
    for entry in fs::read_dir(Path::new(&vendors).join("../..")).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("cpu-runtime") {
            symlink(entry.path(), machine.path("cache").join(entry.file_name())).unwrap();
        }
    }
    machine
}

/// What it says on its way to running a command.
fn with_env(machine: &Machine) -> String {
    let path = format!("{}:{}", machine.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = machine.command("ci/with-env");
    command.env("PATH", path).env("XESYNC_ENV_CACHE", machine.path("cache"));
    command.env("OPENCL_VENDOR_PATH", machine.path("vendors")).env_remove("LD_LIBRARY_PATH");
    let (code, stdout, stderr) = run(command.args(["echo", "ran"]));
    assert_eq!((code, stdout.as_str()), (0, "ran\n"), "{stderr}");
    stderr
}

#[test]
fn the_driver_is_installed_only_for_an_intel_gpu_that_has_none() {
    let log = with_env(&machine(&[INTEL_BRIDGE, A770], "*"));
    assert!(log.contains(" install libze-intel-gpu1 intel-opencl-icd\n"), "{log}");
    let debian = machine(&[A770], "intel-opencl-icd");
    assert!(with_env(&debian).contains(" install intel-opencl-icd\n"));

    debian.write("vendors/intel.icd", "/usr/lib/intel-opencl/libigdrcl.so\n", 0o444);
    assert_eq!(with_env(&debian), "");
    assert_eq!(with_env(&machine(&[INTEL_BRIDGE, OTHER_DISPLAY], "*")), "");
}

#[test]
fn an_apt_with_no_driver_is_asked_once() {
    let machine = machine(&[A770], "spirv-tools");
    assert!(with_env(&machine).contains("apt has no driver for the Intel GPU"));
    assert_eq!(with_env(&machine), "");
}
