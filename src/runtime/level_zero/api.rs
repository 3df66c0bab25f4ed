//! Calling the Level Zero loader: its handles, results, waits and lists.

use std::time::Duration;

use level_zero_sys as ze;

use crate::{Error, Result};

/// Calls a function of the loader, and turns its result, or its absence, into our error.
macro_rules! call {
    ($api:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match &$api.$function {
            Ok(function) => $crate::runtime::level_zero::api::check(stringify!($function), function($($argument),*)),
            Err(_) => Err($crate::runtime::level_zero::api::missing(stringify!($function))),
        }
    };
}

/// A driver's handle, which any thread may use.
pub(super) struct Handle<T>(pub *mut T);

// SAFETY: Level Zero's handles belong to no thread. Those that only one thread at a time may use,
// kernels and command lists, are reached through `&mut`.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

pub(super) fn check(call: &'static str, result: ze::ze_result_t) -> Result<()> {
    match result {
        ze::ZE_RESULT_SUCCESS => Ok(()),
        ze::ZE_RESULT_ERROR_DEVICE_LOST | ze::ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET => {
            Err(Error::DeviceLost)
        }
        ze::ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY | ze::ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY => {
            Err(Error::OutOfMemory { call })
        }
        _ => {
            let code = ze::result_name(result).map_or_else(|| format!("{result:#x}"), Into::into);
            Err(Error::Driver { call, code })
        }
    }
}

pub(super) fn missing(call: &'static str) -> Error {
    Error::Driver { call, code: "no such function; install a newer Level Zero loader".into() }
}

/// Has `wait` call `function` with `timeout` in nanoseconds, and says whether that was enough.
pub(super) fn waited<F, E>(
    call: &'static str,
    function: &Result<F, E>,
    timeout: Duration,
    wait: impl FnOnce(&F, u64) -> ze::ze_result_t,
) -> Result<bool> {
    // The driver adds this to the present time as a signed number.
    let nanoseconds = timeout.as_nanos().min(1 << 62) as u64;
    match wait(function.as_ref().map_err(|_| missing(call))?, nanoseconds) {
        ze::ZE_RESULT_NOT_READY => Ok(false),
        result => check(call, result).map(|()| true),
    }
}

/// Runs a query that first gives a count, and then fills that many copies of `blank`.
pub(super) fn enumerate<T: Clone>(
    blank: T,
    query: impl Fn(&mut u32, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    query(&mut count, std::ptr::null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, items.as_mut_ptr())?;
        items.truncate(count as usize);
    }
    Ok(items)
}

/// The text before the first NUL.
pub(super) fn text(characters: &[std::ffi::c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(characters);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
}
