//! The library's dealings with Linux.

#[path = "pci.rs"]
mod pci;

use std::ffi::{CStr, OsStr};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt;
pub(crate) use pci::{IntelGpu, intel_gpus};

use super::Advice;

pub(crate) const ADVICE: Advice = Advice {
    level_zero_loader: "install it (libze1 on Debian and Ubuntu)",
    level_zero_driver: "install Intel's GPU driver (libze-intel-gpu1, or intel-opencl-icd on Debian \
                        12), and give this user access to /dev/dri/renderD* through the render group",
    opencl_loader: "cannot open the OpenCL loader, libOpenCL.so.1; install it (ocl-icd-libopencl1 \
                    on Debian and Ubuntu)",
    opencl_driver: "OpenCL has no device; install intel-opencl-icd for an Intel GPU, or Intel's CPU \
                    runtime, which ci/with-env in xesync's sources sets up",
};

/// The folder that has `etc`, `proc` and `sys`, in which the system describes itself.
#[cfg(feature = "check")]
pub(crate) const ROOT: Option<&str> = Some("/");

/// The machine's name, where no file has it.
#[cfg(feature = "check")]
pub(crate) fn computer_name() -> Option<String> {
    None
}

/// `word` as one argument of a command in the user's shell.
#[cfg(feature = "check")]
pub(crate) fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

/// Opens the loader, if there is one.
pub(crate) fn has_opencl_loader() -> bool {
    cl3::is_opencl_runtime_available()
}

/// Gives `path` these `contents` in one step, so that no reader sees half of them. If `path` is a
/// link, the link is replaced, and the file that it shared or pointed to stays as it is.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Root in a container may not be allowed to give a file away, which must not stop the writing.
    let mut file = AtomicWriteFile::options().preserve_owner(false).open(path)?;
    file.write_all(contents)?;
    file.commit()
}

/// A path that a C program gave.
pub fn path_from_c(path: &CStr) -> PathBuf {
    OsStr::from_bytes(path.to_bytes()).into()
}

/// Linux's drivers let a launch run for as long as it can be pre-empted.
pub(crate) const LAUNCH_ELEMENTS: usize = usize::MAX;
