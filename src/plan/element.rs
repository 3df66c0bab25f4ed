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
    /// An IEEE 754 float.
    Float,
}

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub(crate) class: Class,
    pub(crate) bytes: usize,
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
    /// Every type of number: the unsigned integers by size, then the signed ones, then the floats.
    pub const ALL: [Number; 10] = {
        use Class::{Float, Signed, Unsigned};
        const fn of(class: Class, bytes: usize) -> Number {
            Number { class, bytes }
        }
        [
            of(Unsigned, 1),
            of(Unsigned, 2),
            of(Unsigned, 4),
            of(Unsigned, 8),
            of(Signed, 1),
            of(Signed, 2),
            of(Signed, 4),
            of(Signed, 8),
            of(Float, 4),
            of(Float, 8),
        ]
    };

    pub(crate) fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    /// The width of a float's fraction, or 0 for an integer.
    pub(crate) fn fraction_bits(self) -> u32 {
        match (self.class, self.bytes) {
            (Class::Float, 4) => f32::MANTISSA_DIGITS - 1,
            (Class::Float, _) => f64::MANTISSA_DIGITS - 1,
            _ => 0,
        }
    }

    /// The variant of a module that does arithmetic on it. Signed integers share the unsigned one.
    pub(crate) fn variant(self) -> &'static str {
        match (self.class, self.bytes) {
            (Class::Float, 4) => "f32",
            (Class::Float, _) => "f64",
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
            Class::Unsigned => 'u',
            Class::Signed => 'i',
            Class::Float => 'f',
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
