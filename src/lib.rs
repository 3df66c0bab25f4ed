//! Fence litmus tests, scan, sort and a grid barrier for Intel GPUs, over Level Zero and OpenCL.
//!
//! ```
//! let queue = xesync::Queue::open()?;
//! let mut numbers = queue.upload(&[3u32, 1, 4, 1, 5])?;
//! queue.sort(&mut numbers)?;
//! queue.inclusive_sum(&mut numbers)?;
//! assert_eq!(queue.read(&numbers)?, [1, 2, 5, 9, 14]);
//! # Ok::<(), xesync::Error>(())
//! ```
//!
//! | For | Start at |
//! | --- | --- |
//! | Scan, sort, reduce, select and the rest | [`Queue`], whose methods they are |
//! | Your own kernels | [`build`], [`Module`], [`GridBarrier`], [`CustomOp`] |
//! | Your own context, queue and memory | [`Queue::from_native`] |
//! | Testing a device | [`check`], [`LitmusTest`] |
//!
//! What these pages show is kept in every later release. Items that they leave out serve the command
//! and the C library, and may change.

#[doc(hidden)]
pub mod bench;
pub mod build;
pub mod check;
mod error;
#[doc(hidden)]
pub mod files;
mod litmus;
mod primitives;
pub mod report;
mod runtime;
mod store;

pub use error::{Error, Result};
pub use litmus::file::LitmusTest;
pub use litmus::model::report::LitmusVerdict;
pub use primitives::barrier::{GridBarrier, GridLaunch};
pub use primitives::bounds::Search;
pub use primitives::element::{Integer, Keyed, Pair, Scalar};
pub use primitives::flags::Compare;
pub use primitives::operator::Op;
pub use primitives::scan::custom::CustomOp;
pub use primitives::scan::{Scan, Scanned};
pub use primitives::sort::Order;
pub use runtime::{
    Architecture, Arg, Backend, Buffer, Context, Device, DeviceInfo, DeviceKind, Event, Grid,
    Kernel, KernelCode, KernelFormat, Module, NativeContext, NativeMemory, NativeQueue, Queue,
    Selection, Selector, View, ViewMut,
};

/// For the C library, which is released with this very version. It may change in any other.
#[doc(hidden)]
pub mod untyped {
    pub use crate::primitives::scan::custom::{UntypedOp, UntypedScan};
    pub use crate::runtime::untyped::Region;
}

// The tests that need the crate's insides are compiled with it, but are never shipped.
#[cfg(test)]
extern crate self as xesync;
#[cfg(test)]
#[path = "../tests/internal/mod.rs"]
mod internal;
#[cfg(test)]
#[path = "../tests/support/devices.rs"]
mod testing;
