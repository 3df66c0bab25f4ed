//! Why a call failed, and the lines that say so.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use level_zero_sys::ze_result_t;

pub type Result<T = ()> = std::result::Result<T, Error>;

pub enum Error {
    /// A result that a correct program can get.
    Status(ze_result_t),
    /// The program broke a rule.
    Violation(ze_result_t, String),
}

/// Returns a violation with this code and message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::Violation($code, format!($($message)+)));
        }
    };
}
pub(crate) use require;

static REPORTED: AtomicBool = AtomicBool::new(false);

/// Prints one line in one write, so that lines from several threads stay whole.
pub fn note(message: &str) {
    let line = format!("ze-test-driver: {message}\n");
    // There is nowhere else to say that standard error is closed.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Prints a line, and makes the process fail when it exits.
pub fn report(message: &str) {
    REPORTED.store(true, Ordering::Relaxed);
    note(message);
}

pub fn anything_reported() -> bool {
    REPORTED.load(Ordering::Relaxed)
}
