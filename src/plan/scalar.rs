//! The Rust types that the primitives work on, and their run-time descriptions.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use super::{Class, Element, Number};

/// What the crate knows of a [`Scalar`]. It has no methods, since a user's generic code would see
/// them, and they could clash with another trait's.
pub trait Sealed: Pod {
    const NUMBER: Number;
    const FROM_F64: fn(f64) -> Self;
    const TO_F64: fn(Self) -> f64;
    /// The unsigned integer of the same size.
    type Bits: Pod + Into<u64>;
}

/// An integer of 8 to 64 bits, [`f16`](struct@f16), [`bf16`], `f32` or `f64`.
pub trait Scalar: Sealed + Debug + PartialOrd + Send + Sync {}

/// An integer of 8 to 64 bits.
pub trait Integer: Scalar {}

/// A type of indices, offsets and lengths: `i32`, `u32`, `i64` or `u64`.
pub trait Index: Integer {}

/// A number that a scan or reduction can read as a `U`, which has all of its values: the same type,
/// a wider float, or a wider integer that is signed if this is.
pub trait Widen<U: Scalar>: Scalar {}

macro_rules! scalars {
    ($($type:ty as $bits:ty),*: $number:expr) => {$(
        impl Sealed for $type {
            const NUMBER: Number = $number;
            const FROM_F64: fn(f64) -> Self = |value| value as $type;
            const TO_F64: fn(Self) -> f64 = |value| value as f64;
            type Bits = $bits;
        }

        impl Scalar for $type {}
    )*};
}

scalars!(u8 as u8, u16 as u16, u32 as u32, u64 as u64: Number::integer(Class::Unsigned, size_of::<Self>()));
scalars!(i8 as u8, i16 as u16, i32 as u32, i64 as u64: Number::integer(Class::Signed, size_of::<Self>()));
scalars!(f32 as u32: Number::F32);
scalars!(f64 as u64: Number::F64);

macro_rules! halves {
    ($($type:ty: $number:expr),*) => {$(
        impl Sealed for $type {
            const NUMBER: Number = $number;
            const FROM_F64: fn(f64) -> Self = <$type>::from_f64;
            const TO_F64: fn(Self) -> f64 = <$type>::to_f64;
            type Bits = u16;
        }

        impl Scalar for $type {}
    )*};
}

halves!(f16: Number::F16, bf16: Number::BF16);

impl Integer for u8 {}
impl Integer for u16 {}
impl Integer for u32 {}
impl Integer for u64 {}
impl Integer for i8 {}
impl Integer for i16 {}
impl Integer for i32 {}
impl Integer for i64 {}

impl Index for u32 {}
impl Index for u64 {}
impl Index for i32 {}
impl Index for i64 {}

macro_rules! widenings {
    ($($narrow:ty => $($wide:ty)*;)*) => {$($(impl Widen<$wide> for $narrow {})*)*};
}

impl<T: Scalar> Widen<T> for T {}

widenings! {
    u8 => u16 u32 u64 i16 i32 i64;
    u16 => u32 u64 i32 i64;
    u32 => u64 i64;
    i8 => i16 i32 i64;
    i16 => i32 i64;
    i32 => i64;
    f16 => f32 f64;
    bf16 => f32 f64;
    f32 => f64;
}

/// Keeps a call from compiling unless kernels can move a `T` as one scalar or vector.
pub(crate) const fn assert_movable<T>() {
    const {
        assert!(
            size_of::<T>().is_power_of_two() && size_of::<T>() <= 16,
            "elements must have 1, 2, 4, 8 or 16 bytes"
        );
    }
}

/// A key with a value of the same size beside it, for an array of interleaved pairs.
///
/// ```
/// use xesync::{Pair, Queue};
///
/// let queue = Queue::open()?;
/// let mut pairs = queue.upload(&[Pair { key: 2u32, value: 0.5f32 }, Pair { key: 1, value: 1.5 }])?;
/// queue.sort(&mut pairs)?;
/// assert_eq!(queue.read(&pairs)?[0].value, 1.5);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Pair<K, V> {
    /// What it is sorted and searched by.
    pub key: K,
    /// What travels with the key.
    pub value: V,
}

// SAFETY: both fields take any bits, and since they are of one size there is no padding.
unsafe impl<K: Scalar, V: Scalar<Bits = K::Bits>> Zeroable for Pair<K, V> {}
// SAFETY: as above.
unsafe impl<K: Scalar, V: Scalar<Bits = K::Bits>> Pod for Pair<K, V> {}

/// Keeps others from implementing [`Keyed`].
pub trait SealedKeyed: Pod {
    const ELEMENT: Element;
}

/// What can be sorted and searched: a [`Scalar`], or a [`Pair`] of two of one size.
pub trait Keyed: SealedKeyed + Debug + Send + Sync {
    /// The type of its key.
    type Key: Scalar;

    /// Its key.
    fn key(self) -> Self::Key;
}

impl<K: Scalar> SealedKeyed for K {
    const ELEMENT: Element = Element::Number(K::NUMBER);
}

impl<K: Scalar, V: Scalar<Bits = K::Bits>> SealedKeyed for Pair<K, V> {
    const ELEMENT: Element = Element::Pair(K::NUMBER);
}

impl<K: Scalar> Keyed for K {
    type Key = K;

    fn key(self) -> K {
        self
    }
}

impl<K: Scalar, V: Scalar<Bits = K::Bits>> Keyed for Pair<K, V> {
    type Key = K;

    fn key(self) -> K {
        self.key
    }
}
