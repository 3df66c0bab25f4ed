//! Runs that have no results yet, or never will.

use std::mem::take;

use serde_json::json;

use crate::report::{NO_DEVICE, Report};
use crate::{Backend, DeviceInfo, Error, KernelFormat};

/// A run on `device` that has not begun.
pub fn blank_run(seed: u64, device: &DeviceInfo) -> Report {
    Report::new(seed, device)
}

/// Replaces `blank` with `finished`, and keeps what only the command knows: the shard, the
/// refusals, and whether a CPU stood in.
pub fn fill_in(blank: &mut Report, finished: Report) {
    *blank = Report {
        cpu_stood_in: blank.cpu_stood_in || finished.cpu_stood_in,
        shards: take(&mut blank.shards),
        errors: take(&mut blank.errors),
        ..finished
    };
}

/// A run that found no device of `backend`. It is written so that an older file cannot be taken for
/// this run's results.
pub fn run_without_device(seed: u64, backend: Backend, error: &Error) -> Report {
    let least = json!({
        "name": NO_DEVICE,
        "backend": backend,
        "kernel_format": KernelFormat::Spirv,
        "driver_version": "none",
        "unusable": error.to_string(),
    });
    let device = serde_json::from_value(least).expect("a device's other fields have defaults");
    Report { error: Some(format!("finding the device: {error}")), ..Report::new(seed, &device) }
}
