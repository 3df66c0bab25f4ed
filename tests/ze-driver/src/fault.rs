//! Faults that `ZE_TEST_DRIVER_FAULT` asks for.

use std::num::NonZeroU64;

use crate::settings::SETTINGS;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    DropFences,
    BuildFailure,
    Hang,
    DeviceLost,
    OutOfMemory,
}

#[derive(Clone, Copy)]
pub struct Fault {
    pub kind: Kind,
    /// The call to strike at, counted from 1. With none, the fault strikes at its usual place.
    pub at_call: Option<NonZeroU64>,
}

impl Fault {
    /// Reads `KIND` or `KIND@N`. `ci/env/test-driver.sh` knows the same spellings.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, at_call) = match text.split_once('@') {
            Some((name, call)) => (name, Some(call.parse().ok()?)),
            None => (text, None),
        };
        let kind = match (name, at_call) {
            ("drop-fences", None) => Kind::DropFences,
            ("build-failure", None) => Kind::BuildFailure,
            ("hang", _) => Kind::Hang,
            ("device-lost", _) => Kind::DeviceLost,
            ("out-of-memory", _) => Kind::OutOfMemory,
            _ => return None,
        };
        Some(Self { kind, at_call })
    }
}

/// Whether this fault was asked for at its usual place.
pub fn is_on(kind: Kind) -> bool {
    (SETTINGS.fault).is_some_and(|fault| fault.kind == kind && fault.at_call.is_none())
}

/// The fault that was asked for at this call.
pub fn at_call(number: u64) -> Option<Kind> {
    let fault = SETTINGS.fault?;
    (fault.at_call?.get() == number).then_some(fault.kind)
}
