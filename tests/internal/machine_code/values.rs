//! Propagates constants through the few instructions by which a compiler turns an argument into a
//! branch. It follows the first lane, and all else is unknown.

use super::assembly::{Instruction, Operation, RegisterBytes, Source};

/// Stands for a value of which only so much is known. No register is this wide.
const NOT_ZERO: i128 = 1 << 100;

/// The places whose values are known.
#[derive(Clone)]
pub(super) struct Known(Vec<(RegisterBytes, i128)>);

impl Known {
    pub(super) fn new(argument: Option<(RegisterBytes, u32)>) -> Known {
        Known(argument.map(|(place, value)| (place, value.into())).into_iter().collect())
    }

    /// Keeps what `other` knows too, and says whether anything was forgotten.
    pub(super) fn merge(&mut self, other: &Known) -> bool {
        let before = self.0.len();
        self.0.retain(|fact| other.0.contains(fact));
        self.0.len() < before
    }

    /// Whether the predicate holds, and what is known then, for each case that is possible.
    pub(super) fn cases(&self, instruction: &Instruction) -> Vec<(bool, Known)> {
        let Some((flag, wanted)) = instruction.predicate else { return vec![(true, self.clone())] };
        if let Some(bits) = self.bits(flag) {
            return vec![((bits & 1 == 1) == wanted, self.clone())];
        }
        let case = |is_set: bool| {
            let mut known = self.clone();
            known.write(flag, flag.bytes, Some(-i128::from(is_set)));
            (is_set == wanted, known)
        };
        vec![case(true), case(false)]
    }

    pub(super) fn execute(&mut self, instruction: &Instruction) {
        if instruction.predicate.is_none() {
            return self.compute(instruction, true);
        }
        let outcomes = self.cases(instruction).into_iter().map(|(holds, mut known)| {
            if holds || instruction.operation == Operation::Select {
                known.compute(instruction, holds);
            }
            known
        });
        let both = outcomes.reduce(|mut first, second| {
            first.merge(&second);
            first
        });
        *self = both.unwrap();
    }

    fn compute(&mut self, instruction: &Instruction, predicate: bool) {
        let (a, b) = (self.read(instruction.sources[0]), self.read(instruction.sources[1]));
        let mut value = match (instruction.operation, a, b) {
            (Operation::Move, ..) => a,
            (Operation::Select, ..) => [b, a][usize::from(predicate)],
            // So a compiler asks whether two values are both 0.
            (Operation::Or, Some(1..), None) | (Operation::Or, None, Some(1..)) => Some(NOT_ZERO),
            (Operation::Compare, Some(NOT_ZERO), Some(0)) => {
                instruction.condition.filter(|(_, signs)| signs[0] == signs[2]).map(|_| 1)
            }
            (_, Some(NOT_ZERO), _) | (_, _, Some(NOT_ZERO)) => None,
            (Operation::Not, Some(a), _) => Some(!a),
            (Operation::And, Some(0), _) | (Operation::And, _, Some(0)) => Some(0),
            (Operation::And, Some(a), Some(b)) => Some(a & b),
            (Operation::Or, Some(a), Some(b)) => Some(a | b),
            (Operation::Add, Some(a), Some(b)) => Some(a + b),
            (Operation::Compare, Some(a), Some(b)) => Some(a - b),
            _ => None,
        };
        if let Some((flag, signs)) = instruction.condition {
            let holds = value.map(|value| -i128::from(signs[(value.signum() + 1) as usize]));
            self.write(flag, flag.bytes, holds);
            if instruction.operation == Operation::Compare {
                value = holds;
            }
        }
        if let Some((first, bytes)) = instruction.destination {
            self.write(first, bytes, value);
        }
    }

    /// Forgets `bytes` from the start of `first` on, and gives that its `value`.
    fn write(&mut self, first: RegisterBytes, bytes: usize, value: Option<i128>) {
        let (start, end) = (first.address, first.address + bytes);
        self.0.retain(|(it, _)| it.address >= end || it.address + it.bytes <= start);
        if let Some(value) = value {
            let bits = value & ((1 << (8 * first.bytes)) - 1);
            self.0.push((first, if value == NOT_ZERO { value } else { bits }));
        }
    }

    fn bits(&self, place: RegisterBytes) -> Option<i128> {
        self.0.iter().find(|(known, _)| *known == place).map(|(_, bits)| *bits)
    }

    fn read(&self, source: Source) -> Option<i128> {
        match source {
            Source::Unknown => None,
            Source::Number(value) => Some(value),
            Source::Unsigned(place) => self.bits(place),
            Source::Signed(place) => {
                let unused = 128 - 8 * place.bytes;
                self.bits(place).map(|it| if it == NOT_ZERO { it } else { it << unused >> unused })
            }
        }
    }
}
