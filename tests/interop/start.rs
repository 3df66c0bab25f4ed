//! Programs that start Level Zero themselves, in either of the two ways that must not be mixed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;

use level_zero_sys as ze;
use xesync::{Context, Device, NativeContext, Queue};

const CASE: &str = "XESYNC_START_CASE";
const FINISHED: &str = "the program finished";
const WAYS: [&str; 2] = ["zeInitDrivers", "zeDriverGet"];

/// The program's own context, which it never destroys.
fn start(way: &str) -> NativeContext {
    let api = ze::load().unwrap();
    let (mut driver, mut device, mut context) = (null_mut(), null_mut(), null_mut());
    let stype = ze::ZE_STRUCTURE_TYPE_CONTEXT_DESC;
    let descriptor = ze::ze_context_desc_t { stype, ..Default::default() };
    unsafe {
        if way == "zeInitDrivers" {
            assert_eq!(api.zeInitDrivers(&mut 1, &mut driver, &mut Default::default()), 0);
        } else {
            assert_eq!(api.zeInit(0), 0);
            assert_eq!(api.zeDriverGet(&mut 1, &mut driver), 0);
        }
        assert_eq!(api.zeDeviceGet(driver, &mut 1, &mut device), 0);
        assert_eq!(api.zeContextCreate(driver, &descriptor, &mut context), 0);
    }
    NativeContext::LevelZero { context: context.cast(), device: device.cast() }
}

fn assert_works(context: &Context) {
    let queue = Queue::new(context).unwrap();
    let start = queue.timestamp().unwrap();
    assert_eq!(queue.read(&queue.upload(&[3u32, 1]).unwrap()).unwrap(), [3, 1]);
    queue.timestamp().unwrap().since(&start).unwrap();
    assert_eq!(context.info().pci_id.as_deref(), Some("8086:0bd5"));
}

fn open_own() {
    let device = Device::select(Some("level_zero".parse().unwrap())).unwrap().device;
    assert_works(&Context::new(&device).unwrap());
}

fn compile(source: &str, folder: &Path, library: &str, options: &[&str]) {
    fs::write(folder.join("source.c"), source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.current_dir(folder).args(["-shared", "-fPIC", "-Wall", "-Werror", "source.c"]);
    compiler.args(["-L.", "-Wl,--no-as-needed", "-o", library]).args(options);
    assert!(compiler.status().unwrap().success());
}

/// Puts `strict_loader.c` under the loader's name, and the real loader behind it.
fn install_strict_loader(folder: &Path) {
    ze::load().unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps.lines().find(|line| line.contains(ze::LOADER_NAME)).unwrap();
    let real = PathBuf::from(&real[real.find('/').unwrap()..]);
    // Linking against the real one would record its own name, which the strict one takes.
    compile("", folder, "libze_real.so", &[]);
    compile(include_str!("strict_loader.c"), folder, ze::LOADER_NAME, &["-lze_real"]);
    fs::remove_file(folder.join("libze_real.so")).unwrap();
    std::os::unix::fs::symlink(real, folder.join("libze_real.so")).unwrap();
}

/// Runs `program` for each way in a process of its own, behind the strict loader. If `is_linked`,
/// a library in that process is linked against the way's function.
fn each_way(ways: &[&str], is_linked: bool, program: impl Fn(&str)) {
    if let Ok(way) = std::env::var(CASE) {
        program(&way);
        return println!("{FINISHED}");
    }
    let folder = tempfile::tempdir().unwrap();
    install_strict_loader(folder.path());
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    for way in ways {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", &name, "--nocapture"]).env(CASE, way);
        child.envs(xesync_ze_test_driver::environment()).env("XESYNC_CONFIG", "off");
        child.env("ZE_TEST_DRIVER_CARD", "max1550").env("ZE_TEST_DRIVER_LEAKS", "ignore");
        let usual = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
        child.env("LD_LIBRARY_PATH", format!("{}:{usual}", folder.path().display()));
        if is_linked {
            let source = format!("int {way}(void); void *linked = {way};");
            compile(&source, folder.path(), "program.so", &["-l:libze_loader.so.1"]);
            child.env("LD_PRELOAD", folder.path().join("program.so"));
        }
        let output = child.output().unwrap();
        let [progress, log] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        assert!(output.status.success() && progress.contains(FINISHED), "with {way}:\n{log}");
    }
}

#[test]
fn a_linked_program_may_start_before_xesync() {
    each_way(&WAYS, true, |way| {
        let borrowed = unsafe { Context::from_native(start(way)) }.unwrap();
        assert_eq!(borrowed.info().driver_version, "0.1.0");
        assert_works(&borrowed);
        open_own();
    });
}

#[test]
fn a_linked_program_may_start_after_xesync() {
    each_way(&WAYS, true, |way| {
        open_own();
        assert_works(&unsafe { Context::from_native(start(way)) }.unwrap());
    });
}

/// So does SYCL's runtime, where it has the loader's front linked into it.
#[test]
fn a_program_that_looks_its_functions_up_may_lend_its_handles() {
    each_way(&WAYS, false, |way| {
        let borrowed = unsafe { Context::from_native(start(way)) }.unwrap();
        assert_eq!(borrowed.info().driver_version, "unknown");
        assert_works(&borrowed);
    });
}

#[test]
fn a_device_that_was_borrowed_unlisted_can_still_be_opened() {
    each_way(&["zeDriverGet"], false, |way| {
        let borrowed = unsafe { Context::from_native(start(way)) }.unwrap();
        assert_works(&Context::new(borrowed.device()).unwrap());
    });
}
