//! Calling OpenCL: owning its objects, and turning its codes into our errors.

use std::ffi::c_void;

use cl3::error_codes::{self as codes, ClError};
use cl3::types::{cl_event, cl_int};

use crate::{Error, Result};

/// One reference to an OpenCL object.
pub(super) struct Owned {
    pub raw: *mut c_void,
    pub release: unsafe fn(*mut c_void) -> Result<(), cl_int>,
}

// SAFETY: OpenCL's objects are thread-safe but for kernels' arguments, which take `&mut`.
unsafe impl Send for Owned {}
// SAFETY: as above.
unsafe impl Sync for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that we have.
        let _ = unsafe { (self.release)(self.raw) };
    }
}

/// For `map_err`: our error for a failure of `call`.
pub(super) fn failed<E: Into<ClError>>(call: &'static str) -> impl Fn(E) -> Error {
    move |code| match code.into().0 {
        // Intel's GPU driver also says the last after a hang, and offers no way to tell.
        codes::CL_OUT_OF_HOST_MEMORY
        | codes::CL_MEM_OBJECT_ALLOCATION_FAILURE
        | codes::CL_OUT_OF_RESOURCES => Error::OutOfMemory { call },
        codes::CL_DEVICE_NOT_AVAILABLE => Error::DeviceLost,
        code => Error::Driver { call, code: format!("{} ({code})", codes::error_text(code)) },
    }
}

pub(super) fn check(call: &'static str, status: cl_int) -> Result<()> {
    if status == codes::CL_SUCCESS { Ok(()) } else { Err(failed(call)(status)) }
}

/// Has `enqueue` add a command that may write to the host's memory, and gives it room for an event.
///
/// Intel's GPU driver ends a command with a system-memory fence only if it has an event. A later
/// marker cannot make up for that, since it may count as complete as soon as the command has ended.
pub(super) fn fenced(enqueue: impl FnOnce(*mut cl_event) -> Result<()>) -> Result<()> {
    let mut raw = std::ptr::null_mut();
    enqueue(&mut raw)?;
    drop(Owned { raw, release: cl3::event::release_event });
    Ok(())
}
