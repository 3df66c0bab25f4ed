//! What a back end provides.
//!
//! The caller has checked every range, size and signature, passes only objects of one context
//! together, and keeps each object alive until the commands that use it have finished. Each
//! object keeps its own native context alive.

use std::any::Any;
use std::time::Duration;

use super::{DeviceInfo, Grid};
use crate::Result;

/// What one back end found on this machine.
#[derive(Default)]
pub(super) struct Survey {
    pub devices: Vec<(DeviceInfo, Box<dyn Device>)>,
    /// Why there may be fewer devices than the user expects, and what to do about it.
    pub problems: Vec<String>,
}

pub(super) trait Device: Send + Sync {
    fn open(&self) -> Result<Box<dyn Context>>;
}

pub(super) enum Code {
    Spirv(Vec<u8>),
    Source { text: String, options: String },
}

/// Intel's compiler uses 32-bit offsets unless told that a buffer may be as large as this.
pub(super) const LARGE_BUFFER_BYTES: usize = (4 << 30) - (64 << 10);

pub(super) trait Context: Send + Sync {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;
    fn allocate_staging(&self, bytes: usize) -> Result<Box<dyn Staging>>;
    fn build(&self, name: &str, code: &Code, large_buffers: bool) -> Result<Box<dyn Module>>;
    fn queue(&self) -> Result<Box<dyn Queue>>;
}

/// Device memory.
pub(super) trait Memory: Any + Send + Sync {}

/// Host memory that the device can copy to and from.
pub(super) trait Staging: Send + Sync {
    fn address(&self) -> *mut u8;
}

pub(super) trait Module: Send + Sync {
    fn kernel(&self, name: &str) -> Result<Box<dyn Kernel>>;
}

pub(super) enum Arg<'a> {
    Value(&'a [u8]),
    Memory(&'a dyn Memory),
    Local { bytes: usize },
}

pub(super) struct KernelProperties {
    pub parameters: usize,
    pub max_group_size: usize,
    pub required_group_size: Option<usize>,
    /// Without what its arguments add.
    pub local_bytes: usize,
}

pub(super) trait Kernel: Any + Send {
    fn properties(&self) -> Result<KernelProperties>;
    /// Sets the group size and every argument, for the calls that follow.
    fn bind(&mut self, group_size: usize, args: &[Arg<'_>]) -> Result<()>;
    /// How many groups a cooperative launch may have; 0 if there is no such launch.
    fn cooperative_groups(&self) -> Result<usize>;
}

/// A byte in device memory.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub memory: &'a dyn Memory,
    pub offset: usize,
}

/// Runs commands in order, and waits for none of them.
///
/// # Safety
///
/// For every unsafe method, the memory that the command touches must stay valid until it ends.
pub(super) trait Queue: Send {
    unsafe fn launch(&mut self, kernel: &dyn Kernel, grid: Grid) -> Result<()>;
    unsafe fn fill(&mut self, to: Place<'_>, word: u32, bytes: usize) -> Result<()>;
    unsafe fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()>;
    unsafe fn upload(&mut self, from: *const u8, to: Place<'_>, bytes: usize) -> Result<()>;
    unsafe fn download(&mut self, from: Place<'_>, to: *mut u8, bytes: usize) -> Result<()>;
    /// An event that follows all earlier commands, which are sure to start from here on.
    fn mark(&mut self, timed: bool) -> Result<Box<dyn Event>>;
    /// Holds later commands back until another queue's `event`.
    fn follow(&mut self, event: &dyn Event) -> Result<()>;
}

pub(super) trait Event: Any + Send + Sync {
    /// Whether the event happened within `timeout`. With zero, this only asks.
    fn wait(&self, timeout: Duration) -> Result<bool>;
    /// Device time between two timed events that have both happened.
    fn since(&self, earlier: &dyn Event) -> Result<Duration>;
}

/// The back end's own type behind one of these traits.
pub(super) fn native<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or(crate::Error::WrongContext)
}
