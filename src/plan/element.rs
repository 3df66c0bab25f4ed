//! The types of elements, as values. Plans take these, so each is compiled only once, and C needs
//! no step back to Rust's types.

use std::fmt;

use crate::{DeviceInfo, Error, Result};

/// How a number's bits are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// An unsigned integer.
    Unsigned,
    /// An integer in two's complement.
    Signed,
    /// An IEEE 754 float, or a `bf16`.
    Float,
}

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub(crate) class: Class,
    pub(crate) bytes: usize,
    fraction_bits: u32,
}

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// A number.
    Number(Number),
    /// A key of this type, followed by a value of the same size.
    Pair(Number),
    /// Anything else of this size, which only a user's own operator can read.
    Bytes(usize),
}

impl Number {
    pub(crate) const F16: Number = Number::float(2, half::f16::MANTISSA_DIGITS);
    pub(crate) const BF16: Number = Number::float(2, half::bf16::MANTISSA_DIGITS);
    pub(crate) const F32: Number = Number::float(4, f32::MANTISSA_DIGITS);
    pub(crate) const F64: Number = Number::float(8, f64::MANTISSA_DIGITS);

    /// Every type of number, in the order of their codes in C.
    pub const ALL: [Number; 12] = {
        use Class::{Signed, Unsigned};
        [
            Number::integer(Unsigned, 1),
            Number::integer(Unsigned, 2),
            Number::integer(Unsigned, 4),
            Number::integer(Unsigned, 8),
            Number::integer(Signed, 1),
            Number::integer(Signed, 2),
            Number::integer(Signed, 4),
            Number::integer(Signed, 8),
            Number::F32,
            Number::F64,
            Number::F16,
            Number::BF16,
        ]
    };

    pub(super) const fn integer(class: Class, bytes: usize) -> Number {
        Number { class, bytes, fraction_bits: 0 }
    }

    const fn float(bytes: usize, digits: u32) -> Number {
        Number { class: Class::Float, bytes, fraction_bits: digits - 1 }
    }

    pub(crate) fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    /// The width of a float's fraction, or 0 for an integer.
    pub(crate) fn fraction_bits(self) -> u32 {
        self.fraction_bits
    }

    /// The same, but 0 unless it is a float of 16 bits.
    pub(crate) fn half_fraction_bits(self) -> u32 {
        if self.bytes == 2 { self.fraction_bits } else { 0 }
    }

    /// How `segments.h` names it as the type of a length or of offsets.
    pub(super) fn index_code(self) -> u32 {
        self.bytes as u32 | if self.class == Class::Signed { 16 } else { 0 }
    }

    /// The variant of a module that does arithmetic on it. Signed integers share the unsigned one,
    /// and so do the floats of 16 bits, which kernels hold as bits.
    pub(crate) fn variant(self) -> &'static str {
        match (self.class, self.bytes) {
            (Class::Float, 4) => "f32",
            (Class::Float, 8) => "f64",
            (_, bytes) => unsigned_variant(bytes),
        }
    }

    /// Fails if the device cannot do arithmetic on it.
    pub(crate) fn check_arithmetic(self, device: &DeviceInfo) -> Result<()> {
        if (self.class, self.bytes) == (Class::Float, 8) && !device.fp64 {
            return Err(Error::Unsupported(format!("{} has no f64; use f32", device.name)));
        }
        Ok(())
    }
}

/// The variant of a module that moves elements of 1, 2, 4, 8 or 16 `bytes`.
pub(crate) fn unsigned_variant(bytes: usize) -> &'static str {
    ["u8", "u16", "u32", "u64", "u128"][bytes.ilog2() as usize]
}

impl Element {
    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Element::Number(number) => number.bytes,
            Element::Pair(key) => 2 * key.bytes,
            Element::Bytes(bytes) => bytes,
        }
    }

    /// The number that it is ordered by, if it has one.
    pub fn key(self) -> Option<Number> {
        match self {
            Element::Number(key) | Element::Pair(key) => Some(key),
            Element::Bytes(_) => None,
        }
    }
}

impl From<Number> for Element {
    fn from(number: Number) -> Element {
        Element::Number(number)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.class {
            Class::Unsigned => "u",
            Class::Signed => "i",
            Class::Float if *self == Number::BF16 => "bf",
            Class::Float => "f",
        };
        write!(f, "{letter}{}", self.bits())
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Element::Number(number) => number.fmt(f),
            Element::Pair(key) => write!(f, "pairs with {key} keys"),
            Element::Bytes(bytes) => write!(f, "elements of {bytes} bytes"),
        }
    }
}
