//! The sort's launches: one histogram, then a pass for each digit.

use std::ops;

use super::{Order, shapes};
use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Array, Class, Element, Entry, Number, Plan, Planner, Range, Shape, Step, arguments,
};
use crate::primitives::fill;
use crate::runtime::modules;
use crate::{Error, Result};

// As in `sort/tables.h`.
const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 256;
const MAX_PASSES: usize = 8;
const COUNTER_WORDS: usize = MAX_PASSES * DIGITS + 32;
/// The words of the passes' table before its `starts`.
const TABLE_HEADER: usize = 32;
/// The histogram has a group for at least this many bytes of keys, to pay for its counters.
const HISTOGRAM_GROUP_BYTES: usize = 32 << 10;

/// Sorts numbers, or pairs by their keys.
pub fn sort<'a>(planner: &Planner<'_>, keys: Array<'a>, order: &Order) -> Result<Plan<'a>> {
    let key = keys.element.key().ok_or_else(|| keys.mistyped("keys", "numbers or pairs"))?;
    let sorting = Sorting::new(planner, key, keys, 0, order)?;
    let mut plan = Plan::default();
    let keys = plan.update(keys);
    sorting.add_to(&mut plan, keys, None);
    Ok(plan)
}

/// Sorts `keys`, and moves `values` along with them.
pub fn sort_pairs<'a>(
    planner: &Planner<'_>,
    keys: Array<'a>,
    values: Array<'a>,
    order: &Order,
) -> Result<Plan<'a>> {
    let value_bytes @ (4 | 8) = values.element.bytes() else {
        return Err(values.mistyped("values", "elements of 4 or 8 bytes"));
    };
    Error::check_len("the array of values", keys.len, values.len)?;
    let sorting = Sorting::new(planner, keys.number("keys")?, keys, value_bytes, order)?;
    let mut plan = Plan::default();
    let (keys, values) = (plan.update(keys), plan.update(values));
    sorting.add_to(&mut plan, keys, Some(values));
    Ok(plan)
}

/// Sorts `keys`, and writes to `indices` where each of them was before.
pub fn sort_with_indices<'a>(
    planner: &Planner<'_>,
    keys: Array<'a>,
    indices: Array<'a>,
    order: &Order,
) -> Result<Plan<'a>> {
    let (sorting, mut plan, indices) = number_keys(planner, keys, indices, order)?;
    let keys = plan.update(keys);
    sorting.add_to(&mut plan, keys, Some(indices));
    Ok(plan)
}

/// Writes the `indices` that would sort `keys`, by sorting a copy of those.
pub fn argsort<'a>(
    planner: &Planner<'_>,
    keys: Array<'a>,
    indices: Array<'a>,
    order: &Order,
) -> Result<Plan<'a>> {
    let (sorting, mut plan, indices) = number_keys(planner, keys, indices, order)?;
    let original = plan.read(keys);
    if sorting.has_work() {
        let copy = plan.temporary(keys.len, keys.element.bytes());
        // SAFETY: both have that many bytes.
        unsafe { plan.push(Step::copy(original, copy, keys.bytes())) };
        sorting.add_to(&mut plan, copy, Some(indices));
    }
    Ok(plan)
}

/// Begins a plan by writing each key's index to `indices`.
fn number_keys<'a, 'p>(
    planner: &'p Planner<'p>,
    keys: Array<'a>,
    indices: Array<'a>,
    order: &Order,
) -> Result<(Sorting<'p>, Plan<'a>, Range)> {
    indices.check_integers("indices", 32)?;
    Error::check_len("the array of indices", keys.len, indices.len)?;
    let sorting = Sorting::new(planner, keys.number("keys")?, keys, 4, order)?;
    let mut plan = Plan::default();
    let indices = plan.write(indices);
    // SAFETY: there is an index for each key.
    unsafe { plan.push(fill::plan::sequence(planner, indices, sorting.len)) };
    Ok((sorting, plan, indices))
}

/// A sort whose arguments have been checked.
struct Sorting<'p> {
    planner: &'p Planner<'p>,
    key: Number,
    /// The key, or an interleaved pair.
    element: Element,
    /// Of the values in a separate array; 0 for none.
    value_bytes: usize,
    len: u32,
    bits: ops::Range<u32>,
    /// The bits that `code_of` in `ordering.h` inverts.
    flips: u64,
    shape: Shape,
}

/// The scratch memory that the histogram prepares for the passes.
#[derive(Clone, Copy)]
struct Tables {
    counters: Range,
    /// What each pass does, and where each digit's run begins in it.
    passes: Range,
    /// A status of 32 bits for each tile and digit.
    board: Range,
}

impl<'p> Sorting<'p> {
    fn new(
        planner: &'p Planner<'p>,
        key: Number,
        keys: Array<'_>,
        value_bytes: usize,
        order: &Order,
    ) -> Result<Sorting<'p>> {
        let bits = order.bits.clone().unwrap_or(0..key.bits());
        if bits.start > bits.end || bits.end > key.bits() {
            let message = format!("{bits:?} is no range of the bits of {key}");
            return Err(Error::InvalidArgument(message));
        }
        Error::check_limit("the number of keys to sort", keys.len as u64, u32::MAX.into())?;
        let all = u64::MAX >> (64 - key.bits());
        let sign = if key.class == Class::Signed { all - all / 2 } else { 0 };
        Ok(Sorting {
            planner,
            key,
            element: keys.element,
            value_bytes,
            len: keys.len as u32,
            bits,
            flips: if order.descending { sign ^ all } else { sign },
            shape: shapes::choose(planner, keys.element.bytes(), value_bytes),
        })
    }

    fn has_work(&self) -> bool {
        self.len >= 2 && !self.bits.is_empty()
    }

    fn tiles(&self) -> usize {
        (self.len as usize).div_ceil(self.shape.tile())
    }

    /// A status holds a count of 30 bits, so a pass takes a longer input one portion at a time.
    fn portion_tiles(&self) -> usize {
        (self.planner.schedule.max_portion / self.shape.tile()).max(1)
    }

    /// `keys` and `values` must have the length and the types that this was made for.
    fn add_to(&self, plan: &mut Plan<'_>, keys: Range, values: Option<Range>) {
        if !self.has_work() {
            return;
        }
        let len = self.len as usize;
        let key_copies = [keys, plan.temporary(len, self.element.bytes())];
        // The keys stand in for absent values, which the kernel leaves alone.
        let value_copies =
            values.map_or(key_copies, |values| [values, plan.temporary(len, self.value_bytes)]);
        // The last tile of each full portion writes the next one's starts.
        let starts = (self.tiles() / self.portion_tiles() + 1) * MAX_PASSES * DIGITS;
        let tables = Tables {
            counters: plan.counters(COUNTER_WORDS),
            passes: plan.temporary(TABLE_HEADER + starts, size_of::<u32>()),
            board: plan.temporary(self.tiles() * DIGITS, size_of::<u32>()),
        };
        // SAFETY: it reads `len` keys, and the tables have the sizes that it expects.
        unsafe { plan.push(self.histogram(keys, tables)) };

        let entry = self.pass_entry();
        // An even number of passes, so that the keys can end where they began.
        for pass in 0..(self.bits.len() as u32).div_ceil(DIGIT_BITS).next_multiple_of(2) {
            for portion in 0..self.tiles().div_ceil(self.portion_tiles()) {
                let step = self.pass(&entry, key_copies, value_copies, tables, pass, portion);
                // The first pass writes only to scratch memory.
                let step = if pass > 0 { step.overwriting_input() } else { step };
                // SAFETY: the kernel keeps every place below `len`, which both copies have room for.
                unsafe { plan.push(step) };
            }
        }
    }

    fn histogram(&self, keys: Range, tables: Tables) -> Step {
        let target = self.planner.target();
        let (group_size, copies) = shapes::histogram(target, self.key.bytes);
        let constants = modules::SortHistogram {
            sub_group_size: target.default_sub_group,
            group_size,
            key_bits: self.key.bits(),
            fraction_bits: self.key.fraction_bits(),
            copies,
        };
        let module = constants.module(unsigned_variant(self.element.bytes()));
        let groups = (self.len as usize * self.element.bytes()).div_ceil(HISTOGRAM_GROUP_BYTES);
        let groups = groups.min(self.planner.device.resident_groups(group_size as usize));
        let arguments = arguments![
            keys,
            self.len,
            self.flips,
            self.bits.start,
            self.bits.len() as u32,
            tables.counters,
            tables.passes,
            tables.board.in_units_of(16),
            (self.tiles() * DIGITS / 4) as u32,
            Argument::Local(size_of::<u32>() * self.key.bytes * DIGITS * copies as usize),
        ];
        Step::new(Entry::BuiltIn(module, "histogram"), groups, group_size, arguments)
    }

    fn pass_entry(&self) -> Entry {
        let constants = modules::SortPass {
            sub_group_size: self.shape.sub_group,
            group_size: self.shape.group,
            key_bits: self.key.bits(),
            fraction_bits: self.key.fraction_bits(),
            items: self.shape.items,
            depth: self.shape.depth,
            tickets: self.shape.tickets.into(),
            prefetch_distance: self.shape.prefetch_distance,
            has_values: (self.value_bytes > 0).into(),
            matches_by_atomics: self.shape.matches_by_atomics.into(),
        };
        let sizes = [self.element.bytes(), self.value_bytes.max(4)];
        let mut module = constants.module(&sizes.map(unsigned_variant).join("-"));
        module.large_registers = self.shape.large_registers;
        Entry::BuiltIn(module, "pass")
    }

    /// The keys and the values each come as the caller's copy and the scratch one.
    fn pass(
        &self,
        entry: &Entry,
        keys: [Range; 2],
        values: [Range; 2],
        tables: Tables,
        pass: u32,
        portion: usize,
    ) -> Step {
        let shift = (self.bits.start + pass * DIGIT_BITS).min(self.bits.end - 1);
        let mask = (1u32 << (self.bits.end - shift).min(DIGIT_BITS)) - 1;
        let widest_bytes = self.element.bytes().max(self.value_bytes);
        let [places, exchange] = shapes::local_bytes(self.shape, widest_bytes);
        let arguments = arguments![
            keys[0],
            keys[1],
            values[0],
            values[1],
            self.len,
            self.flips,
            shift,
            mask,
            pass,
            portion as u32,
            self.portion_tiles() as u32,
            self.planner.schedule.patience,
            tables.counters,
            tables.passes,
            tables.board,
            Argument::Local(places),
            Argument::Local(exchange),
        ];
        let tiles = self.portion_tiles().min(self.tiles() - portion * self.portion_tiles());
        // A pass never writes what it reads, so it can be repeated.
        let step = Step::new(entry.clone(), tiles, self.shape.group, arguments);
        step.tiled(self.planner.schedule).repeatable()
    }
}
