//! Broken OpenCL platforms, beside Intel's CPU runtime.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

use xesync::{Arg, Buffer, Context, Device, Error, Grid, Module, NativeMemory, Queue};

/// Leaves the loader with the platforms that it had, those of `icd.c`, and three bad entries.
fn add_broken_platforms() {
    static ADDED: Once = Once::new();
    ADDED.call_once(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencl-faults/");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        let usual = std::env::var("OCL_ICD_VENDORS").expect("run the tests under ci/with-env");
        for entry in fs::read_dir(usual).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
        let (source, mock) = (Path::new(file!()).with_file_name("icd.c"), folder.join("mock.so"));
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"]).args([&mock, &source]);
        assert!(compiler.status().unwrap().success());
        for (name, library) in [
            ("0-mock.icd", mock.to_str().unwrap()),
            ("0-missing.icd", "/no/such/library.so"),
            ("0-no-driver.icd", "libm.so.6"),
            ("0-empty.icd", ""),
        ] {
            fs::write(folder.join(name), library).unwrap();
        }
        // SAFETY: every test comes here before it starts a driver.
        unsafe {
            std::env::set_var("OCL_ICD_VENDORS", folder);
            std::env::set_var("XESYNC_CONFIG", "off");
            std::env::set_var("ZE_ENABLE_ALT_DRIVERS", "/no/such/library.so");
            std::env::remove_var("XESYNC_DEVICE");
        }
    });
}

fn device(name: &str) -> Device {
    add_broken_platforms();
    Device::all().into_iter().find(|device| device.info().name == name).expect(name)
}

fn queue(name: &str) -> Queue {
    Queue::new(&Context::new(&device(name)).unwrap()).unwrap()
}

/// The exit code and standard error.
fn xesync(arguments: &[&str]) -> (i32, String) {
    add_broken_platforms();
    let output = Command::new(env!("CARGO_BIN_EXE_xesync")).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_good_device_is_used_and_the_others_are_explained() {
    let (code, log) = xesync(&["check", "scan/fallback"]);
    assert_eq!((code, log.contains("scan/fallback: pass")), (0, true), "{log}");
    assert!(
        log.contains("was passed over: cannot open") && log.contains("clCreateContext"),
        "{log}"
    );
    let (code, log) = xesync(&["devices"]);
    assert_eq!(code, 0, "{log}");
    for call in ["clGetDeviceIDs", "clGetDeviceInfo"] {
        assert!(log.contains(&format!("left out: {call} failed with CL_INVALID")), "{log}");
    }
}

#[test]
fn a_device_that_is_named_and_cannot_work_says_why() {
    for (name, reason) in [
        ("no sub-groups", "its driver lacks cl_intel_required_subgroup_size"),
        ("no context", "clCreateContext failed with CL_INVALID_DEVICE (-33); choose another"),
    ] {
        let selector = device(name).info().selector().to_string();
        let (code, log) = xesync(&["check", "--device", &selector]);
        assert_eq!((code, log.contains(reason)), (3, true), "{log}");
    }
}

#[test]
fn a_device_gives_its_pci_address() {
    assert_eq!(device("full").info().pci_address.as_deref(), Some("7e57:2b:03.1"));
}

#[test]
fn a_lack_of_resources_at_first_use_is_a_lack_of_memory() {
    let queue = queue("full");
    assert!(matches!(queue.zeros::<u8>(4096), Err(Error::OutOfMemory { .. })));
    queue.zeros::<u8>(16).unwrap();
    queue.wait().unwrap();
}

#[test]
fn what_commands_write_to_host_usm_reaches_the_host() {
    let (queue, mut memory) = (queue("posts writes"), [0u32; 16]);
    let native = NativeMemory::Usm(memory.as_mut_ptr().cast());
    // SAFETY: the memory outlives the work on it.
    let mut word = unsafe { Buffer::<u32>::from_native(queue.context(), native, 1) }.unwrap();
    queue.write(&[5], &mut word).unwrap();
    assert_eq!(queue.read(&word).unwrap(), [5]);

    let source = "kernel void store(global uint *word) { *word = 7; }";
    let kernel = Module::from_source(queue.context(), "store", source).unwrap().kernel("store");
    // SAFETY: the kernel writes the one word.
    unsafe { queue.launch(&kernel.unwrap(), Grid::new(1, 1), &[Arg::buffer(&word)]) }.unwrap();
    queue.wait().unwrap();
    assert_eq!(memory[0], 7);
}

#[test]
fn after_a_reset_every_call_says_that_the_device_is_lost() {
    let queue = queue("resets");
    queue.zeros::<u8>(16).unwrap();
    assert!(matches!(queue.wait(), Err(Error::DeviceLost)));
    assert!(matches!(queue.zeros::<u8>(16), Err(Error::DeviceLost)));
    assert!(matches!(Queue::new(queue.context()), Err(Error::DeviceLost)));
}

#[test]
fn waiting_again_and_again_for_a_hung_device_takes_one_thread() {
    let queue = queue("hangs");
    queue.set_timeout(Duration::from_millis(20));
    queue.zeros::<u8>(16).unwrap();
    for _ in 0..20 {
        assert!(matches!(queue.wait(), Err(Error::Timeout(_))));
    }
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    let names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
    // The test of a reset has one too, for a moment.
    assert!(names.filter(|name| name.trim() == "xesync-wait").count() <= 2);
}
