//! Arithmetic on integers, and moves of any type.

use std::array::from_fn;

use super::registers::Outcome;
use super::{Registers, each_lane};
use crate::assembly::{Computation, Condition, Operation, Type};

/// `lanes` are written, and `chosen` are those whose predicate holds.
pub(super) fn compute<const N: usize>(
    registers: &mut Registers,
    computation: &Computation,
    lanes: u32,
    chosen: u32,
) -> Outcome<N> {
    let Computation { operation, ref sources, condition, .. } = *computation;
    let (from, to) = (sources[0].kind, computation.destination.kind);
    let source = |index: usize| registers.read::<N>(&sources[index]);
    let first = source(0);
    let shift_mask = if from.bytes() == 8 || to.bytes() == 8 { 63 } else { 31 };
    let source_mask = u64::MAX >> (64 - from.bits());
    let unsigned = |value: i64| value.cast_unsigned() & source_mask;
    let compare_sources = |second: &[i64; N]| {
        let is_unsigned = sources.iter().any(|source| source.kind == Type::U64);
        condition.map(|(condition, _)| compare(condition, &first, second, is_unsigned))
    };

    let values = match operation {
        Operation::Mov => first,
        Operation::Sel => {
            let second = source(1);
            let takes_first = compare_sources(&second).unwrap_or(chosen);
            from_fn(|lane| if takes_first >> lane & 1 != 0 { first[lane] } else { second[lane] })
        }
        Operation::Cmp => {
            let holds = compare_sources(&source(1)).unwrap_or(0);
            return (from_fn(|lane| -i64::from(holds >> lane & 1)), holds);
        }
        Operation::Add => pairs(first, source(1), i64::wrapping_add),
        Operation::Add3 => {
            pairs(pairs(first, source(1), i64::wrapping_add), source(2), i64::wrapping_add)
        }
        Operation::Mul => pairs(first, source(1), i64::wrapping_mul),
        Operation::Mad => {
            pairs(first, pairs(source(1), source(2), i64::wrapping_mul), i64::wrapping_add)
        }
        Operation::Addc | Operation::Subb => {
            let sign = if operation == Operation::Addc { 1 } else { -1 };
            let sums = pairs(first, source(1), |a, b| Type::U32.wrap(a) + sign * Type::U32.wrap(b));
            for lane in each_lane(lanes) {
                *registers.implicit_accumulator(lane) = sums[lane] >> 32 & 1;
            }
            sums
        }
        Operation::Mach | Operation::Macl => {
            // The accumulator has the product with the second source's low 16 bits.
            let mut products = pairs(first, source(1), |a, b| a.wrapping_mul(b >> 16) << 16);
            for lane in each_lane(lanes) {
                let accumulator = registers.implicit_accumulator(lane);
                *accumulator = accumulator.wrapping_add(products[lane]);
                products[lane] = *accumulator >> if operation == Operation::Mach { 32 } else { 0 };
            }
            products
        }
        Operation::Not => first.map(|a| !a),
        Operation::And => pairs(first, source(1), |a, b| a & b),
        Operation::Or => pairs(first, source(1), |a, b| a | b),
        Operation::Xor => pairs(first, source(1), |a, b| a ^ b),
        Operation::Bfn(table) => {
            let (second, third) = (source(1), source(2));
            from_fn(|lane| by_table(table, first[lane], second[lane], third[lane]))
        }
        Operation::Shl => pairs(first, source(1), |a, b| a << (b & shift_mask)),
        Operation::Asr => pairs(first, source(1), |a, b| a >> (b & shift_mask)),
        Operation::Shr => {
            pairs(first, source(1), |a, b| (unsigned(a) >> (b & shift_mask)).cast_signed())
        }
        Operation::Rol => pairs(first, source(1), |a, b| {
            let (bits, by) = (unsigned(a), b as u32 % from.bits());
            (bits << by | bits.unbounded_shr(from.bits() - by)).cast_signed()
        }),
        Operation::ReverseBits => first.map(|a| (a as u32).reverse_bits().into()),
        Operation::CountBits => first.map(|a| unsigned(a).count_ones().into()),
        Operation::LeadingZeros => first.map(|a| (a as u32).leading_zeros().into()),
        Operation::FirstBitLow => {
            first.map(|a| if a as u32 == 0 { -1 } else { a.trailing_zeros().into() })
        }
        Operation::Inverse | Operation::RoundDown | Operation::RoundToZero => {
            unreachable!("the reader takes them only for floats")
        }
    };

    let holds = condition.map_or(0, |(condition, _)| {
        compare(condition, &values.map(|value| to.wrap(value)), &[0; N], to == Type::U64)
    });
    (values, holds)
}

fn pairs<const N: usize>(a: [i64; N], b: [i64; N], apply: impl Fn(i64, i64) -> i64) -> [i64; N] {
    from_fn(|lane| apply(a[lane], b[lane]))
}

/// The lanes for which the condition holds.
fn compare<const N: usize>(
    condition: Condition,
    a: &[i64; N],
    b: &[i64; N],
    is_unsigned: bool,
) -> u32 {
    let bias = if is_unsigned { i64::MIN } else { 0 };
    let less = |a: &[i64; N], b: &[i64; N]| {
        (0..N).fold(0, |mask, lane| mask | u32::from(a[lane] ^ bias < b[lane] ^ bias) << lane)
    };
    let equal = || (0..N).fold(0, |mask, lane| mask | u32::from(a[lane] == b[lane]) << lane);
    match condition {
        Condition::Eq => equal(),
        Condition::Ne => !equal(),
        Condition::Lt => less(a, b),
        Condition::Le => !less(b, a),
        Condition::Gt => less(b, a),
        Condition::Ge => !less(a, b),
    }
}

/// Each bit of the result is the table's bit number `a + 2b + 4c`.
fn by_table(table: u8, a: i64, b: i64, c: i64) -> i64 {
    let entry = |index: u8| -i64::from(table >> index & 1);
    let pick = |by: i64, clear: i64, set: i64| !by & clear | by & set;
    let by_a = |index: u8| pick(a, entry(index), entry(index + 1));
    pick(c, pick(b, by_a(0), by_a(2)), pick(b, by_a(4), by_a(6)))
}
