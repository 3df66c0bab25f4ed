//! A histogram's launches: one that clears the counts and makes a table of edges, and one that counts.

use super::even::Finder;
use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Array, Class, Entry, Number, PLAIN_GROUP, Plan, Planner, Step, arguments,
};
use crate::runtime::modules;
use crate::{Error, Result};

const MOST_BINS: u64 = i32::MAX as u64;
/// The most local memory that a group takes. With more, too few would run at once.
const LOCAL_BYTES: usize = 32 << 10;
/// The counters that a group has if there are too many bins for one each.
const SHARED_SLOTS: usize = 2048;
/// The codes of the kernels' `Table` before the starts of the bins.
const TABLE_HEADER: usize = 2;

// The kernels' `spacing`s.
const EVEN: u32 = 0;
const GIVEN_EDGES: u32 = 1;
const INTEGERS: u32 = 2;

/// Where the bins lie.
#[derive(Clone, Copy, Debug)]
pub enum Spacing<'a> {
    /// They have one width.
    Even {
        /// The lower edge of the first.
        low: f64,
        /// The upper edge of the last.
        high: f64,
    },
    /// Between these edges, which have the input's type.
    Edges(Array<'a>),
    /// Bin `i` is for the integer `i`.
    Integers,
}

/// The keys that a group takes at once.
pub(super) fn tile(number: Number) -> usize {
    PLAIN_GROUP as usize * 32 / number.bytes.max(4)
}

/// Sets each of the `counts` to the number of elements of `input` in its bin.
pub fn histogram<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    spacing: Spacing<'a>,
    counts: Array<'a>,
) -> Result<Plan<'a>> {
    let number = input.number("input")?;
    let count_bytes = counts.counting_bytes("counts", input.len)?;
    Error::check_limit("the number of bins", counts.len as u64, MOST_BINS)?;
    counts.check_takes_atomics()?;
    let (spacing_code, edges, finder) = match spacing {
        Spacing::Even { low, high } => {
            (EVEN, None, Finder::even(number, low, high, counts.len.max(1))?)
        }
        Spacing::Edges(edges) => {
            edges.check_holds("edges", input.element)?;
            Error::check_len("the array of edges", counts.len + 1, edges.len)?;
            (GIVEN_EDGES, Some(edges), Finder::searching(counts.len))
        }
        Spacing::Integers if number.class == Class::Float => {
            return Err(input.mistyped("input", "integers"));
        }
        Spacing::Integers => (INTEGERS, None, Finder::integers(number, counts.len)),
    };

    let code_bytes = number.bytes.max(4);
    let starts = if matches!(spacing, Spacing::Integers) { 0 } else { finder.reached };
    let room =
        LOCAL_BYTES.min(planner.device.local_memory_bytes).saturating_sub(starts * code_bytes);
    let copies = room / (finder.reached.max(1) * size_of::<u32>());
    let sub_group = planner.target().default_sub_group;
    let constants = modules::HistogramBins {
        sub_group_size: sub_group,
        group_size: PLAIN_GROUP,
        key_bits: number.bits(),
        fraction_bits: number.fraction_bits(),
        nans_come_first: 0,
        has_few_bins: (copies > 0).into(),
    };
    let entry = |kernel| Entry::BuiltIn(constants.module(unsigned_variant(code_bytes)), kernel);
    let (slots, copies, note_bytes) = match copies.checked_ilog2() {
        Some(power) => {
            (finder.reached, (1 << power).min(sub_group as usize / 2), starts.max(1) * code_bytes)
        }
        None => (SHARED_SLOTS, 1, SHARED_SLOTS * size_of::<u32>()),
    };
    let flips = if number.class == Class::Signed { 1u64 << (number.bits() - 1) } else { 0 };
    let resident = planner.device.resident_groups(PLAIN_GROUP as usize);

    let mut plan = Plan::default();
    let length = plan.length(planner, input.len);
    let (keys, results) = (plan.read(input).in_units_of(1), plan.write(counts));
    let edges = edges.map(|edges| plan.read(edges).in_units_of(1));
    let table = plan.temporary(TABLE_HEADER + starts, code_bytes);
    let arguments = arguments![
        results.in_units_of(size_of::<u32>()),
        (counts.len * count_bytes / size_of::<u32>()) as u64,
        table,
        edges,
        spacing_code,
        finder.first_bin as u32,
        finder.reached as u32,
        bytemuck::bytes_of(&finder.range),
        bytemuck::bytes_of(&finder.limits),
        flips,
        edges.map(|_| plan.alarm()),
    ];
    let groups = counts.len.div_ceil(PLAIN_GROUP as usize).min(resident);
    let step = Step::new(entry("prepare_bins"), groups, PLAIN_GROUP, arguments);
    // SAFETY: it reads one more edge than there are bins, and writes the counts and the table.
    unsafe { plan.push(step.taking_turns(counts.len, planner.schedule)) };
    if counts.len == 0 || finder.reached == 0 {
        return Ok(plan);
    }

    let arguments = arguments![
        keys,
        length.count(),
        length.word(),
        table,
        results.in_units_of(1),
        count_bytes as u32,
        spacing_code,
        finder.first_bin as u32,
        finder.reached as u32,
        flips,
        bytemuck::bytes_of(&finder.guess),
        (finder.shortfall + 1).next_power_of_two() as u32 / 2,
        slots as u32,
        copies as u32,
        Argument::Local(slots * copies * size_of::<u32>()),
        Argument::Local(note_bytes),
    ];
    // A group's counters have 32 bits, and it takes enough tiles to pay for clearing them.
    let keys_each = tile(number).max(4 * slots);
    let groups = input.len.div_ceil(keys_each).min(resident.max(input.len >> 30));
    let step = Step::new(entry("count_bins"), groups, PLAIN_GROUP, arguments);
    // SAFETY: it reads the keys, and keeps each bin among those that are reached.
    unsafe { plan.push(step.taking_turns(input.len, planner.schedule)) };
    Ok(plan)
}
