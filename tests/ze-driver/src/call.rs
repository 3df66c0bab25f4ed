//! What every entry point does: contain panics, inject faults, report, and read C arguments.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use level_zero_sys::*;

use crate::error::{Error, Result, report, require};
use crate::fault::Kind;
use crate::objects::Id;
use crate::state::{self, Health};

/// Runs a call that faults leave alone: one that finds the driver, or reads a build log.
pub fn unfaulted(name: &str, body: impl FnOnce() -> Result) -> ze_result_t {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => ZE_RESULT_SUCCESS,
        Ok(Err(Error::Status(code))) => code,
        Ok(Err(Error::Violation(code, message))) => {
            report(&format!("{name}: {message}"));
            code
        }
        Err(_) => {
            report(&format!("{name}: the test driver itself panicked"));
            ZE_RESULT_ERROR_UNKNOWN
        }
    }
}

/// Runs a call that destroys or frees. It works on a lost device too.
pub fn teardown(name: &str, body: impl FnOnce() -> Result) -> ze_result_t {
    unfaulted(name, || {
        drop(state::settle(state::lock()));
        body()
    })
}

/// Runs any other call. These are the ones that `FAULT@N` counts.
pub fn call(name: &str, body: impl FnOnce() -> Result) -> ze_result_t {
    unfaulted(name, || {
        let mut state = state::lock();
        state.calls += 1;
        match state.fault_now() {
            Some(Kind::OutOfMemory) => {
                return Err(Error::Status(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY));
            }
            Some(Kind::DeviceLost) => state.set_health(Health::Lost),
            Some(Kind::Hang) => state.set_health(Health::Hung),
            _ => {}
        }
        // Intel's driver has one result for every command that it cannot submit.
        if state.health == Health::Lost && name.starts_with("zeCommandListAppend") {
            return Err(Error::Status(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY));
        }
        state.ensure_not_lost()?;
        drop(state);
        body()
    })
}

/// Runs a call that waits. Intel's driver looks for a hang only after each half second of one.
pub fn wait_call(name: &str, timeout_ns: u64, body: impl FnOnce() -> Result) -> ze_result_t {
    match call(name, body) {
        ZE_RESULT_ERROR_DEVICE_LOST if timeout_ns < 500_000_000 => ZE_RESULT_NOT_READY,
        result => result,
    }
}

static CLAIMED: Mutex<BTreeSet<Id>> = Mutex::new(BTreeSet::new());

/// One thread's use of an object that is not thread-safe, for the length of a call.
pub struct Claim(Id);

pub fn claim<H>(kind: &str, handle: *mut H) -> Result<Claim> {
    let id = handle.addr();
    let alone = (CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)).insert(id);
    require!(alone, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE, "another thread is using {kind} {id:#x}");
    Ok(Claim(id))
}

impl Drop for Claim {
    fn drop(&mut self) {
        (CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)).remove(&self.0);
    }
}

pub fn non_null<T>(pointer: *const T) -> Result {
    require!(
        !pointer.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        "a required pointer to {} is null",
        std::any::type_name::<T>()
    );
    Ok(())
}

pub fn known_flags(flags: u32, known: u32) -> Result {
    let unknown = flags & !known;
    require!(unknown == 0, ZE_RESULT_ERROR_INVALID_ENUMERATION, "unsupported flags {unknown:#x}");
    Ok(())
}

/// Checks a structure's `stype`, and gives its `pNext`.
///
/// # Safety
///
/// `pointer` is null or points to a structure that begins with those two fields.
pub unsafe fn header<T>(pointer: *const T, expected: ze_structure_type_t) -> Result<*mut c_void> {
    non_null(pointer)?;
    // SAFETY: by this function's contract.
    let ze_base_properties_t { stype, pNext } = unsafe { *pointer.cast() };
    require!(
        stype == expected,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "stype is {stype:#x}, not {expected:#x}"
    );
    Ok(pNext)
}

/// Reads a descriptor that has no extensions.
///
/// # Safety
///
/// `pointer` is null or points to a descriptor.
pub unsafe fn descriptor<T: Copy>(pointer: *const T, stype: ze_structure_type_t) -> Result<T> {
    // SAFETY: by this function's contract.
    let next = unsafe { header(pointer, stype) }?;
    require!(
        next.is_null(),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "pNext is set, and the driver offers no such extension"
    );
    // SAFETY: by this function's contract, and `header` has ruled out null.
    Ok(unsafe { *pointer })
}

/// Fills in a properties structure, keeping its `stype` and `pNext`.
///
/// # Safety
///
/// `pointer` is null or points to a writable structure that begins with those two fields.
pub unsafe fn answer<T>(pointer: *mut T, stype: ze_structure_type_t, value: T) -> Result {
    // SAFETY: by this function's contract, and `header` rules out null.
    unsafe {
        let next = header(pointer, stype)?;
        pointer.write(value);
        (pointer.cast::<ze_base_properties_t>()).write(ze_base_properties_t { stype, pNext: next });
    }
    Ok(())
}

/// Borrows a required output.
///
/// # Safety
///
/// `pointer` is null or writable for `'a`.
pub unsafe fn output<'a, T>(pointer: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    non_null(pointer)?;
    // SAFETY: by this function's contract.
    Ok(unsafe { &mut *pointer.cast() })
}

/// Borrows an array, which may be null if it is empty.
///
/// # Safety
///
/// `pointer` is null or points to `length` values that stay unchanged for `'a`.
pub unsafe fn array<'a, T>(pointer: *const T, length: usize) -> Result<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    non_null(pointer)?;
    // SAFETY: by this function's contract.
    Ok(unsafe { std::slice::from_raw_parts(pointer, length) })
}

/// Answers a query that gives its count when asked for none, and otherwise its first items.
///
/// # Safety
///
/// `count` is null or valid, and `out` is null or has room for `*count` items. With an `stype`,
/// each of those is as [`answer`] requires.
pub unsafe fn enumerate<T: Copy>(
    count: *mut u32,
    out: *mut T,
    stype: Option<ze_structure_type_t>,
    items: &[T],
) -> Result {
    non_null(count)?;
    // SAFETY: by this function's contract.
    let count = unsafe { &mut *count };
    if *count == 0 || out.is_null() {
        *count = items.len() as u32;
        return Ok(());
    }
    *count = (*count).min(items.len() as u32);
    for (index, &item) in items[..*count as usize].iter().enumerate() {
        // SAFETY: by this function's contract, since `index` is below the caller's count.
        unsafe {
            match stype {
                Some(stype) => answer(out.add(index), stype, item)?,
                None => out.add(index).write(item),
            }
        }
    }
    Ok(())
}

/// A fixed-size C string.
pub fn c_name<const N: usize>(text: &[u8]) -> [c_char; N] {
    let mut name = [0; N];
    for (slot, &byte) in name[..N - 1].iter_mut().zip(text) {
        *slot = byte as c_char;
    }
    name
}
