//! The built-in operators of scan and reduce.

use std::marker::PhantomData;

use super::element::{Class, Convert, Integer, Number, Scalar};

/// As in `operators.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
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
pub struct Op<T>(pub(crate) Operation, PhantomData<T>);

impl<T: Scalar> Op<T> {
    /// Addition. Integers wrap.
    pub const ADD: Op<T> = Op(Operation::Add, PhantomData);
    /// Multiplication. Integers wrap.
    pub const MUL: Op<T> = Op(Operation::Multiply, PhantomData);
    /// The lesser. NaNs are passed over unless there is nothing else, and -0.0 is less than +0.0.
    pub const MIN: Op<T> = Op(Operation::Minimum, PhantomData);
    /// The greater. NaNs are passed over unless there is nothing else, and +0.0 is greater than -0.0.
    pub const MAX: Op<T> = Op(Operation::Maximum, PhantomData);

    /// The result of combining no elements. It takes no part in any other result.
    pub(crate) fn identity(self) -> T {
        let sign = 1 << (T::NUMBER.bits() - 1);
        match (self.0, T::NUMBER.class) {
            (Operation::Add | Operation::Or | Operation::Xor, _) => T::zeroed(),
            (Operation::Multiply, _) => T::from_f64(1.0),
            (Operation::Minimum, Class::Float) => T::from_f64(f64::INFINITY),
            (Operation::Maximum, Class::Float) => T::from_f64(f64::NEG_INFINITY),
            (Operation::Minimum, Class::Signed) => T::with_bits(sign - 1),
            (Operation::Maximum, Class::Signed) => T::with_bits(sign),
            (Operation::Maximum, Class::Unsigned) => T::zeroed(),
            (Operation::Minimum, Class::Unsigned) | (Operation::And, _) => T::with_bits(u64::MAX),
        }
    }

    /// Every operator that `T` has.
    #[cfg(test)]
    pub(crate) fn all() -> Vec<Op<T>> {
        use Operation::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        let count = if T::NUMBER.class == Class::Float { 4 } else { 7 };
        let operations = [Add, Multiply, Minimum, Maximum, And, Or, Xor];
        operations[..count].iter().map(|&operation| Op(operation, PhantomData)).collect()
    }

    /// The operator on the host, for the references.
    pub(crate) fn apply(self, a: T, b: T) -> T {
        let is_float = T::NUMBER.class == Class::Float;
        let (x, y) = (a.to_f64(), b.to_f64());
        match self.0 {
            // An f64 holds the sum or product of two f32s closely enough to round rightly.
            Operation::Add if is_float => T::from_f64(x + y),
            Operation::Multiply if is_float => T::from_f64(x * y),
            Operation::Minimum | Operation::Maximum if x.is_nan() && y.is_nan() => {
                T::with_bits(a.bits().min(b.bits()))
            }
            Operation::Minimum | Operation::Maximum if x.is_nan() => b,
            Operation::Minimum | Operation::Maximum if y.is_nan() => a,
            Operation::Minimum if b < a || x.total_cmp(&y).is_gt() => b,
            Operation::Maximum if b > a || x.total_cmp(&y).is_lt() => b,
            Operation::Minimum | Operation::Maximum => a,
            Operation::Add => T::with_bits(a.bits().wrapping_add(b.bits())),
            Operation::Multiply => T::with_bits(a.bits().wrapping_mul(b.bits())),
            Operation::And => T::with_bits(a.bits() & b.bits()),
            Operation::Or => T::with_bits(a.bits() | b.bits()),
            Operation::Xor => T::with_bits(a.bits() ^ b.bits()),
        }
    }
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
    /// The kernels' `OPERATOR` and `IS_SIGNED`. The sign is left out where it changes nothing, so
    /// that both types share a compilation.
    pub(crate) fn constants(self, number: Number) -> [u32; 2] {
        let compares = matches!(self, Operation::Minimum | Operation::Maximum);
        [self as u32, u32::from(compares && number.class == Class::Signed)]
    }

    pub(crate) fn name(self) -> &'static str {
        ["add", "mul", "min", "max", "and", "or", "xor"][self as usize]
    }
}
