//! The built-in operators of scan and reduce.

use std::marker::PhantomData;

use super::scalar::{Integer, Scalar};
use super::{Class, Number};
use crate::{DeviceInfo, Error, Result};

/// An operator whose type is known at run time. They are in the order of `operators.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Multiply,
    Minimum,
    Maximum,
    And,
    Or,
    Xor,
}

/// An operator on `T`. The bitwise ones exist only for integers:
///
/// ```compile_fail
/// let xor = xesync::Op::<f32>::XOR;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op<T>(pub(crate) Operation, pub(crate) PhantomData<T>);

impl<T: Scalar> Op<T> {
    /// Addition. Integers wrap.
    pub const ADD: Op<T> = Op(Operation::Add, PhantomData);
    /// Multiplication. Integers wrap.
    pub const MUL: Op<T> = Op(Operation::Multiply, PhantomData);
    /// The lesser. NaNs are passed over unless there is nothing else, and -0.0 is less than +0.0.
    pub const MIN: Op<T> = Op(Operation::Minimum, PhantomData);
    /// The greater. NaNs are passed over unless there is nothing else, and +0.0 is greater than -0.0.
    pub const MAX: Op<T> = Op(Operation::Maximum, PhantomData);
}

impl<T: Integer> Op<T> {
    /// Bitwise and.
    pub const AND: Op<T> = Op(Operation::And, PhantomData);
    /// Bitwise or.
    pub const OR: Op<T> = Op(Operation::Or, PhantomData);
    /// Bitwise exclusive or.
    pub const XOR: Op<T> = Op(Operation::Xor, PhantomData);
}

impl Operation {
    /// Every one. Floats have only the first four.
    pub const ALL: [Operation; 7] = {
        use Operation::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        [Add, Multiply, Minimum, Maximum, And, Or, Xor]
    };

    /// Fails unless `device` can apply it to `number`s.
    pub(crate) fn check(self, number: Number, device: &DeviceInfo) -> Result<()> {
        let is_bitwise = matches!(self, Operation::And | Operation::Or | Operation::Xor);
        if is_bitwise && number.class == Class::Float {
            return Err(Error::InvalidArgument("the bitwise operators are for integers".into()));
        }
        number.check_arithmetic(device)
    }

    /// The bytes of the result of combining no elements. It takes no part in any other result.
    pub(crate) fn identity(self, number: Number) -> Box<[u8]> {
        let sign = 1u64 << (number.bits() - 1);
        let float = |value: f32| match number.bytes {
            4 => value.to_bits().into(),
            _ => f64::from(value).to_bits(),
        };
        let bits = match (self, number.class) {
            (Operation::Add | Operation::Or | Operation::Xor, _) => 0,
            (Operation::Multiply, Class::Float) => float(1.0),
            (Operation::Multiply, _) => 1,
            (Operation::Minimum, Class::Float) => float(f32::INFINITY),
            (Operation::Maximum, Class::Float) => float(f32::NEG_INFINITY),
            (Operation::Minimum, Class::Signed) => sign - 1,
            (Operation::Maximum, Class::Signed) => sign,
            (Operation::Maximum, Class::Unsigned) => 0,
            (Operation::Minimum, Class::Unsigned) | (Operation::And, _) => u64::MAX,
        };
        bits.to_le_bytes()[..number.bytes].into()
    }

    /// The kernels' `IS_SIGNED`. The sign is left out where it changes nothing, so that both types
    /// share a compilation.
    pub(crate) fn needs_sign(self, number: Number) -> bool {
        matches!(self, Operation::Minimum | Operation::Maximum) && number.class == Class::Signed
    }
}
