//! The one pass of a selection, of a partition, or of the search for runs.

use super::predicate::CodeRange;
use super::shapes;
use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Array, Class, Entry, Header, Plan, Planner, Shape, Step, UntypedOp, arguments,
};
use crate::runtime::modules;
use crate::{Compare, Error, Result};

/// The size of `NAME_shared` in `compaction.h`, for counts.
const SHARED_BYTES: usize = 130 * size_of::<u64>();

// The kernel's `RULE`s.
const BY_FLAGS: u32 = 0;
const BY_RANGE: u32 = 1;
const BY_HEADS: u32 = 2;

// The bits of its `mode`.
const ELEMENTS: u32 = 1;
const REST: u32 = 2;
const REST_BACKWARDS: u32 = 4;
const VALUES: u32 = 8;
const INDICES: u32 = 16;

/// Which elements are selected. Some rules go by a given value of the elements' type.
#[derive(Clone, Copy, Debug)]
pub enum Rule<'a> {
    /// Those whose flag is not 0.
    Flags(Array<'a>),
    /// Those that compare so with the value.
    Compare(Compare),
    /// Those that share a set bit with it.
    AnyBits,
    /// Those that the user's own predicate holds for.
    Custom(&'a UntypedOp),
    /// Those that differ from the one before.
    Heads,
}

/// What is written. Each array has room for all of the input.
#[derive(Clone, Copy)]
pub enum Outputs<'a> {
    /// The selected elements.
    Selected(Array<'a>),
    /// Those, and from the end of the same array backwards, the others.
    Partitioned(Array<'a>),
    /// The selected elements, and the others.
    Apart(Array<'a>, Array<'a>),
    /// The indices of the selected elements, by a comparison.
    Indices(Array<'a>),
    /// The heads, and those of the second array's elements that go with them, into the third.
    WithValues(Array<'a>, Array<'a>, Array<'a>),
}

/// A kernel that was made from `device_select.h`.
pub(crate) struct Selector {
    entry: Entry,
    group_size: u32,
    /// The elements in a tile, and how many of them are in local memory at once.
    pub tile: usize,
    staged: usize,
    given: Vec<u8>,
}

/// Selects elements of `input` by `rule` and the bytes of its `given` value, and writes their `count`.
pub fn compact<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    (rule, given): (Rule<'a>, &[u8]),
    outputs: Outputs<'a>,
    count: Array<'a>,
) -> Result<Plan<'a>> {
    count.check_is_count()?;
    let (mode, extra_bytes) = outputs.check(input, rule)?;
    let selector = Selector::new(planner, input, (rule, given), mode)?;
    // With no elements, one tile still has the count to write.
    let tiles = input.len.div_ceil(selector.tile).max(1);

    let flags = if let Rule::Flags(flags) = rule { Some(flags) } else { None };
    let (flags_or_values, output, second) = match outputs {
        Outputs::Selected(output) | Outputs::Partitioned(output) => (flags, Some(output), None),
        Outputs::Apart(selected, rest) => (flags, Some(selected), Some(rest)),
        Outputs::Indices(indices) => (None, None, Some(indices)),
        Outputs::WithValues(keys, values, kept) => (Some(values), Some(keys), Some(kept)),
    };
    let mut plan = Plan::default();
    let length = plan.length(planner, input.len);
    let arguments = arguments![
        plan.read(input).in_units_of(1),
        flags_or_values.map(|it| plan.read(it).in_units_of(1)),
        output.map(|it| plan.write(it).in_units_of(1)),
        second.map(|it| plan.write(it).in_units_of(1)),
        plan.write(count),
        plan.board(tiles, shapes::STATUS_WORDS),
        Argument::Epoch,
        planner.schedule.patience,
        length.count(),
        length.word(),
        mode,
        extra_bytes as u32,
        &selector.given[..],
        Argument::Local(selector.staged * input.element.bytes().max(size_of::<u16>())),
    ];
    let step = Step::new(selector.entry, tiles, selector.group_size, arguments);
    step.check_local_memory(planner.device, SHARED_BYTES)?;
    // SAFETY: each array has that many elements, and the board has a status for every tile.
    unsafe { plan.push(step.tiled(planner.schedule)) };
    Ok(plan)
}

/// Copies the elements whose `flags` are set to the start of `output`, and writes their `count`.
pub fn select<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    flags: Array<'a>,
    output: Array<'a>,
    count: Array<'a>,
) -> Result<Plan<'a>> {
    compact(planner, input, (Rule::Flags(flags), &[]), Outputs::Selected(output), count)
}

/// Writes the `indices` of the numbers that are not zero, and their `count`.
pub fn nonzero<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    indices: Array<'a>,
    count: Array<'a>,
) -> Result<Plan<'a>> {
    let zero = &[0; 8][..input.number("input")?.bytes];
    compact(
        planner,
        input,
        (Rule::Compare(Compare::NotEqual), zero),
        Outputs::Indices(indices),
        count,
    )
}

impl Outputs<'_> {
    /// The kernel's mode, and the size of a value or index.
    fn check(self, input: Array<'_>, rule: Rule<'_>) -> Result<(u32, usize)> {
        let check = |name: &str, what: &'static str, output: Array<'_>| {
            output.check_holds(name, input.element)?;
            output.check_room(what, input.len)
        };
        match (self, rule) {
            (Outputs::Selected(output), _) => {
                check("output", "the output", output).map(|()| (ELEMENTS, 0))
            }
            (Outputs::Partitioned(output), _) => {
                output.check_holds("output", input.element)?;
                Error::check_len("the output", input.len, output.len)?;
                Ok((ELEMENTS | REST | REST_BACKWARDS, 0))
            }
            (Outputs::Apart(selected, rest), _) => {
                check("selected", "the array of selected elements", selected)?;
                check("rejected", "the array of rejected elements", rest)?;
                Ok((ELEMENTS | REST, 0))
            }
            (Outputs::Indices(indices), Rule::Compare(_)) => {
                indices.check_room("the array of indices", input.len)?;
                Ok((INDICES, indices.counting_bytes("indices", input.len.saturating_sub(1))?))
            }
            (Outputs::WithValues(keys, values, kept), Rule::Heads) => {
                check("unique_keys", "the array of unique keys", keys)?;
                Error::check_len("the array of values", input.len, values.len)?;
                kept.check_holds("unique_values", values.element)?;
                kept.check_room("the array of unique values", input.len)?;
                Ok((ELEMENTS | VALUES, values.movable_bytes("values")?))
            }
            _ => Err(Error::InvalidArgument("these outputs do not go with this rule".into())),
        }
    }
}

impl Selector {
    pub(crate) fn new(
        planner: &Planner<'_>,
        input: Array<'_>,
        (rule, given): (Rule<'_>, &[u8]),
        mode: u32,
    ) -> Result<Selector> {
        let given_bits = || {
            Error::check_len(
                "the predicate's value, in bytes,",
                input.element.bytes(),
                given.len(),
            )?;
            Ok::<u64, Error>(given.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        };
        // The kernel's `RULE`, its `FRACTION_BITS`, and its range.
        let (code, fraction_bits, range) = match rule {
            Rule::Flags(flags) => {
                flags.check_integers("flags", 8)?;
                Error::check_len("the array of flags", input.len, flags.len)?;
                (BY_FLAGS, 0, None)
            }
            Rule::Compare(compare) => {
                let number = input.number("input")?;
                (
                    BY_RANGE,
                    0,
                    Some(CodeRange::comparing(number, compare, given_bits()?).to_bytes(number)),
                )
            }
            Rule::AnyBits => {
                let number = input.number("input").ok().filter(|it| it.class != Class::Float);
                let number = number.ok_or_else(|| input.mistyped("input", "integers"))?;
                (BY_RANGE, 0, Some(CodeRange::any_bits(number, given_bits()?).to_bytes(number)))
            }
            Rule::Heads => (BY_HEADS, input.number("keys")?.fraction_bits(), None),
            Rule::Custom(custom) => {
                custom.check(&Header::SELECT, "input", input)?;
                given_bits()?;
                return Ok(Selector {
                    entry: custom.entry(""),
                    group_size: custom.group_size(),
                    tile: custom.tile,
                    staged: custom.detail as usize,
                    given: given.to_vec(),
                });
            }
        };
        let bytes = input.movable_bytes("input")?;
        let shape = planner
            .shape(None, shapes::default(planner, input.len * bytes, Shape::nvidia(256, 20, 8)));
        let constants = modules::Select {
            sub_group_size: shape.sub_group,
            group_size: shape.group,
            rule: code,
            mode,
            fraction_bits,
            rows: shape.items,
            tickets: shape.tickets.into(),
            prefetch_distance: shape.prefetch_distance,
        };
        let in_vector = (16 / bytes).min(4);
        Ok(Selector {
            entry: Entry::BuiltIn(constants.module(unsigned_variant(bytes)), "compact"),
            group_size: shape.group,
            tile: shape.tile() * in_vector,
            staged: shapes::staged(shape) * in_vector,
            given: range.unwrap_or_else(|| vec![0; if bytes == 8 { 32 } else { 16 }]),
        })
    }
}
