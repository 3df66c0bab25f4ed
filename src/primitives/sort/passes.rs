//! The radix sort's launches: one histogram, then a pass for each digit.

use super::key::Key;
use super::shapes;
use crate::plan::element::unsigned_variant;
use crate::plan::{
    Argument, Cutting, Entry, Located, Plan, Planner, Range, Shape, Step, arguments,
};
use crate::runtime::modules;

// As in `sort/tables.h`.
const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 256;
/// The words of a `Table` before its digits.
const TABLE_HEADER: usize = 32;
const WORD_BYTES: usize = size_of::<u32>();
/// A status holds a count of 30 bits. Only a whole array can be longer, one portion at a time.
pub(super) const LONGEST_SEGMENT: usize = (1 << 30) - 1;

/// A sort in place of long segments, or of a whole array.
pub(super) struct Passes<'p> {
    planner: &'p Planner<'p>,
    key: Key,
    /// Of the values in a separate array; 0 for none.
    value_bytes: usize,
    shape: Shape,
    /// Whether the values are indices of the keys, which are then left as they are.
    gathers_keys: bool,
}

/// What the histogram and all passes are given.
#[derive(Clone, Copy)]
struct Common<'a> {
    located: Located<'a>,
    cutting: Cutting,
    /// No segment to sort is shorter.
    shortest: u32,
    counts: Range,
    /// What each pass does, and where each digit's run begins in it.
    tables: Range,
    /// A status of 32 bits for each tile and digit.
    board: Range,
}

impl<'p> Passes<'p> {
    pub(super) fn new(
        planner: &'p Planner<'p>,
        key: Key,
        value_bytes: usize,
        gathers_keys: bool,
    ) -> Passes<'p> {
        let choose = if gathers_keys { shapes::choose_gathering } else { shapes::choose };
        let shape = choose(planner, key.element_bytes, value_bytes);
        Passes { planner, key, value_bytes, shape, gathers_keys }
    }

    pub(super) fn tile(&self) -> usize {
        self.shape.tile()
    }

    /// The scratch memory that a segment of `len` needs besides its copy, as a share of that copy.
    pub(super) fn overhead(&self, len: usize) -> f64 {
        let words = self.table_words(1) + DIGITS + len * DIGITS / self.tile();
        (words * WORD_BYTES) as f64 / (len * (self.key.element_bytes + self.value_bytes)) as f64
    }

    fn table_words(&self, portions: usize) -> usize {
        TABLE_HEADER + portions * self.key.number.bytes * DIGITS
    }

    fn passes(&self) -> u32 {
        self.key.bits.div_ceil(DIGIT_BITS)
    }

    /// The keys and the values each come as the array to sort and a spare one of its size.
    pub(super) fn add_to(
        &self,
        plan: &mut Plan<'_>,
        located: Located<'_>,
        (cutting, shortest): (Cutting, usize),
        keys: [Range; 2],
        values: Option<[Range; 2]>,
    ) {
        if self.passes() == 0 {
            return;
        }
        let mut portion_tiles = cutting.slots;
        let (counts, tables) = if located.layout.is_whole() {
            portion_tiles = (self.planner.schedule.max_portion / self.tile()).max(1);
            // The last tile of each full portion writes the next one's starts.
            let words = self.table_words(cutting.slots / portion_tiles + 1);
            (plan.counters(self.table_words(1)), plan.temporary(words, WORD_BYTES))
        } else {
            let words = located.layout.tables(shortest) * self.table_words(1);
            let tables = plan.temporary(words, WORD_BYTES);
            // SAFETY: it has that many words.
            unsafe { plan.push(Step::clear(tables, words * WORD_BYTES)) };
            (tables, tables)
        };
        let board = plan.temporary(cutting.slots * DIGITS, WORD_BYTES);
        let common = Common { located, cutting, shortest: shortest as u32, counts, tables, board };
        // SAFETY: it reads the segments' keys, and the tables have the sizes that it expects.
        unsafe { plan.push(self.histogram(keys[0], common)) };

        let entry = self.pass_entry(located);
        // An even number of passes, so that the keys can end where they began.
        for pass in 0..self.passes().next_multiple_of(2) {
            for portion in 0..cutting.slots.div_ceil(portion_tiles) {
                let step = self.pass(&entry, keys, values, common, pass, (portion, portion_tiles));
                // The first pass writes only to scratch memory.
                let step = if pass > 0 { step.overwriting_input() } else { step };
                // SAFETY: the kernel keeps every place within its segment, in both copies.
                unsafe { plan.push(step) };
            }
        }
    }

    fn histogram(&self, keys: Range, common: Common<'_>) -> Step {
        let (target, key) = (self.planner.target(), self.key);
        let (group_size, copies) = shapes::histogram(target, key.number.bytes);
        let constants = modules::SortHistogram {
            sub_group_size: target.default_sub_group,
            group_size,
            is_segmented: (!common.located.layout.is_whole()).into(),
            key_bits: key.number.bits(),
            fraction_bits: key.number.fraction_bits(),
            nans_come_first: key.nans_come_first.into(),
            copies,
        };
        let module = constants.module(unsigned_variant(key.element_bytes));
        let groups =
            common.cutting.slots.min(self.planner.device.resident_groups(group_size as usize));
        let rest = arguments![
            common.cutting,
            common.shortest,
            key.flips,
            key.first_bit,
            key.mask(),
            self.passes(),
            common.counts,
            common.tables,
            common.board.in_units_of(16),
            Argument::Local(WORD_BYTES * key.number.bytes * DIGITS * copies as usize),
        ];
        let arguments = common.located.between(arguments![keys], rest);
        Step::new(Entry::BuiltIn(module, "histogram"), groups, group_size, arguments)
            .taking_turns(common.located.layout.covered(), self.planner.schedule)
    }

    fn pass_entry(&self, located: Located<'_>) -> Entry {
        let constants = modules::SortPass {
            sub_group_size: self.shape.sub_group,
            group_size: self.shape.group,
            is_segmented: (!located.layout.is_whole()).into(),
            key_bits: self.key.number.bits(),
            fraction_bits: self.key.number.fraction_bits(),
            nans_come_first: self.key.nans_come_first.into(),
            items: self.shape.items,
            depth: self.shape.depth,
            tickets: self.shape.tickets.into(),
            prefetch_distance: self.shape.prefetch_distance,
            value_bytes: self.value_bytes as u32,
            gathers_keys: self.gathers_keys.into(),
            matches_by_atomics: self.shape.matches_by_atomics.into(),
        };
        let sizes = [self.key.element_bytes, self.value_bytes.clamp(4, 8)];
        let mut module = constants.module(&sizes.map(unsigned_variant).join("-"));
        module.large_registers = self.shape.large_registers;
        Entry::BuiltIn(module, "pass")
    }

    fn pass(
        &self,
        entry: &Entry,
        keys: [Range; 2],
        values: Option<[Range; 2]>,
        common: Common<'_>,
        pass: u32,
        (portion, portion_tiles): (usize, usize),
    ) -> Step {
        let skipped_bits = (pass * DIGIT_BITS).min(self.key.bits - 1);
        let mask = (1u32 << (self.key.bits - skipped_bits).min(DIGIT_BITS)) - 1;
        let widest_bytes = shapes::widest_bytes(self.key.element_bytes, self.value_bytes);
        let [places, exchange] = shapes::local_bytes(self.shape, widest_bytes);
        let value_copy = |index: usize| values.map(|copies| copies[index].in_units_of(1));
        let arrays = arguments![keys[0], keys[1], value_copy(0), value_copy(1)];
        let rest = arguments![
            common.cutting,
            common.shortest,
            self.key.flips,
            self.key.first_bit + skipped_bits,
            mask,
            pass,
            portion as u32,
            portion_tiles as u32,
            self.planner.schedule.patience,
            common.counts,
            common.tables,
            common.board,
            Argument::Local(places),
            Argument::Local(exchange),
        ];
        let tiles = portion_tiles.min(common.cutting.slots - portion * portion_tiles);
        // A pass never writes what it reads, so it can be repeated.
        let step =
            Step::new(entry.clone(), tiles, self.shape.group, common.located.between(arrays, rest));
        step.tiled(self.planner.schedule).repeatable()
    }
}
