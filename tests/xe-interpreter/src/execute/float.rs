//! Arithmetic on floats. It is done in software, since a kernel can choose how it rounds.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::registers::Outcome;
use super::{Registers, each_lane};
use crate::Problem;
use crate::assembly::{Computation, Condition, Operation, Type, layout};

/// The bits of the control register that keep subnormal numbers of each size, and the bit that
/// leaves IEEE 754.
const KEEPS_SUBNORMALS: u64 = 0x4c0;
const ALTERNATIVE_MODE: u64 = 1;

pub(super) fn compute<const N: usize>(
    registers: &Registers,
    computation: &Computation,
    lanes: u32,
) -> Result<Outcome<N>, Problem> {
    let control = registers.get(layout::CONTROL, 4);
    if control & (KEEPS_SUBNORMALS | ALTERNATIVE_MODE) != KEEPS_SUBNORMALS {
        return Err(Problem::Unknown("float modes other than IEEE 754's"));
    }
    let round = match control >> 4 & 3 {
        0 => Round::NearestTiesToEven,
        1 => Round::TowardPositive,
        2 => Round::TowardNegative,
        _ => Round::TowardZero,
    };
    let source = |index: usize| computation.sources.get(index).map(|it| registers.read::<N>(it));
    let sources = [0, 1, 2].map(|index| source(index).unwrap_or([0; N]));
    let (from, to) = (computation.sources[0].kind, computation.destination.kind);

    let (mut values, mut holds) = ([0; N], 0);
    for lane in each_lane(lanes) {
        let operands = [0, 1, 2].map(|index| sources[index][lane]);
        values[lane] = match from {
            _ if computation.operation == Operation::Mov => convert(operands[0], from, to, round),
            Type::F16 => apply::<Half>(computation, operands, round),
            Type::F32 => apply::<Single>(computation, operands, round),
            _ => apply::<Double>(computation, operands, round),
        };
        holds |= u32::from(values[lane] != 0) << lane;
    }
    Ok((values, holds))
}

fn number<F: Float>(bits: i64) -> F {
    F::from_bits(bits.cast_unsigned().into())
}

fn bits<F: Float>(number: F) -> i64 {
    number.to_bits() as i64
}

fn apply<F: Float>(computation: &Computation, operands: [i64; 3], round: Round) -> i64 {
    let [a, b, c] = operands.map(number::<F>);
    let condition = computation.condition.map(|(condition, _)| condition);
    bits(match computation.operation {
        Operation::Cmp => return -i64::from(condition.is_some_and(|it| holds(it, a, b))),
        // The least or greatest of two. A number wins over a NaN, and -0 is less than +0.
        Operation::Sel if a.is_nan() => b,
        Operation::Sel if b.is_nan() => a,
        Operation::Sel if condition == Some(Condition::Lt) => a.minimum(b),
        Operation::Sel => a.maximum(b),
        Operation::Add => a.add_r(b, round).value,
        Operation::Mul => a.mul_r(b, round).value,
        Operation::Mad => b.mul_add_r(c, a, round).value,
        // The hardware's reciprocal is an approximation, which may differ in the last bit.
        Operation::Inverse => (F::from_u128(1).value / a).value,
        Operation::RoundDown => a.round_to_integral(Round::TowardNegative).value,
        Operation::RoundToZero => a.round_to_integral(Round::TowardZero).value,
        _ => unreachable!("the reader takes no other operation on floats"),
    })
}

fn holds<F: Float>(condition: Condition, a: F, b: F) -> bool {
    let order = a.partial_cmp(&b);
    match condition {
        Condition::Eq => order == Some(Ordering::Equal),
        Condition::Ne => order != Some(Ordering::Equal),
        Condition::Lt => order.is_some_and(Ordering::is_lt),
        Condition::Le => order.is_some_and(Ordering::is_le),
        Condition::Gt => order.is_some_and(Ordering::is_gt),
        Condition::Ge => order.is_some_and(Ordering::is_ge),
    }
}

/// A float of 128 bits holds a value of any type exactly, so this rounds only once. To an integer,
/// it rounds toward zero and saturates.
fn convert(value: i64, from: Type, to: Type, round: Round) -> i64 {
    let unused = &mut false;
    let exact: Quad = match from {
        Type::F16 => number::<Half>(value).convert(unused).value,
        Type::F32 => number::<Single>(value).convert(unused).value,
        Type::F64 => number::<Double>(value).convert(unused).value,
        Type::U64 => Quad::from_u128(value.cast_unsigned().into()).value,
        _ => Quad::from_i128(value.into()).value,
    };
    match to {
        Type::F16 => bits::<Half>(exact.convert_r(round, unused).value),
        Type::F32 => bits::<Single>(exact.convert_r(round, unused).value),
        Type::F64 => bits::<Double>(exact.convert_r(round, unused).value),
        _ if to.is_signed() => exact.to_i128(to.bits() as usize).value as i64,
        _ => exact.to_u128(to.bits() as usize).value as i64,
    }
}
