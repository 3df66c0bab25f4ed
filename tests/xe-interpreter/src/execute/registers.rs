//! A thread's registers, and how arithmetic reads and writes them.
//!
//! Each lane's element is held in an `i64`: an integer as its value, and a float as its bits. The
//! number of lanes is a constant `N`, so that the compiler can vectorise the loops.

use std::array::from_fn;

use fastrand::Rng;

use super::{each_lane, first_lanes, float, integer};
use crate::Problem;
use crate::assembly::{Computation, Flag, Instruction, Operand, Operation, Place, Type, layout};

pub(crate) struct Registers {
    pub bytes: [u8; layout::BYTES],
    accumulators: [i64; layout::ACCUMULATORS * layout::ACCUMULATOR_ELEMENTS],
    register_bytes: usize,
}

/// What an operation gives each lane, and the lanes for which its condition holds.
pub(super) type Outcome<const N: usize> = ([i64; N], u32);

impl Registers {
    /// `count` general registers, the flags and the accumulators, all full of noise.
    pub fn new(count: usize, register_bytes: usize, random: &mut Rng) -> Box<Registers> {
        let mut registers = Box::new(Registers {
            bytes: [0; layout::BYTES],
            accumulators: [random.i64(..); layout::ACCUMULATORS * layout::ACCUMULATOR_ELEMENTS],
            register_bytes,
        });
        random.fill(&mut registers.bytes[..count * register_bytes]);
        random.fill(&mut registers.bytes[layout::FLAGS..layout::CONTROL]);
        registers
    }

    /// The unsigned number in `size` bytes.
    pub fn get(&self, offset: usize, size: usize) -> u64 {
        super::access::number(&self.bytes[offset..offset + size])
    }

    pub fn set(&mut self, offset: usize, size: usize, value: u64) {
        super::access::set_number(&mut self.bytes[offset..offset + size], value);
    }

    /// The flag's bits from that of `first_lane` on.
    pub(super) fn flag(&self, flag: Flag, first_lane: usize) -> u32 {
        (self.get(layout::FLAGS + 4 * flag.register, 4) >> (16 * flag.half + first_lane)) as u32
    }

    fn set_flag(&mut self, flag: Flag, first_lane: usize, lanes: u32, bits: u32) {
        let (offset, shift) = (layout::FLAGS + 4 * flag.register, 16 * flag.half + first_lane);
        let kept = self.get(offset, 4) & !(u64::from(lanes) << shift);
        self.set(offset, 4, kept | u64::from(bits & lanes) << shift);
    }

    /// The element of the first accumulator that `addc`, `subb`, `mach` and `macl` use for a lane.
    pub(super) fn implicit_accumulator(&mut self, lane: usize) -> &mut i64 {
        &mut self.accumulators[layout::in_accumulators(0, lane, self.register_bytes / 4)]
    }

    /// `enabled` are the lanes that branches have left on, and `chosen` those whose predicate holds.
    pub(super) fn compute(
        &mut self,
        instruction: &Instruction,
        computation: &Computation,
        enabled: u32,
        chosen: u32,
    ) -> Result<(), Problem> {
        let compute = match instruction.lanes {
            1 => Registers::compute_lanes::<1>,
            2 => Registers::compute_lanes::<2>,
            4 => Registers::compute_lanes::<4>,
            8 => Registers::compute_lanes::<8>,
            16 => Registers::compute_lanes::<16>,
            _ => Registers::compute_lanes::<32>,
        };
        compute(self, computation, instruction.first_lane, enabled, chosen)
    }

    fn compute_lanes<const N: usize>(
        &mut self,
        computation: &Computation,
        first_lane: usize,
        enabled: u32,
        chosen: u32,
    ) -> Result<(), Problem> {
        // A `sel` writes every enabled lane: its predicate or condition only picks the source.
        let is_choice = computation.operation == Operation::Sel;
        let lanes = if is_choice { enabled } else { enabled & chosen };
        if lanes == 0 {
            return Ok(());
        }
        let (values, holds) = match computation.is_float {
            true => float::compute::<N>(self, computation, lanes)?,
            false => integer::compute::<N>(self, computation, lanes, chosen),
        };
        self.write(&computation.destination, &values, lanes);
        if let Some((_, flag)) = computation.condition.filter(|_| !is_choice) {
            self.set_flag(flag, first_lane, lanes, holds);
        }
        Ok(())
    }

    pub(super) fn read<const N: usize>(&self, operand: &Operand) -> [i64; N] {
        let Operand { kind, ref place, .. } = *operand;
        let mut values: [i64; N] = match (place, kind) {
            (Place::Immediate(values), _) => from_fn(|lane| values[..N][lane]),
            (Place::Accumulator(at), _) => from_fn(|lane| kind.wrap(self.accumulators[at[lane]])),
            (_, Type::I8) => self.gather(place, |it| i8::from_le_bytes(it).into()),
            (_, Type::U8) => self.gather(place, |it| u8::from_le_bytes(it).into()),
            (_, Type::I16) => self.gather(place, |it| i16::from_le_bytes(it).into()),
            (_, Type::U16 | Type::F16) => self.gather(place, |it| u16::from_le_bytes(it).into()),
            (_, Type::I32) => self.gather(place, |it| i32::from_le_bytes(it).into()),
            (_, Type::U32 | Type::F32) => self.gather(place, |it| u32::from_le_bytes(it).into()),
            (_, Type::I64 | Type::U64 | Type::F64) => self.gather(place, i64::from_le_bytes),
        };
        let sign = 1 << (kind.bits() - 1);
        if operand.takes_magnitude {
            values = values.map(|it| if kind.is_float() { it & !sign } else { it.wrapping_abs() });
        }
        if operand.is_negated {
            values = values.map(|it| if kind.is_float() { it ^ sign } else { it.wrapping_neg() });
        }
        if operand.is_complemented {
            values = values.map(|it| !it);
        }
        values
    }

    fn gather<const N: usize, const SIZE: usize>(
        &self,
        place: &Place,
        value: impl Fn([u8; SIZE]) -> i64,
    ) -> [i64; N] {
        let at = |offset: usize| value(self.bytes[offset..offset + SIZE].as_chunks().0[0]);
        match *place {
            Place::Scalar(offset) => [at(offset); N],
            Place::Consecutive(offset) => {
                let (elements, _) = self.bytes[offset..offset + N * SIZE].as_chunks();
                from_fn(|lane| value(elements[lane]))
            }
            Place::Scattered(ref offsets) => from_fn(|lane| at(offsets[..N][lane])),
            Place::Indirect(ref parts) => from_fn(|lane| at(self.indirect(parts[lane], SIZE))),
            Place::Null | Place::Immediate(_) | Place::Accumulator(_) => [0; N],
        }
    }

    /// A lane that is off may hold any address, and so may a shuffle from a lane that does not
    /// exist. Both get some element of the general registers.
    fn indirect(&self, (address, added): (usize, i64), size: usize) -> usize {
        let offset = self.get(address, 2).wrapping_add_signed(added) as usize;
        (offset % layout::GENERAL_BYTES) & !(size - 1)
    }

    fn write<const N: usize>(&mut self, operand: &Operand, values: &[i64; N], lanes: u32) {
        match (&operand.place, operand.kind.bytes()) {
            (Place::Accumulator(at), _) => {
                each_lane(lanes).for_each(|lane| self.accumulators[at[lane]] = values[lane]);
            }
            (place, 1) => self.scatter::<N, 1>(place, values, lanes),
            (place, 2) => self.scatter::<N, 2>(place, values, lanes),
            (place, 4) => self.scatter::<N, 4>(place, values, lanes),
            (place, _) => self.scatter::<N, 8>(place, values, lanes),
        }
    }

    fn scatter<const N: usize, const SIZE: usize>(
        &mut self,
        place: &Place,
        values: &[i64; N],
        lanes: u32,
    ) {
        let low_bytes = |value: i64| -> [u8; SIZE] { value.to_le_bytes().as_chunks().0[0] };
        if let Place::Consecutive(offset) = *place
            && lanes == first_lanes(N)
        {
            let (elements, _) = self.bytes[offset..offset + N * SIZE].as_chunks_mut();
            elements.iter_mut().zip(values).for_each(|(element, &it)| *element = low_bytes(it));
            return;
        }
        for lane in each_lane(lanes) {
            let offset = match *place {
                Place::Scalar(offset) => offset,
                Place::Consecutive(offset) => offset + lane * SIZE,
                Place::Scattered(ref offsets) => offsets[lane],
                Place::Indirect(ref parts) => self.indirect(parts[lane], SIZE),
                Place::Null | Place::Immediate(_) | Place::Accumulator(_) => return,
            };
            self.bytes[offset..offset + SIZE].copy_from_slice(&low_bytes(values[lane]));
        }
    }
}
