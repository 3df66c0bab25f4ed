//! Which device is taken when none is named, on made-up machines.

mod machine;
mod with_env;

use std::process::Command;

use machine::{A770, INTEGRATED, INTEL_BRIDGE, MAX_1550, Machine, OTHER_DISPLAY, run};
use serde_json::Value;

const CHECK: &str = "check fill/u32 --format json";

fn xesync(machine: &Machine, arguments: &str) -> Command {
    let mut command = machine.command(env!("CARGO_BIN_EXE_xesync"));
    command.args(arguments.split(' '));
    command
}

#[track_caller]
fn results(command: &mut Command) -> Value {
    let (code, stdout, stderr) = run(command);
    assert_eq!(code, 0, "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

#[track_caller]
fn assert_refused(command: &mut Command, cause: &str) {
    let (code, _, stderr) = run(command);
    assert_eq!(code, 3, "{stderr}");
    assert!(stderr.contains(cause) && stderr.contains("--device opencl:cpu"), "{stderr}");
}

#[test]
fn each_missing_step_to_an_intel_gpu_is_named() {
    let machine = Machine::with(&[A770]);
    let refused = |cause: &str| assert_refused(&mut xesync(&machine, CHECK), cause);
    refused("8086:56a0 at 0000:00:00.0: the kernel does not drive it");
    machine.bind("vfio-pci");
    refused("given it to vfio-pci");
    machine.bind("i915");
    machine.write("sys/bus/pci/devices/0000:00:00.0/drm/renderD129/dev", "226:129\n", 0o444);
    refused("there is no /dev/dri/renderD129");
    machine.write("dev/dri/renderD129", "", 0o000);
    refused("may not open /dev/dri/renderD129");
    machine.write("dev/dri/renderD129", "", 0o666);
    refused("no compute driver offers it");
}

#[test]
fn no_command_takes_the_cpu_for_an_intel_gpu_unless_it_is_named() {
    for gpu in [MAX_1550, INTEGRATED] {
        let machine = Machine::with(&[INTEL_BRIDGE, gpu]);
        for arguments in [
            "devices",
            "bench fill/u32/2^12",
            "litmus run sb-global-device --duration 0.01",
            "check fill/u32 --all-devices",
            "check fill/u32 --device opencl",
            "check fill/u32 --device opencl --all-devices",
        ] {
            assert_refused(&mut xesync(&machine, arguments), "at 0000:01:00.0");
        }
        let json = results(xesync(&machine, CHECK).env("XESYNC_DEVICE", "opencl:cpu"));
        assert!(json["results"][0]["status"] == "pass" && json["cpu_stood_in"].is_null());
    }
}

#[test]
fn with_no_intel_gpu_the_cpu_serves_and_the_run_says_whether_it_was_named() {
    let machine = Machine::with(&[INTEL_BRIDGE, OTHER_DISPLAY]);
    for (options, stood_in) in [
        ("", true),
        (" --all-devices", true),
        (" --device opencl", true),
        (" --device opencl:0", false),
        (" --device opencl:cpu --all-devices", false),
    ] {
        let json = results(&mut xesync(&machine, &format!("{CHECK}{options}")));
        assert_eq!(json["device"]["kind"], "cpu");
        assert_eq!(json["cpu_stood_in"] == true, stood_in, "{options}");
    }
}

#[test]
fn a_card_that_works_is_taken_beside_a_gpu_that_does_not() {
    let machine = Machine::with(&[INTEGRATED, MAX_1550]);
    let json = results(xesync(&machine, CHECK).envs(xesync_ze_test_driver::environment()));
    assert!(json["device"]["backend"] == "level_zero" && json["cpu_stood_in"].is_null());
}

/// The bus shows no GPU here, as under WSL.
#[test]
fn a_card_that_is_listed_and_gives_no_context_is_not_passed_over() {
    let machine = Machine::with(&[]);
    let with_fault = |call: u32| {
        let mut command = xesync(&machine, "devices");
        command.envs(xesync_ze_test_driver::environment());
        command.env("ZE_TEST_DRIVER_FAULT", format!("out-of-memory@{call}"));
        command
    };
    let call = (1..50).find(|&call| run(&mut with_fault(call)).2.contains("zeContextCreate"));
    assert_refused(&mut with_fault(call.unwrap()), "zeContextCreate ran out of memory");
}

#[test]
fn a_card_that_fails_while_it_is_listed_is_not_passed_over() {
    let machine = Machine::with(&[]);
    for (fault, cause) in [
        ("device-lost@1", "the device was lost"),
        ("device-lost@3", "the device was lost"),
        ("device-lost@8", "the device was lost"),
        ("out-of-memory@1", "out of memory"),
        ("out-of-memory@5", "out of memory"),
    ] {
        for options in ["", " --all-devices"] {
            let mut command = xesync(&machine, &format!("{CHECK}{options}"));
            command.envs(xesync_ze_test_driver::environment()).env("ZE_TEST_DRIVER_FAULT", fault);
            assert_refused(&mut command, cause);
        }
    }
}

#[test]
fn with_no_device_the_message_says_what_to_install() {
    let machine = Machine::with(&[]);
    for arguments in ["check", "devices"] {
        let mut command = xesync(&machine, arguments);
        let (code, _, stderr) = run(command.env("OCL_ICD_VENDORS", machine.path("nothing/")));
        assert_eq!(code, 3, "{stderr}");
        for words in ["looked for a Level Zero GPU", "render group", "install intel-opencl-icd"] {
            assert!(stderr.contains(words), "{stderr}");
        }
    }
}

/// Drivers start once in a process, so this test runs itself again on each machine.
#[test]
fn the_library_chooses_as_the_command_does() {
    if std::env::var_os("MADE_UP_MACHINE").is_some() {
        let report = |queue: xesync::Queue| {
            xesync::check::run(&queue, &[], &xesync::check::Options::default(), |_| {})
        };
        return println!("{:?}", xesync::Queue::open().map(|queue| report(queue).cpu_stood_in));
    }
    for (device, outcome) in
        [(A770, "Err(NoDevice(\"this machine has an Intel GPU"), (INTEL_BRIDGE, "Ok(true)")]
    {
        let machine = Machine::with(&[device]);
        let mut command = machine.command(std::env::current_exe().unwrap());
        let (_, stdout, _) = run(command.args(["the_library_chooses", "--nocapture"]));
        assert!(stdout.contains(outcome), "{stdout}");
    }
}
