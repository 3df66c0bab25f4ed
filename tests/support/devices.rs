//! The devices that the tests run on. The library's own unit tests share this file.

#![allow(dead_code)]

use std::ffi::OsString;
use std::process::Command;
use std::sync::{OnceLock, PoisonError, RwLock};

use xesync::{Context, Device, Queue};

/// Tests whose work-groups must really run at once hold this alone.
static CORES: RwLock<()> = RwLock::new(());

fn load_test_driver() {
    let cards = ("ZE_TEST_DRIVER_CARD", "a770,max1550".into());
    for (name, value) in xesync_ze_test_driver::environment().into_iter().chain([cards]) {
        // SAFETY: no driver has started yet, so only Rust's own locked calls read the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

/// The device in `XESYNC_DEVICE`. Or else the CPU runtime: through OpenCL, and through Level Zero
/// with the test driver posing as each card.
pub fn contexts() -> &'static [Context] {
    static CONTEXTS: OnceLock<Vec<Context>> = OnceLock::new();
    CONTEXTS.get_or_init(|| {
        // These contexts are never dropped. The command's tests look for leaks.
        for (name, value) in [("XESYNC_CONFIG", "off"), ("ZE_TEST_DRIVER_LEAKS", "ignore")] {
            // SAFETY: no driver has started yet, so only Rust's own locked calls read the
            // environment.
            unsafe { std::env::set_var(name, value) };
        }
        let selectors = match std::env::var("XESYNC_DEVICE") {
            Ok(selector) if !selector.is_empty() => vec![selector],
            _ => {
                load_test_driver();
                ["opencl:cpu", "level_zero:0", "level_zero:1"].map(String::from).to_vec()
            }
        };
        let open =
            |selector: &String| Context::new(&Device::select(Some(selector.parse()?))?.device);
        let contexts: xesync::Result<_> = selectors.iter().map(open).collect();
        contexts.unwrap_or_else(|error| panic!("{error}\nRun the tests under ci/with-env."))
    })
}

fn on_each(mut test: impl FnMut(&Queue)) {
    for context in contexts() {
        println!("on {} ({})", context.info().selector(), context.info().name);
        let queue = Queue::new(context).unwrap();
        test(&queue);
        queue.wait().unwrap();
    }
}

/// Runs `test` with a new queue on each device.
pub fn each_queue(test: impl FnMut(&Queue)) {
    let _shared = CORES.read().unwrap_or_else(PoisonError::into_inner);
    on_each(test);
}

/// The same, while no other test of this process uses a device.
pub fn each_queue_alone(test: impl FnMut(&Queue)) {
    let _alone = CORES.write().unwrap_or_else(PoisonError::into_inner);
    on_each(test);
}

/// Runs the whole of a test that compiles many kernels in a process of its own. The CPU runtime
/// compiles one module at a time in each process, so threads would only wait for each other.
pub fn in_own_process(test: impl FnOnce()) {
    in_own_process_with(&[], test);
}

/// The same, with these variables set. On the device in `XESYNC_DEVICE`, it only runs `test`.
pub fn in_own_process_with(settings: &[(&str, OsString)], test: impl FnOnce()) {
    const CHILD: &str = "XESYNC_TEST_CHILD";
    const FINISHED: &str = "the test finished";
    if std::env::var_os(CHILD).is_some() {
        test();
        return println!("{FINISHED}");
    }
    if std::env::var_os("XESYNC_DEVICE").is_some_and(|selector| !selector.is_empty()) {
        return test();
    }
    let _shared = CORES.read().unwrap_or_else(PoisonError::into_inner);
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", &name, "--include-ignored", "--nocapture"]).env(CHILD, "1");
    let output = child.envs(settings.iter().cloned()).output().unwrap();
    let [progress, log] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    print!("{progress}");
    assert!(output.status.success() && progress.contains(FINISHED), "{}:\n{log}", output.status);
}

/// [`each_queue`] within [`in_own_process`], for a test that uses no device outside `test`.
pub fn each_queue_in_own_process(test: impl FnMut(&Queue)) {
    in_own_process(|| each_queue(test));
}
