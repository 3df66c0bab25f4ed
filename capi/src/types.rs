//! Element types, and the step from one of them to Rust's own.

use std::fmt;

use xesync::Result;

use crate::boundary::unknown;

/// The type of a buffer's elements: XESYNC_U8 to XESYNC_F64, XESYNC_PAIR or XESYNC_BYTES.
pub type xesync_type = u32;
/// The values of xesync_type begin here.
///
/// uint8_t
pub const XESYNC_U8: xesync_type = 1;
/// uint16_t
pub const XESYNC_U16: xesync_type = 2;
/// uint32_t
pub const XESYNC_U32: xesync_type = 3;
/// uint64_t
pub const XESYNC_U64: xesync_type = 4;
/// int8_t
pub const XESYNC_I8: xesync_type = 5;
/// int16_t
pub const XESYNC_I16: xesync_type = 6;
/// int32_t
pub const XESYNC_I32: xesync_type = 7;
/// int64_t
pub const XESYNC_I64: xesync_type = 8;
/// float
pub const XESYNC_F32: xesync_type = 9;
/// double
pub const XESYNC_F64: xesync_type = 10;

/// The names and sizes of those, in order.
const NUMBERS: [(&str, usize); 10] = [
    ("XESYNC_U8", 1),
    ("XESYNC_U16", 2),
    ("XESYNC_U32", 4),
    ("XESYNC_U64", 8),
    ("XESYNC_I8", 1),
    ("XESYNC_I16", 2),
    ("XESYNC_I32", 4),
    ("XESYNC_I64", 8),
    ("XESYNC_F32", 4),
    ("XESYNC_F64", 8),
];

// As in the macros of cbindgen.toml.
const PAIR: xesync_type = 0x100;
const BYTES_SHIFT: u32 = 16;

/// An `xesync_type` that has been checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Number(xesync_type),
    Pair(xesync_type),
    Bytes(usize),
}

impl Element {
    pub(crate) fn new(code: xesync_type) -> Result<Element> {
        let is_number = |code: xesync_type| (XESYNC_U8..=XESYNC_F64).contains(&code);
        match code {
            _ if is_number(code) => Ok(Element::Number(code)),
            _ if is_number(code.wrapping_sub(PAIR)) => Ok(Element::Pair(code - PAIR)),
            1.. if code.trailing_zeros() >= BYTES_SHIFT => {
                Ok(Element::Bytes((code >> BYTES_SHIFT) as usize))
            }
            _ => Err(unknown("xesync_type", code)),
        }
    }

    pub(crate) fn code(self) -> xesync_type {
        match self {
            Element::Number(code) => code,
            Element::Pair(key) => PAIR + key,
            Element::Bytes(size) => (size as u32) << BYTES_SHIFT,
        }
    }

    pub(crate) fn size(self) -> usize {
        self.layout().0
    }

    /// Its size, and the alignment that it has on the host.
    pub(crate) fn layout(self) -> (usize, usize) {
        let size = |code: xesync_type| NUMBERS[code as usize - 1].1;
        match self {
            Element::Number(code) => (size(code), size(code)),
            Element::Pair(key) => (2 * size(key), size(key)),
            Element::Bytes(size) => (size, 1),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Element::Number(code) => f.write_str(NUMBERS[code as usize - 1].0),
            Element::Pair(key) => write!(f, "XESYNC_PAIR({})", Element::Number(key)),
            Element::Bytes(size) => write!(f, "XESYNC_BYTES({size})"),
        }
    }
}

/// Evaluates `$body` with `$T` as the type that is listed for `$value`, or else `$otherwise`.
macro_rules! with_type {
    ($value:expr, [$($pattern:pat => $type:ty),*], $T:ident => $body:expr, $otherwise:expr) => {
        match $value {
            $($pattern => {
                type $T = $type;
                $body
            })*
            _ => $otherwise,
        }
    };
}

/// With `$T` as the integer type that `$code` names.
macro_rules! with_integer {
    ($code:expr, $T:ident => $body:expr, $otherwise:expr) => {
        with_type!($code, [
            $crate::XESYNC_U8 => u8, $crate::XESYNC_U16 => u16,
            $crate::XESYNC_U32 => u32, $crate::XESYNC_U64 => u64,
            $crate::XESYNC_I8 => i8, $crate::XESYNC_I16 => i16,
            $crate::XESYNC_I32 => i32, $crate::XESYNC_I64 => i64
        ], $T => $body, $otherwise)
    };
}

/// With `$T` as the number type that `$code` names.
macro_rules! with_number {
    ($code:expr, $T:ident => $body:expr, $otherwise:expr) => {{
        let code = $code;
        with_type!(code, [$crate::XESYNC_F32 => f32, $crate::XESYNC_F64 => f64], $T => $body,
            with_integer!(code, $T => $body, $otherwise))
    }};
}
