//! An operand of arithmetic, with the place of each lane's element worked out in advance.

use super::syntax::{Region, Value, grammar};

/// A thread keeps its registers in one array of bytes. These are the offsets in it.
pub(crate) mod layout {
    /// The general registers come first. There are at most 256, of 64 bytes.
    pub const GENERAL_BYTES: usize = 256 * 64;
    pub const FLAGS: usize = GENERAL_BYTES;
    pub const ADDRESSES: usize = FLAGS + 16;
    pub const CONTROL: usize = ADDRESSES + 64;
    /// Its first dword says where the thread runs, and its third which lanes were started.
    pub const STATE: usize = CONTROL + 16;
    pub const BYTES: usize = STATE + 16;

    /// The accumulators lie apart, since their elements are wider than their types.
    pub const ACCUMULATORS: usize = 8;
    pub const ACCUMULATOR_ELEMENTS: usize = 64;

    /// The index of an element that is counted from the start of the accumulator `number`.
    pub fn in_accumulators(number: usize, element: usize, per_register: usize) -> usize {
        (number + element / per_register) * ACCUMULATOR_ELEMENTS + element % per_register
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Type {
    fn read(name: &str) -> Option<Type> {
        Some(match name {
            "b" => Type::I8,
            "ub" => Type::U8,
            "w" | "v" => Type::I16,
            "uw" | "uv" => Type::U16,
            "d" => Type::I32,
            "ud" => Type::U32,
            "q" => Type::I64,
            "uq" => Type::U64,
            "hf" => Type::F16,
            "f" => Type::F32,
            "df" => Type::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 | Type::F16 => 2,
            Type::I32 | Type::U32 | Type::F32 => 4,
            Type::I64 | Type::U64 | Type::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The value that an element of this type has after `value` was written to it. A float is its
    /// bits.
    pub fn wrap(self, value: i64) -> i64 {
        let spare = 64 - self.bits();
        match self.is_signed() {
            true => value << spare >> spare,
            false => (value.cast_unsigned() << spare >> spare).cast_signed(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Operand {
    pub kind: Type,
    pub place: Place,
    pub takes_magnitude: bool,
    pub is_negated: bool,
    pub is_complemented: bool,
}

/// Where each lane's element is. Offsets count bytes, as in [`layout`].
#[derive(Clone)]
pub(crate) enum Place {
    Null,
    Immediate(Vec<i64>),
    /// All lanes have the same element.
    Scalar(usize),
    Consecutive(usize),
    Scattered(Vec<usize>),
    /// The indices of the elements.
    Accumulator(Vec<usize>),
    /// The offset of an address, and what is added to that address.
    Indirect(Vec<(usize, i64)>),
}

impl Operand {
    /// For a source, `destination` is that of its instruction.
    pub(super) fn read(
        text: &str,
        lanes: usize,
        register_bytes: usize,
        destination: Option<&Operand>,
    ) -> Option<Operand> {
        let (modifier, value, type_name) = grammar::operand(text).ok()?;
        let kind = Type::read(type_name)?;
        let place = match value {
            Value::Immediate(bits) if type_name.ends_with('v') => {
                Place::Immediate(unpack(bits, kind, lanes, destination?)?)
            }
            Value::Immediate(bits) => Place::Immediate(vec![kind.wrap(bits); lanes]),
            Value::Direct { file: "null", .. } => Place::Null,
            Value::Direct { file, number, element, region } => {
                let row_step = region.row_step?;
                let elements = (0..lanes).map(|lane| element + index(region, row_step, lane));
                direct(file, number, elements, kind.bytes(), register_bytes)?
            }
            Value::Indirect { address, offset, region } => {
                let of_lane = |lane: usize| {
                    let own = if region.row_step.is_none() { lane / region.width } else { 0 };
                    let bytes = index(region, region.row_step.unwrap_or(0), lane) * kind.bytes();
                    let at = layout::ADDRESSES + 2 * (address + own);
                    (at < layout::CONTROL).then_some((at, offset + bytes as i64))
                };
                Place::Indirect((0..lanes).map(of_lane).collect::<Option<_>>()?)
            }
        };
        Some(Operand {
            kind,
            place,
            takes_magnitude: modifier.ends_with("(abs)"),
            is_negated: modifier.starts_with('-'),
            is_complemented: modifier.starts_with('~'),
        })
    }
}

fn index(region: Region, row_step: usize, lane: usize) -> usize {
    lane / region.width * row_step + lane % region.width * region.step
}

/// The types `v` and `uv` pack eight numbers of four bits, one for every 16 bits of the destination.
/// So a destination of 32-bit elements takes every second one, as Intel's compiler expects.
fn unpack(bits: i64, kind: Type, lanes: usize, destination: &Operand) -> Option<Vec<i64>> {
    let bits_per_lane = match (&destination.place, destination.kind.bytes()) {
        (Place::Consecutive(_), bytes @ (2 | 4)) if lanes * bytes <= 16 => 2 * bytes,
        _ => return None,
    };
    let number = |lane: usize| bits >> (bits_per_lane * lane) & 15;
    let extend = |number: i64| if kind.is_signed() { number << 60 >> 60 } else { number };
    Some((0..lanes).map(number).map(extend).collect())
}

fn direct(
    file: &str,
    number: usize,
    elements: impl Iterator<Item = usize>,
    bytes: usize,
    register_bytes: usize,
) -> Option<Place> {
    let (start, end) = match (file, number) {
        ("r", _) => (number * register_bytes, layout::GENERAL_BYTES),
        ("f", _) => (layout::FLAGS + 4 * number, layout::ADDRESSES),
        ("a", 0) => (layout::ADDRESSES, layout::CONTROL),
        ("cr", 0) => (layout::CONTROL, layout::CONTROL + 4),
        ("sr", 0) => (layout::STATE, layout::STATE + 12),
        ("acc", _) => {
            let index = |element| layout::in_accumulators(number, element, register_bytes / bytes);
            let indices: Vec<usize> = elements.map(index).collect();
            let count = layout::ACCUMULATORS * layout::ACCUMULATOR_ELEMENTS;
            return indices.iter().all(|&it| it < count).then_some(Place::Accumulator(indices));
        }
        _ => return None,
    };
    let offsets: Vec<usize> = elements.map(|element| start + element * bytes).collect();
    let has_step = |step: usize| offsets.windows(2).all(|pair| pair[0] + step == pair[1]);
    match offsets[0] {
        _ if offsets.iter().any(|offset| offset + bytes > end) => None,
        first if has_step(bytes) => Some(Place::Consecutive(first)),
        first if has_step(0) => Some(Place::Scalar(first)),
        _ => Some(Place::Scattered(offsets)),
    }
}
