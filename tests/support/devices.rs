//! The devices that the tests run on. The library's own unit tests share this file.

#![allow(dead_code)]

use std::sync::{OnceLock, PoisonError, RwLock};

use xesync::{Context, Device, Queue};

/// Tests whose work-groups must really run at once hold this alone.
static CORES: RwLock<()> = RwLock::new(());

/// The device in `XESYNC_DEVICE`, or else the CPU runtime through both back ends.
pub fn contexts() -> &'static [Context] {
    static CONTEXTS: OnceLock<Vec<Context>> = OnceLock::new();
    CONTEXTS.get_or_init(|| {
        let selectors = match std::env::var("XESYNC_DEVICE") {
            Ok(selector) if !selector.is_empty() => vec![selector],
            _ => vec!["opencl:cpu".to_owned()],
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
