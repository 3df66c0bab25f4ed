//! Fence litmus tests, scan, sort and a grid barrier for Intel GPUs.

pub mod check;
mod error;
mod kernel_build;
mod litmus;
pub mod report;
mod runtime;

pub use error::{Error, Result};
pub use runtime::{
    Architecture, Arg, Backend, Buffer, Context, Device, DeviceInfo, DeviceKind, Event, Grid,
    Kernel, KernelFormat, Module, Queue, Selection, Selector, View, ViewMut,
};

#[cfg(test)]
extern crate self as xesync;
#[cfg(test)]
#[path = "../tests/support/devices.rs"]
mod testing;
