//! What the library does differently on Linux and on Windows. Both files have the same items.
//!
//! The C library shares this module, which is no part of the stable interface.

#[cfg_attr(not(windows), path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

pub(crate) use own::{ADVICE, IntelGpu, LAUNCH_ELEMENTS, has_opencl_loader, intel_gpus};
#[cfg(feature = "check")]
pub(crate) use own::{ROOT, computer_name, quote};
pub use own::{path_from_c, replace_file};

/// The number of Intel among the vendors on the PCI bus.
pub(crate) const INTEL: u32 = 0x8086;

/// A launch that only streams through memory gets through so many bytes in less time than the slowest
/// kernel takes for one element.
pub(crate) const STREAMED_BYTES: usize = 16;

/// What to tell a user who lacks a loader or a driver.
pub(crate) struct Advice {
    pub level_zero_loader: &'static str,
    pub level_zero_driver: &'static str,
    pub opencl_loader: &'static str,
    pub opencl_driver: &'static str,
}

impl IntelGpu {
    /// For a GPU that no compute driver offers: which it is, why not, and what to do.
    pub(crate) fn diagnosis(&self) -> String {
        format!("the GPU {INTEL:04x}:{:04x} at {}: {}", self.id, self.address(), self.obstacle())
    }
}
