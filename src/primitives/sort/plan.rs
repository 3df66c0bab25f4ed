//! The sort's launches: one histogram, then a pass for each digit.

use std::ops::Range;

use crate::primitives::element::{Class, Number};
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::tuning::Work;
use crate::primitives::workspace::{Schedule, Workspace};
use crate::runtime::Span;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::{SortHistogram, SortPass};
use crate::{Arg, Grid, Queue, Result};

// As in `sort/digits.h`.
const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 256;
const MAX_PASSES: usize = 8;
const COUNTER_WORDS: usize = MAX_PASSES * DIGITS + 32;
/// The words of `Counters`, and those of `Passes` before its `starts`.
const CONTROL_HEADER: usize = COUNTER_WORDS + 32;
/// The histogram has a group for at least this many bytes of keys, to pay for its counters.
const HISTOGRAM_GROUP_BYTES: usize = 32 << 10;

/// What a sort moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub key: Number,
    /// The key's, or twice that for an interleaved pair.
    pub element_bytes: usize,
    /// In a separate array; 0 for none.
    pub value_bytes: usize,
}

/// A sort whose arguments have been checked.
pub(super) struct Job<'a> {
    pub layout: Layout,
    pub keys: Span<'a>,
    pub values: Option<Span<'a>>,
    pub len: usize,
    pub bits: Range<u32>,
    pub descending: bool,
}

/// The bits that `code_of` in `ordering.h` inverts.
pub(crate) fn flips(key: Number, descending: bool) -> u64 {
    let all = u64::MAX >> (64 - key.bits());
    let sign = if key.class == Class::Signed { all - all / 2 } else { 0 };
    if descending { sign ^ all } else { sign }
}

impl Layout {
    /// The kernels' `KEY_BITS` and `IS_FLOAT`.
    fn key_constants(self) -> [u32; 2] {
        [self.key.bits(), (self.key.class == Class::Float).into()]
    }

    pub(crate) fn histogram_module(self, target: Target) -> Specialised {
        let (group, copies) = target.histogram(self.key.bytes);
        let [key_bits, is_float] = self.key_constants();
        SortHistogram {
            sub_group_size: target.default_sub_group,
            group_size: group,
            key_bits,
            is_float,
            copies,
        }
        .module(&format!("u{}", 8 * self.element_bytes))
    }

    pub(crate) fn pass_module(self, shape: Shape) -> Specialised {
        let Shape { sub_group, group, items, depth, lead, tickets } = shape;
        let [key_bits, is_float] = self.key_constants();
        SortPass {
            sub_group_size: sub_group,
            group_size: group,
            key_bits,
            is_float,
            items,
            depth,
            tickets: tickets.into(),
            lead,
            has_values: (self.value_bytes > 0).into(),
        }
        .module(&format!("u{}-u{}", 8 * self.element_bytes, 8 * self.value_bytes.max(4)))
    }
}

/// How the keys are cut up, and the scratch memory that this takes.
pub(crate) struct Cut {
    shape: Shape,
    pub tile: usize,
    tiles: usize,
    portion_tiles: usize,
    key_units: usize,
    value_units: usize,
}

impl Cut {
    pub(crate) fn new(queue: &Queue, schedule: Schedule, layout: Layout, len: usize) -> Cut {
        let usual = || {
            Work::Sort { key_bytes: layout.element_bytes, value_bytes: layout.value_bytes }
                .shape(queue)
        };
        let shape = schedule.shape.unwrap_or_else(usual);
        let tile = (shape.group * shape.items) as usize;
        Cut {
            shape,
            tile,
            tiles: len.div_ceil(tile),
            portion_tiles: (schedule.sort_portion / tile).max(1),
            key_units: (len * layout.element_bytes).div_ceil(16),
            value_units: (len * layout.value_bytes).div_ceil(16),
        }
    }

    fn board_words(&self) -> usize {
        self.tiles * DIGITS
    }

    /// The last tile of each full portion writes the next one's starts.
    fn control_words(&self) -> usize {
        CONTROL_HEADER + (self.tiles / self.portion_tiles + 1) * MAX_PASSES * DIGITS
    }
}

pub(super) fn scratch_bytes(queue: &Queue, space: &Workspace, layout: Layout, len: usize) -> usize {
    let cut = Cut::new(queue, space.schedule, layout, len.min(u32::MAX as usize));
    16 * (cut.key_units + cut.value_units) + 4 * (cut.board_words() + cut.control_words())
}

/// `prepare` enqueues what must come first, once nothing more can be refused.
pub(super) fn enqueue(
    queue: &Queue,
    space: &mut Workspace,
    job: &Job<'_>,
    prepare: impl FnOnce(Schedule) -> Result<()>,
) -> Result<()> {
    if job.len < 2 || job.bits.is_empty() {
        return prepare(space.schedule);
    }
    let (layout, schedule, target) = (job.layout, space.schedule, Target::from(queue.info()));
    let cut = Cut::new(queue, schedule, layout, job.len);

    // Whatever can run out or fail to build comes before the first launch.
    let histogram = queue.context().builtin(&layout.histogram_module(target), "histogram")?;
    let pass = queue.context().builtin(&layout.pass_module(cut.shape), "pass")?;
    let scratch_keys = &*space.keys.any(queue, cut.key_units)?;
    let scratch_values = &*space.values.any(queue, cut.value_units)?;
    let board = &*space.sort_board.any(queue, cut.board_words())?;
    let control = &*space.sort_control.kept(queue, cut.control_words())?;

    prepare(schedule)?;

    let keys = Arg::span(job.keys, layout.element_bytes);
    let flips = flips(layout.key, job.descending);
    let (group, copies) = target.histogram(layout.key.bytes);
    let groups = (job.len * layout.element_bytes).div_ceil(HISTOGRAM_GROUP_BYTES);
    let groups = groups.min(queue.info().resident_groups(group as usize));
    let args = [
        keys.clone(),
        Arg::value(job.len as u32),
        Arg::value(flips),
        Arg::value(job.bits.start),
        Arg::value(job.bits.len() as u32),
        Arg::buffer(control),
        Arg::value(0u64),
        Arg::buffer(control),
        Arg::value(COUNTER_WORDS as u64),
        Arg::buffer(board),
        Arg::value(0u64),
        Arg::value((cut.board_words() / 4) as u32),
        Arg::local::<u32>(layout.key.bytes * DIGITS * copies as usize),
    ];
    // SAFETY: it reads `len` keys, and the board and control block have the sizes that it expects.
    unsafe { queue.launch(&histogram, Grid::new(groups, group as usize), &args) }?;

    let [places, exchange] =
        cut.shape.sort_local_bytes(layout.element_bytes.max(layout.value_bytes));
    let enqueue_pass = |index: u32| {
        let shift = (job.bits.start + index * DIGIT_BITS).min(job.bits.end - 1);
        let mask = (1u32 << (job.bits.end - shift).min(DIGIT_BITS)) - 1;
        for (portion, first) in (0..cut.tiles).step_by(cut.portion_tiles).enumerate() {
            let tiles = cut.portion_tiles.min(cut.tiles - first);
            let args = [
                keys.clone(),
                Arg::buffer(scratch_keys),
                Arg::value(0u64),
                job.values.map_or(keys.clone(), |span| Arg::span(span, layout.value_bytes)),
                Arg::buffer(scratch_values),
                Arg::value(0u64),
                Arg::value(job.len as u32),
                Arg::value(flips),
                Arg::value(shift),
                Arg::value(mask),
                Arg::value(index),
                Arg::value(portion as u32),
                Arg::value(cut.portion_tiles as u32),
                Arg::value(schedule.patience),
                Arg::buffer(control),
                Arg::value(0u64),
                Arg::buffer(control),
                Arg::value(COUNTER_WORDS as u64),
                Arg::buffer(board),
                Arg::value(0u64),
                Arg::local::<u8>(places),
                Arg::local::<u8>(exchange),
            ];
            // A pass never writes what it reads, so it can be repeated.
            // SAFETY: the kernel keeps every place below `len`, which both copies have room for.
            queue.retrying(|| unsafe { schedule.launch(queue, &pass, tiles, &args) })?;
        }
        Ok(())
    };
    // An even number of passes, so that the keys can end where they began. The first writes only
    // to scratch memory.
    let passes = (job.bits.len() as u32).div_ceil(DIGIT_BITS).next_multiple_of(2);
    enqueue_pass(0)?;
    job.keys.changed_by(|| (1..passes).try_for_each(enqueue_pass))
}
