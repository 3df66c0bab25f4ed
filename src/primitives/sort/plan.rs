//! Checks a sort's arguments, and chooses a method for each length of segment.
//!
//! | Segments of up to | Are sorted by |
//! | --- | --- |
//! | One tile | `tile.cl`, in one launch |
//! | A few tiles | The same for each tile, and then `merge.cl` |
//! | Any length | The radix passes of `passes.rs` |

use super::key::Key;
use super::passes::{LONGEST_SEGMENT, Passes};
use super::{Order, shapes};
use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Array, Cutting, Entry, Layout, Located, PLAIN_GROUP, Plan, Planner, Range, Step,
    arguments,
};
use crate::runtime::modules;
use crate::{Error, Result, Segments};

// The bits of `mode` in `tile.cl`.
const SORTS_PIECES: u32 = 1;
const WRITES_KEYS: u32 = 2;
const MAKES_INDICES: u32 = 4;

/// A sort's arguments.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Numbers, or pairs if there are no `values`.
    pub keys: Array<'a>,
    /// Where the keys go.
    pub sorted: Sorted<'a>,
    /// What goes with them.
    pub values: Values<'a>,
    /// What is sorted. All arrays are divided alike.
    pub segments: Segments<'a>,
}

/// Where a sort puts its keys.
#[derive(Clone, Copy)]
pub enum Sorted<'a> {
    /// Over the unsorted ones.
    InPlace,
    /// Into another array.
    Into(Array<'a>),
    /// Nowhere.
    Unwanted,
}

/// What a sort moves along with its keys.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// Nothing.
    None,
    /// These.
    InPlace(Array<'a>),
    /// The first array's elements, into the second.
    Copied(Array<'a>, Array<'a>),
    /// Each key's index in its segment, into this array.
    Indices(Array<'a>),
}

impl<'a> Request<'a> {
    /// A sort of all of `keys`, in place.
    pub fn new(keys: Array<'a>, values: Values<'a>) -> Request<'a> {
        Request { keys, sorted: Sorted::InPlace, values, segments: Segments::WHOLE }
    }

    /// The size of a value or index, or 0 for none.
    fn check_values(&self) -> Result<usize> {
        if !matches!(self.values, Values::None) {
            self.keys.number("keys")?;
        }
        match self.values {
            Values::None => Ok(0),
            Values::InPlace(values) => {
                Error::check_len("the array of values", self.keys.len, values.len)?;
                values.movable_bytes("values")
            }
            Values::Copied(values, sorted) => {
                Error::check_len("the array of values", self.keys.len, values.len)?;
                Error::check_len("the array of sorted values", self.keys.len, sorted.len)?;
                sorted.check_holds("sorted_values", values.element)?;
                values.movable_bytes("values")
            }
            Values::Indices(indices) => {
                Error::check_len("the array of indices", self.keys.len, indices.len)?;
                Ok(indices.index_type("indices")?.bytes)
            }
        }
    }
}

/// Checks `request`, and plans it.
pub fn sort<'a>(planner: &Planner<'_>, request: Request<'a>, order: &Order) -> Result<Plan<'a>> {
    let Request { keys, sorted, values, segments } = request;
    let key = Key::new(keys, order)?;
    let value_bytes = request.check_values()?;
    if let Sorted::Into(sorted) = sorted {
        sorted.check_holds("sorted", keys.element)?;
        Error::check_len("the array of sorted keys", keys.len, sorted.len)?;
    }
    let layout = Layout::new(planner, segments, keys.len)?;
    Error::check_limit("the number of keys to sort", layout.elements as u64, u32::MAX.into())?;
    if let Values::Indices(indices) = values {
        indices.check_can_index("indices", layout)?;
    }
    // An argsort of segments looks its keys up, which is quick while a segment fits into the cache.
    // That of a whole array sorts a copy.
    let gathers_keys = matches!(sorted, Sorted::Unwanted) && !layout.is_whole();
    let sorting = Sorting::new(planner, key, value_bytes, layout, gathers_keys)?;

    let mut plan = Plan::default();
    let keys_in = if let Sorted::InPlace = sorted { plan.update(keys) } else { plan.read(keys) };
    let (values_in, values_out) = match values {
        Values::None => (None, None),
        Values::InPlace(values) => [Some(plan.update(values)); 2].into(),
        Values::Copied(values, sorted) => (Some(plan.read(values)), Some(plan.write(sorted))),
        Values::Indices(indices) => (None, Some(plan.write(indices))),
    };
    let keys_out = match sorted {
        Sorted::InPlace => Some(keys_in),
        Sorted::Into(sorted) => Some(plan.write(sorted)),
        Sorted::Unwanted => None,
    };
    let mut cuttings = sorting.cuttings(layout);
    let limits = [sorting.tile, sorting.longest_merged, LONGEST_SEGMENT];
    let located = layout.inspect(planner, &mut plan, limits, &mut cuttings);
    sorting.add_to(
        &mut plan,
        located,
        cuttings,
        Arrays { keys_in, keys_out, values_in, values_out },
    );
    Ok(plan)
}

/// Adds a sort in place of `keys` and `values`, whose segments are rows, to another call's plan.
pub(crate) fn add_sort_of_rows(
    planner: &Planner<'_>,
    plan: &mut Plan<'_>,
    rows: Located<'_>,
    (key, keys): (Key, Range),
    (value_bytes, values): (usize, Range),
) -> Result<()> {
    let sorting = Sorting::new(planner, key, value_bytes, rows.layout, false)?;
    let values = Some(values);
    let arrays =
        Arrays { keys_in: keys, keys_out: Some(keys), values_in: values, values_out: values };
    sorting.add_to(plan, rows, sorting.cuttings(rows.layout), arrays);
    Ok(())
}

/// What one step reads and writes. With values to write and none to read, it makes indices.
#[derive(Clone, Copy)]
struct Arrays {
    keys_in: Range,
    keys_out: Option<Range>,
    values_in: Option<Range>,
    values_out: Option<Range>,
}

impl Arrays {
    fn makes_indices(self) -> bool {
        self.values_in.is_none() && self.values_out.is_some()
    }

    fn is_in_place(self) -> bool {
        self.keys_out == Some(self.keys_in) && self.values_out == self.values_in
    }

    /// The first arguments of each kernel here.
    fn arguments(self, value_bytes: usize) -> Vec<Argument> {
        let all = [Some(self.keys_in), self.keys_out, self.values_in, self.values_out];
        let in_bytes = all.map(|range| Argument::from(range.map(|it| it.in_units_of(1))));
        in_bytes.into_iter().chain([Argument::Word(value_bytes as u32)]).collect()
    }
}

/// A sort whose arguments have been checked.
struct Sorting<'p> {
    planner: &'p Planner<'p>,
    key: Key,
    value_bytes: usize,
    /// Whether the passes of an argsort have no second array of keys to sort in.
    gathers_keys: bool,
    /// The size of what `tile.cl` sorts, and whether that has an origin.
    entry_bytes: usize,
    has_origins: bool,
    tile: usize,
    /// Longer segments take the radix passes.
    longest_merged: usize,
}

impl<'p> Sorting<'p> {
    fn new(
        planner: &'p Planner<'p>,
        key: Key,
        value_bytes: usize,
        layout: Layout<'_>,
        gathers_keys: bool,
    ) -> Result<Sorting<'p>> {
        let has_origins = value_bytes > 0 || !key.is_all_of_its_element();
        let entry_bits = key.bits + if has_origins { shapes::ORIGIN_BITS } else { 0 };
        let entry_bytes = (entry_bits.next_power_of_two() as usize / 8).max(key.code_bytes());
        let tile = shapes::merge_tile(planner.target(), entry_bytes);
        let mut sorting = Sorting {
            planner,
            key,
            value_bytes,
            gathers_keys,
            entry_bytes,
            has_origins,
            tile,
            longest_merged: 0,
        };
        if !layout.is_whole() && !layout.has_offsets() {
            let limit = LONGEST_SEGMENT as u64;
            Error::check_limit("the length of a row to sort", layout.longest() as u64, limit)?;
        }
        if layout.has_offsets() || planner.schedule.small_input_bytes > 0 {
            sorting.longest_merged = tile * sorting.most_merged_tiles(layout);
        } else {
            // A check wants the passes, whatever the length.
            sorting.tile = 0;
        }
        Ok(sorting)
    }

    /// Merging takes longer with each tile, so it is only for a few. It has fewer launches than the
    /// passes, and needs none of their tables, which must stay under a fifth of a segment.
    fn most_merged_tiles(&self, layout: Layout<'_>) -> usize {
        let fewest = if layout.covered() <= shapes::LAUNCH_BOUND_KEYS { 8 } else { 4 };
        if layout.is_whole() || layout.longest() <= fewest * self.tile {
            return fewest;
        }
        let passes = self.passes();
        // The rest of that fifth is for the lists of pieces.
        (fewest..32).find(|tiles| passes.overhead(tiles * self.tile) < 0.185).unwrap_or(32)
    }

    fn passes(&self) -> Passes<'p> {
        Passes::new(self.planner, self.key, self.value_bytes, self.gathers_keys)
    }

    /// For the segments that are merged, and for those that take the passes.
    fn cuttings(&self, layout: Layout<'_>) -> [Cutting; 2] {
        let long = layout.cutting(self.passes().tile(), self.longest_merged);
        match layout.has_offsets() || long.slots == 0 {
            true => [layout.cutting(self.tile.max(1), self.tile), long],
            false => [Cutting::default(), long],
        }
    }

    /// The `arrays` must have the length and the types that this was made for.
    fn add_to(
        &self,
        plan: &mut Plan<'_>,
        located: Located<'_>,
        [merged, long]: [Cutting; 2],
        arrays: Arrays,
    ) {
        let layout = located.layout;
        let is_sorted = self.key.bits == 0 || layout.longest() < 2;
        if layout.longest() == 0 || is_sorted && arrays.is_in_place() {
            return;
        }
        if layout.has_offsets() || layout.longest() <= self.tile {
            // Sorting twice is as good as once, unless the second time would number sorted keys.
            let renumbers = arrays.makes_indices() && arrays.keys_out == Some(arrays.keys_in);
            let step = self.sort_short(located, arrays).overwriting_input();
            // SAFETY: the kernel keeps every segment within the arrays.
            unsafe { plan.push(if renumbers { step } else { step.repeatable() }) };
        }
        if merged.slots + long.slots == 0 {
            return;
        }
        let spare_keys = plan.temporary(layout.covered(), self.key.element_bytes);
        let spare_values =
            arrays.values_out.map(|_| plan.temporary(layout.covered(), self.value_bytes));
        if merged.slots > 0 {
            let out = Arrays { keys_out: Some(spare_keys), values_out: spare_values, ..arrays };
            let back = Arrays { keys_in: spare_keys, values_in: spare_values, ..arrays };
            // SAFETY: both kernels keep every piece within the arrays.
            unsafe {
                plan.push(self.sort_pieces(located, merged, out).repeatable());
                plan.push(
                    self.merge_pieces(located, merged, back).repeatable().overwriting_input(),
                );
            }
        }
        if long.slots > 0 {
            let keys = match arrays.keys_out {
                Some(keys) => keys,
                None if self.gathers_keys => arrays.keys_in,
                None => plan.temporary(layout.covered(), self.key.element_bytes),
            };
            if !arrays.is_in_place() {
                // SAFETY: as above.
                unsafe {
                    plan.push(self.copy_pieces(
                        located,
                        long,
                        Arrays { keys_out: Some(keys), ..arrays },
                    ))
                };
            }
            let values = arrays.values_out.zip(spare_values).map(<[Range; 2]>::from);
            self.passes().add_to(
                plan,
                located,
                (long, self.longest_merged + 1),
                [keys, spare_keys],
                values,
            );
        }
    }

    fn sort_short(&self, located: Located<'_>, arrays: Arrays) -> Step {
        let layout = located.layout;
        let (share, work) = if layout.has_offsets() {
            let work = layout.elements + layout.count();
            (self.tile * shapes::batches_in_group(self.planner, work / self.tile), work)
        } else {
            (self.tile / layout.longest(), layout.count())
        };
        let has_gaps = share > 1 && layout.has_gaps();
        let groups = work.div_ceil(share);
        let mut step = self.tile_step(located, arrays, 0, (has_gaps, Cutting::default()), groups);
        step.arguments.push(Argument::Word(share as u32));
        step.tiled(self.planner.schedule)
    }

    fn sort_pieces(&self, located: Located<'_>, cutting: Cutting, arrays: Arrays) -> Step {
        let groups = self.groups_taking_turns(cutting.slots, self.tile_group());
        self.tile_step(located, arrays, SORTS_PIECES, (false, cutting), groups)
            .taking_turns(located.layout.covered(), self.planner.schedule)
    }

    fn tile_group(&self) -> u32 {
        (self.tile / shapes::MERGE_ITEMS) as u32
    }

    fn tile_step(
        &self,
        located: Located<'_>,
        arrays: Arrays,
        mode: u32,
        (has_gaps, cutting): (bool, Cutting),
        groups: usize,
    ) -> Step {
        let key = self.key;
        let constants = modules::SortTile {
            sub_group_size: shapes::merge_sub_group(
                self.planner.target(),
                self.entry_bytes > 4 || self.has_origins || has_gaps,
            ),
            group_size: self.tile_group(),
            element_bytes: key.element_bytes as u32,
            key_bits: key.number.bits(),
            fraction_bits: key.number.fraction_bits(),
            nans_come_first: key.nans_come_first.into(),
            has_origins: self.has_origins.into(),
            has_gaps: has_gaps.into(),
        };
        let variant = [self.entry_bytes, key.code_bytes()].map(unsigned_variant).join("-");
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        let rest = arguments![
            key.flips,
            key.first_bit,
            key.mask(),
            mode | bit(arrays.keys_out.is_some(), WRITES_KEYS)
                | bit(arrays.makes_indices(), MAKES_INDICES),
            cutting,
            Argument::Local(shapes::merge_local_bytes(self.tile, self.entry_bytes)),
        ];
        let arguments = located.between(arrays.arguments(self.value_bytes), rest);
        Step::new(
            Entry::BuiltIn(constants.module(&variant), "sort_tiles"),
            groups,
            self.tile_group(),
            arguments,
        )
    }

    fn merge_pieces(&self, located: Located<'_>, cutting: Cutting, arrays: Arrays) -> Step {
        let writes_keys = u32::from(arrays.keys_out.is_some());
        let rest =
            arguments![self.key.flips, self.key.first_bit, self.key.mask(), writes_keys, cutting];
        let turns = cutting.slots * self.tile / PLAIN_GROUP as usize;
        self.merge_step(
            "merge_pieces",
            turns,
            located.between(arrays.arguments(self.value_bytes), rest),
        )
        // Each key is looked for in every piece of its segment.
        .taking_turns(
            located.layout.covered() * (self.longest_merged / self.tile).div_ceil(8),
            self.planner.schedule,
        )
    }

    fn copy_pieces(&self, located: Located<'_>, cutting: Cutting, arrays: Arrays) -> Step {
        let bytes_if = |is_needed: bool, bytes: usize| if is_needed { bytes } else { 0 };
        let copies_values = arrays.values_in.is_some() && arrays.values_in != arrays.values_out;
        let rest = arguments![
            bytes_if(arrays.keys_out != Some(arrays.keys_in), self.key.element_bytes) as u32,
            bytes_if(arrays.makes_indices(), self.value_bytes) as u32,
            cutting,
        ];
        let first = arrays.arguments(bytes_if(copies_values, self.value_bytes));
        self.merge_step("copy_pieces", cutting.slots, located.between(first, rest))
            .taking_turns(located.layout.covered(), self.planner.schedule)
    }

    fn merge_step(&self, kernel: &'static str, turns: usize, arguments: Vec<Argument>) -> Step {
        let constants = modules::SortMerge {
            group_size: PLAIN_GROUP,
            element_bytes: self.key.element_bytes as u32,
            key_bits: self.key.number.bits(),
            fraction_bits: self.key.number.fraction_bits(),
            nans_come_first: self.key.nans_come_first.into(),
        };
        let entry =
            Entry::BuiltIn(constants.module(unsigned_variant(self.key.code_bytes())), kernel);
        Step::new(entry, self.groups_taking_turns(turns, PLAIN_GROUP), PLAIN_GROUP, arguments)
    }

    /// Few of the turns may be needed, so there are not many more groups than run at once.
    fn groups_taking_turns(&self, turns: usize, group_size: u32) -> usize {
        turns.min(4 * self.planner.device.resident_groups(group_size as usize))
    }
}
