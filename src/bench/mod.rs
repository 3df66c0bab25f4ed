//! The timings that `xesync bench` takes. Each is a [`Check`] whose result has a timing, so
//! [`check::run`](crate::check::run) runs them.

pub(crate) mod input;
mod timer;
mod tune;
pub(crate) mod workloads;

pub use tune::tune;

use crate::check::{Check, filter};
use crate::{DeviceInfo, DeviceKind, Result};

/// The benchmarks whose names begin with one of `filters`. With none, those of a size that
/// `device` gets through in a few minutes.
pub fn select(device: &DeviceInfo, filters: &[impl AsRef<str>]) -> Result<Vec<Check>> {
    let largest = match (filters.is_empty(), device.kind) {
        (true, DeviceKind::Cpu) => 24,
        _ => 28,
    };
    filter(workloads::all(largest), filters)
}
