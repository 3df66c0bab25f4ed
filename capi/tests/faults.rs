//! Each call to the Level Zero test driver fails in turn, under a C program.

mod support;

use support::{Program, ROOT, succeed};
use xesync::build::Kernels;

/// The fault must give its status, and leave nothing behind.
fn sweep(fault: &str) {
    let program = Program::build("capi/tests/programs/faults.c", &["-ldl"]);
    let folder = program.folder.path();
    Kernels::new(format!("{ROOT}/capi/tests/programs/kernels.cl")).build_into(folder).unwrap();
    let mut command = program.command("level_zero");
    command.envs(xesync_ze_test_driver::environment()).env("ZE_TEST_DRIVER_CARD", "max1550");
    if fault == "hang" {
        // What a hung device may still use has to stay.
        command.env("ZE_TEST_DRIVER_LEAKS", "ignore").env("LSAN_OPTIONS", "detect_leaks=0");
    }
    succeed(command.arg(fault).arg(folder.join("kernels.spv")));
}

#[test]
fn out_of_memory() {
    sweep("out-of-memory");
}

#[test]
fn device_lost() {
    sweep("device-lost");
}

#[test]
fn build_failure() {
    sweep("build-failure");
}

#[test]
fn hang() {
    sweep("hang");
}
