//! Checks on the pointers that come from C.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::time::Duration;

use xesync::{Error, Result};

use crate::status::{call, xesync_status};

/// Calls a function of this file on a parameter, whose name it is given for its errors.
macro_rules! checked {
    ($function:ident($parameter:ident $(, $more:expr)*)) => {{
        // SAFETY: the crate's contract.
        unsafe { $crate::boundary::$function($parameter, stringify!($parameter) $(, $more)*) }?
    }};
}

/// What a parameter that may not be null points to.
macro_rules! get {
    ($parameter:ident) => {
        checked!(reference($parameter))
    };
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::InvalidArgument(message.into())
}

/// The error for a `value` that is none of the constants for its parameter.
pub(crate) fn unknown(what: &str, value: u32) -> Error {
    invalid(format!("{value} is no {what}"))
}

fn check(address: usize, name: &str, alignment: usize) -> Result<()> {
    match address {
        0 => Err(invalid(format!("`{name}` is null"))),
        _ if !address.is_multiple_of(alignment) => {
            Err(invalid(format!("`{name}` is {address:#x}, which is not aligned to {alignment}")))
        }
        _ => Ok(()),
    }
}

/// The size of an array, whose address is checked unless it is empty.
fn check_array(
    address: usize,
    name: &str,
    count: usize,
    size: usize,
    alignment: usize,
) -> Result<usize> {
    if count > 0 {
        check(address, name, alignment)?;
    }
    let fits = |bytes: &usize| address.saturating_add(*bytes) <= isize::MAX as usize;
    (count.checked_mul(size).filter(fits)).ok_or_else(|| {
        invalid(format!("`{name}` cannot have {count} elements: the size overflows"))
    })
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    check(pointer.addr(), name, align_of::<T>())?;
    // SAFETY: the crate's contract.
    Ok(unsafe { &*pointer })
}

pub(crate) unsafe fn optional<'a, T>(pointer: *const T, name: &str) -> Result<Option<&'a T>> {
    // SAFETY: the crate's contract.
    (!pointer.is_null()).then(|| unsafe { reference(pointer, name) }).transpose()
}

pub(crate) unsafe fn exclusive<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    check(pointer.addr(), name, align_of::<T>())?;
    // SAFETY: the crate's contract.
    Ok(unsafe { &mut *pointer })
}

/// Where to put a result.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: the crate's contract.
    unsafe { exclusive(pointer.cast(), name) }
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a CStr> {
    check(pointer.addr(), name, 1)?;
    // SAFETY: the crate's contract.
    Ok(unsafe { CStr::from_ptr(pointer) })
}

pub(crate) unsafe fn texts<'a>(
    pointer: *const *const c_char,
    name: &str,
    count: usize,
) -> Result<Vec<&'a CStr>> {
    check_array(pointer.addr(), name, count, size_of::<usize>(), align_of::<usize>())?;
    // SAFETY: the crate's contract.
    (0..count)
        .map(|index| unsafe { text(*pointer.add(index), &format!("{name}[{index}]")) })
        .collect()
}

pub(crate) unsafe fn references<'a, T>(
    pointer: *const *const T,
    name: &str,
    count: usize,
) -> Result<Vec<&'a T>> {
    check_array(pointer.addr(), name, count, size_of::<usize>(), align_of::<usize>())?;
    // SAFETY: the crate's contract.
    (0..count).map(|index| unsafe { reference(*pointer.add(index), name) }).collect()
}

/// The bytes of `count` elements of a size and an alignment.
pub(crate) unsafe fn bytes<'a, T>(
    pointer: *const T,
    name: &str,
    count: usize,
    (size, alignment): (usize, usize),
) -> Result<&'a [u8]> {
    Ok(match check_array(pointer.addr(), name, count, size, alignment)? {
        0 => &[],
        // SAFETY: the crate's contract.
        len => unsafe { std::slice::from_raw_parts(pointer.cast(), len) },
    })
}

/// As [`bytes`], for writing.
pub(crate) unsafe fn bytes_mut<'a, T>(
    pointer: *mut T,
    name: &str,
    count: usize,
    (size, alignment): (usize, usize),
) -> Result<&'a mut [u8]> {
    Ok(match check_array(pointer.addr(), name, count, size, alignment)? {
        0 => &mut [],
        // SAFETY: the crate's contract.
        len => unsafe { std::slice::from_raw_parts_mut(pointer.cast(), len) },
    })
}

/// Sets `*result` to a new handle for what `make` gives, or to null.
pub(crate) fn create<T>(result: *mut *mut T, make: impl FnOnce() -> Result<T>) -> xesync_status {
    call(|| {
        let result = checked!(output(result)).write(std::ptr::null_mut());
        *result = Box::into_raw(Box::new(make()?));
        Ok(())
    })
}

/// Sets `*result` to what `make` gives, which is not called if there is nowhere to put that.
pub(crate) fn give<T>(result: *mut T, make: impl FnOnce() -> Result<T>) -> xesync_status {
    call(|| {
        checked!(output(result)).write(make()?);
        Ok(())
    })
}

pub(crate) fn destroy<T>(handle: *mut T) -> xesync_status {
    call(|| {
        if !handle.is_null() {
            check(handle.addr(), "handle", align_of::<T>())?;
            // SAFETY: by the crate's contract it is from `create`, and is not used again.
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    })
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub(crate) fn duration(seconds: f64) -> Result<Duration> {
    const WEEK: f64 = 604_800.0;
    if !(0.001..=WEEK).contains(&seconds) {
        return Err(invalid(format!(
            "give a number of seconds from 0.001 to {WEEK}, not {seconds}"
        )));
    }
    Ok(Duration::from_secs_f64(seconds))
}
