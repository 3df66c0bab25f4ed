//! The launches of a merge, and of a merge sort: one that sorts tiles, and merges of doubling runs.

use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Array, Entry, Header, Length, PLAIN_GROUP, Plan, Planner, Range, Step, UntypedOp,
    arguments,
};
use crate::primitives::sort::key::Key;
use crate::runtime::modules;
use crate::{Architecture, Error, Order, Result};

/// The size of `xesync_merge_shared`, rounded up to the alignment of what follows it.
const SHARED_BYTES: usize = 520 * size_of::<u16>();
/// The search for a tile's split reads about so many keys, at most.
const MOST_PROBES: usize = 64;

/// What a merge compares with.
#[derive(Clone, Debug)]
pub enum Ordering<'a> {
    /// The order of a sort.
    BuiltIn(Order),
    /// The user's own comparison.
    Custom(&'a UntypedOp),
}

/// The keys of a merge, or its values.
#[derive(Clone, Copy)]
pub struct Arrays<'a> {
    /// The input whose elements come first among equal ones.
    pub first: Array<'a>,
    /// The other input.
    pub second: Array<'a>,
    /// As long as both together.
    pub merged: Array<'a>,
}

impl<'a> Arrays<'a> {
    fn check(self, names: [&str; 2], what: &'static str) -> Result<()> {
        self.second.check_holds(names[0], self.first.element)?;
        self.merged.check_holds(names[1], self.first.element)?;
        Error::check_len(what, self.first.len + self.second.len, self.merged.len)
    }

    fn declare(self, plan: &mut Plan<'a>) -> [Range; 3] {
        [plan.read(self.first), plan.read(self.second), plan.write(self.merged)]
            .map(|it| it.in_units_of(1))
    }
}

/// The kernels that were made from `merge_tiles.h`, for keys and values of certain sizes.
pub(super) struct Merger {
    split: Entry,
    tiles: Entry,
    group_size: u32,
    /// The elements in a tile.
    pub tile: usize,
    given: [u64; 2],
    key_bytes: usize,
    value_bytes: usize,
}

/// What one round of merging reads and writes: two inputs and an output.
struct Round {
    keys: [Range; 3],
    values: Option<[Range; 3]>,
    lengths: [Length; 2],
    /// For a sort, the tiles in each run that is already sorted. Otherwise 0.
    run_tiles: usize,
}

/// Merges `keys` that are in the `ordering`, and moves their `values` with them.
pub fn merge<'a>(
    planner: &Planner<'_>,
    keys: Arrays<'a>,
    values: Option<Arrays<'a>>,
    ordering: &Ordering<'_>,
) -> Result<Plan<'a>> {
    keys.check(["second", "merged"], "the array of merged keys")?;
    if let Some(values) = values {
        Error::check_len("the first array of values", keys.first.len, values.first.len)?;
        Error::check_len("the second array of values", keys.second.len, values.second.len)?;
        values.check(["second_values", "merged_values"], "the array of merged values")?;
    }
    let merger = Merger::new(planner, keys.merged, values.map(|it| it.merged), ordering)?;
    let tiles = keys.merged.len.div_ceil(merger.tile);

    let mut plan = Plan::default();
    let round = Round {
        lengths: plan.lengths(planner, [keys.first.len, keys.second.len]),
        keys: keys.declare(&mut plan),
        values: values.map(|values| values.declare(&mut plan)),
        run_tiles: 0,
    };
    let splits = (tiles > 1).then(|| plan.temporary(tiles, size_of::<u32>()));
    merger.add_round(planner, &mut plan, round, tiles, splits)?;
    Ok(plan)
}

/// Sorts `keys` in place by the user's comparison, and moves their `values` with them.
pub fn merge_sort<'a>(
    planner: &Planner<'_>,
    keys: Array<'a>,
    values: Option<Array<'a>>,
    less: &UntypedOp,
) -> Result<Plan<'a>> {
    Error::check_len("the array of values", keys.len, values.unwrap_or(keys).len)?;
    let merger = Merger::new(planner, keys, values, &Ordering::Custom(less))?;
    let tiles = keys.len.div_ceil(merger.tile);
    let rounds = tiles.next_power_of_two().ilog2() as usize;

    let mut plan = Plan::default();
    let length = plan.length(planner, keys.len);
    // The caller's array and a spare one. A round's output is in the first if an even number follow.
    let mut both = |array: Array<'a>| {
        let own = plan.update(array).in_units_of(1);
        [own, if rounds > 0 { plan.temporary(array.len * array.element.bytes(), 1) } else { own }]
    };
    let (keys, values) = (both(keys), values.map(both));
    let splits = (rounds > 0).then(|| plan.temporary(tiles, size_of::<u32>()));

    let mut arguments = arguments![
        keys[0],
        values.map(|values| values[0]),
        keys[rounds % 2],
        values.map(|values| values[rounds % 2]),
        merger.value_bytes as u32,
        length.count(),
        length.word(),
        splits,
        plan.alarm(),
    ];
    arguments.extend(merger.local_arguments());
    let step = Step::new(less.entry("_sort"), tiles, merger.group_size, arguments);
    step.check_local_memory(planner.device, SHARED_BYTES)?;
    // SAFETY: each group stays within its tile of each array.
    unsafe { plan.push(step.tiled(planner.schedule).overwriting_input()) };
    for done in 0..rounds {
        let left = rounds - done;
        let turn = |both: [Range; 2]| [both[left % 2], both[left % 2], both[1 - left % 2]];
        let round = Round {
            keys: turn(keys),
            values: values.map(turn),
            lengths: [length, Length::known(0)],
            run_tiles: 1 << done,
        };
        merger.add_round(planner, &mut plan, round, tiles, splits)?;
    }
    Ok(plan)
}

impl Merger {
    /// For an output of these `keys` and `values`.
    pub(super) fn new(
        planner: &Planner<'_>,
        keys: Array<'_>,
        values: Option<Array<'_>>,
        ordering: &Ordering<'_>,
    ) -> Result<Merger> {
        Error::check_limit("the number of keys to merge", keys.len as u64, u32::MAX.into())?;
        let key_bytes = keys.element.bytes();
        let value_bytes = values.map_or(Ok(0), |values| values.movable_bytes("values"))?;
        let (split, tiles, group_size, tile, given) = match ordering {
            Ordering::Custom(custom) => {
                custom.check(&Header::MERGE, "keys", keys)?;
                (
                    custom.entry("_split"),
                    custom.entry("_tiles"),
                    custom.group_size(),
                    custom.tile,
                    [0; 2],
                )
            }
            Ordering::BuiltIn(order) => {
                let key = Key::new(keys, order)?;
                let constants = modules::Merge {
                    sub_group_size: planner.target().default_sub_group,
                    group_size: PLAIN_GROUP,
                    key_bits: key.number.bits(),
                    fraction_bits: key.number.fraction_bits(),
                    nans_come_first: key.nans_come_first.into(),
                    items: items(planner.device.architecture, key_bytes),
                };
                let entry =
                    |kernel| Entry::BuiltIn(constants.module(unsigned_variant(key_bytes)), kernel);
                let tile = (PLAIN_GROUP * constants.items) as usize;
                (
                    entry("merge_split"),
                    entry("merge_tiles"),
                    PLAIN_GROUP,
                    tile,
                    [key.flips, key.mask() << key.first_bit],
                )
            }
        };
        Ok(Merger { split, tiles, group_size, tile, given, key_bytes, value_bytes })
    }

    /// The kernels' `room` and `origins`.
    fn local_arguments(&self) -> [Argument; 2] {
        let places = self.tile + self.tile / self.group_size as usize + 1;
        let bytes = match self.value_bytes {
            0 => [places * self.key_bytes, size_of::<u16>()],
            _ => [places * self.key_bytes.max(size_of::<u32>()), places * size_of::<u16>()],
        };
        bytes.map(Argument::Local)
    }

    /// The `round`'s output has so many `tiles`, and if they are several, `splits` has a word for each.
    fn add_round(
        &self,
        planner: &Planner<'_>,
        plan: &mut Plan<'_>,
        round: Round,
        tiles: usize,
        splits: Option<Range>,
    ) -> Result<()> {
        let Round { keys, values, lengths, run_tiles } = round;
        let inputs = arguments![
            keys[0],
            lengths[0].count(),
            lengths[0].word(),
            keys[1],
            lengths[1].count(),
            lengths[1].word(),
            run_tiles as u32,
            bytemuck::bytes_of(&self.given),
            splits,
        ];
        if splits.is_some() {
            let arguments = [&inputs[..], &[Argument::Word(tiles as u32)]].concat();
            let step = Step::new(
                self.split.clone(),
                (tiles - 1).div_ceil(self.group_size as usize - 1),
                self.group_size,
                arguments,
            );
            // SAFETY: each probe lies within its input, and each tile has a split.
            unsafe { plan.push(step.tiled_with(MOST_PROBES, planner.schedule).repeatable()) };
        }
        let [first, second, merged] = [0, 1, 2].map(|index| values.map(|values| values[index]));
        let rest =
            arguments![keys[2], first, second, merged, self.value_bytes as u32, plan.alarm()];
        let arguments = [&inputs[..], &rest, &self.local_arguments()].concat();
        let step = Step::new(self.tiles.clone(), tiles, self.group_size, arguments);
        step.check_local_memory(planner.device, SHARED_BYTES)?;
        // SAFETY: it keeps its stretches within the inputs, and writes one tile of the output.
        unsafe { plan.push(step.tiled(planner.schedule).repeatable()) };
        Ok(())
    }
}

/// The keys of each work-item: an odd number, and as many as its registers hold with ease.
fn items(architecture: Architecture, key_bytes: usize) -> u32 {
    let words = if architecture == Architecture::Nvidia { 54 } else { 24 };
    (words / (key_bytes.div_ceil(4) as u32 + 2) - 1) | 1
}
