//! Element types.

use xesync::Result;
use xesync::untyped::{Element, Number};

use crate::boundary::unknown;

/// The type of a buffer's elements: XESYNC_U8 to XESYNC_BF16, XESYNC_PAIR or XESYNC_BYTES.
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
/// An IEEE 754 float of 16 bits, as _Float16 and sycl::half are.
pub const XESYNC_F16: xesync_type = 11;
/// A bfloat16, which is the upper 16 bits of a float.
pub const XESYNC_BF16: xesync_type = 12;

// As in the macros of cbindgen.toml.
const PAIR: xesync_type = 0x100;
const BYTES_SHIFT: u32 = 16;

/// The numbers' codes count from 1, in the order of `Number::ALL`.
pub(crate) fn decode_type(code: xesync_type) -> Result<Element> {
    let number = |code: xesync_type| Number::ALL.get((code as usize).wrapping_sub(1)).copied();
    let is_bytes = code > 0 && code.trailing_zeros() >= BYTES_SHIFT;
    (number(code).map(Element::Number))
        .or(number(code.wrapping_sub(PAIR)).map(Element::Pair))
        .or(is_bytes.then_some(Element::Bytes((code >> BYTES_SHIFT) as usize)))
        .ok_or_else(|| unknown("xesync_type", code))
}

pub(crate) fn encode_type(element: Element) -> xesync_type {
    let code =
        |number: Number| 1 + Number::ALL.iter().take_while(|&&it| it != number).count() as u32;
    match element {
        Element::Number(number) => code(number),
        Element::Pair(key) => PAIR + code(key),
        Element::Bytes(size) => (size as u32) << BYTES_SHIFT,
    }
}

/// An element's size, and the alignment that it has on the host.
pub(crate) fn size_and_alignment(element: Element) -> (usize, usize) {
    (element.bytes(), element.key().map_or(1, |key| Element::Number(key).bytes()))
}
