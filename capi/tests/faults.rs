//! Each call to the Level Zero test driver fails in turn, under a C program.

mod support;

use support::{Program, ROOT, succeed};
use xesync::build::Kernels;

#[test]
fn every_fault_gives_its_status_and_leaves_nothing_behind() {
    let program = Program::build("capi/tests/programs/faults.c", &["-ldl"]);
    let folder = program.folder.path();
    Kernels::new(format!("{ROOT}/capi/tests/programs/kernels.cl")).build_into(folder).unwrap();
    for fault in ["out-of-memory", "device-lost", "build-failure", "hang"] {
        let mut command = program.command("level_zero");
        command.envs(xesync_ze_test_driver::environment()).env("ZE_TEST_DRIVER_CARD", "max1550");
        if fault == "hang" {
            // What a hung device may still use has to stay.
            command.env("ZE_TEST_DRIVER_LEAKS", "ignore").env("LSAN_OPTIONS", "detect_leaks=0");
        }
        succeed(command.arg(fault).arg(folder.join("kernels.spv")));
    }
}
