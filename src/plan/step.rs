//! One step of a plan: a kernel, its grid and its arguments.

use super::{PLAIN_GROUP, Schedule};
use crate::runtime::embedded::Specialised;
use crate::runtime::{Span, modules};
use crate::system::STREAMED_BYTES;
use crate::{Arg, Context, DeviceInfo, Error, Grid, Kernel, Module, Result};

/// The elements of a tile for each work-item. Kernels that have more do less to each.
const USUAL_ELEMENTS_EACH: usize = 8;

/// The kernel that a step launches.
#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// One of ours, by its name in its module.
    BuiltIn(Specialised, &'static str),
    /// One that the user has built from our headers.
    Custom(Kernel),
}

/// One of the caller's arrays, or a part of the scratch block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub(super) owner: Owner,
    pub(super) element_bytes: usize,
}

/// With an index into the plan's operands, or into the parts of its scratch block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Caller(usize),
    Scratch(usize),
    /// The length on the device that the queue has.
    Length,
    Alarm,
}

/// What a kernel is given.
#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Word(u32),
    Wide(u64),
    /// A value of any other type.
    Bytes(Box<[u8]>),
    /// So many bytes of local memory.
    Local(usize),
    /// Two parameters: a pointer, and as a `ulong` the index of the range's first element.
    Range(Range),
    /// In place of a range that the kernel leaves alone.
    Absent,
    /// A `uint` that no status on the plan's board is tagged with yet.
    Epoch,
    /// As a `uint`, the number of the step's groups that come before those of this launch.
    FirstTile,
}

/// A list of [`Argument`]s, from anything that converts to one.
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { vec![$($crate::plan::Argument::from($argument)),*] };
}
pub(crate) use arguments;

/// A kernel to run after the earlier steps have finished. It may take several launches.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub entry: Entry,
    pub groups: usize,
    pub group_size: usize,
    pub arguments: Vec<Argument>,
    groups_per_launch: usize,
    is_backwards: bool,
    pub(super) is_repeatable: bool,
    pub(super) overwrites_input: bool,
}

/// The memory that a plan's ranges stand for.
pub(super) struct Bindings<'a> {
    pub operands: &'a [Span<'a>],
    pub parts: &'a [Span<'a>],
    pub epoch: u32,
    pub length: Option<Span<'a>>,
    pub alarm: Option<Span<'a>>,
}

impl Entry {
    /// The driver compiles its module on first use.
    pub(super) fn kernel(&self, context: &Context) -> Result<Kernel> {
        match self {
            Entry::BuiltIn(module, name) => context.builtin(module, name),
            Entry::Custom(kernel) => kernel.origin(context).map(|_| kernel.clone()),
        }
    }

    /// Its module and its name there. This compiles nothing.
    pub(super) fn code(&self, context: &Context) -> Result<(Module, &str)> {
        match self {
            Entry::BuiltIn(module, name) => Ok((context.builtin_module(module)?, name)),
            Entry::Custom(kernel) => kernel.origin(context),
        }
    }
}

impl Range {
    /// The same range, for a kernel that takes it as elements of another size.
    pub(crate) fn in_units_of(self, element_bytes: usize) -> Range {
        Range { element_bytes, ..self }
    }

    /// As how many elements so many of its own count, in a kernel that only streams through them.
    pub(crate) fn streamed(self, len: usize) -> usize {
        (len * self.element_bytes).div_ceil(STREAMED_BYTES)
    }
}

impl Step {
    /// One launch of `groups` work-groups.
    pub(crate) fn new(entry: Entry, groups: usize, size: u32, arguments: Vec<Argument>) -> Step {
        Step {
            entry,
            groups,
            group_size: size as usize,
            arguments,
            groups_per_launch: groups.max(1),
            is_backwards: false,
            is_repeatable: false,
            overwrites_input: false,
        }
    }

    /// Lets it take as many launches as the device and `schedule` call for. Its kernel has one
    /// group for each tile, and takes the launch's first tile as one more, last parameter.
    pub(crate) fn tiled(self, schedule: Schedule) -> Step {
        self.tiled_with(USUAL_ELEMENTS_EACH, schedule)
    }

    /// The same, if each work-item has the work of so many elements.
    pub(crate) fn tiled_with(mut self, elements_each: usize, schedule: Schedule) -> Step {
        self.arguments.push(Argument::FirstTile);
        // Intel's drivers count a launch's work-items in 32 bits.
        let work_items = (schedule.launch_elements / elements_each).min(u32::MAX as usize);
        let groups = work_items / self.group_size;
        self.limited_to(groups, schedule)
    }

    /// Lets it take launches of so many `groups`. The kernel takes the two parameters of
    /// `launches.h` as its last.
    pub(super) fn in_launches_of(mut self, groups: usize, schedule: Schedule) -> Step {
        self.arguments.extend([Argument::Word(self.groups as u32), Argument::FirstTile]);
        self.limited_to(groups, schedule)
    }

    fn limited_to(self, groups: usize, schedule: Schedule) -> Step {
        let groups_per_launch = schedule.max_groups.min(groups).max(1);
        Step { groups_per_launch, is_backwards: schedule.backwards, ..self }
    }

    /// For a kernel whose groups take turns at so many `elements`. If those are too many for one
    /// launch, further launches bring further groups. The kernel takes the two parameters of
    /// `launches.h` as its last.
    pub(crate) fn taking_turns(self, elements: usize, schedule: Schedule) -> Step {
        let in_each = self.groups;
        let groups = in_each * schedule.launches_for(elements);
        Step { groups, ..self }.in_launches_of(in_each, schedule)
    }

    /// Says that running it twice is as good as once, so it is tried again if memory runs out.
    pub(crate) fn repeatable(self) -> Step {
        Step { is_repeatable: true, ..self }
    }

    /// Says that from this step on, the array that the plan updates no longer holds its input.
    pub(crate) fn overwriting_input(self) -> Step {
        Step { overwrites_input: true, ..self }
    }

    /// Fails if its arguments, and the `declared` bytes of its kernel, are more local memory than a
    /// group can have. A user's large type may need that much.
    pub(crate) fn check_local_memory(&self, device: &DeviceInfo, declared: usize) -> Result<()> {
        let bytes = |it: &Argument| if let Argument::Local(bytes) = it { *bytes } else { 0 };
        let needed = self.arguments.iter().map(bytes).sum::<usize>() + declared;
        let what = "the local memory, in bytes, for a tile of this type";
        Error::check_limit(what, needed as u64, device.local_memory_bytes as u64)
    }

    /// Sets `bytes` bytes, which are whole and aligned words, to zero.
    pub(crate) fn clear(target: Range, bytes: usize) -> Step {
        let arguments = arguments![target.in_units_of(4), bytes as u64 / 4, 0u32];
        // The kernel strides over its words with any number of groups.
        let groups = bytes.div_ceil(16 * PLAIN_GROUP as usize).min(1 << 20);
        let entry = Entry::BuiltIn(modules::Transfer.module(), "fill_words");
        Step::new(entry, groups, PLAIN_GROUP, arguments)
    }

    pub(crate) fn launch_count(&self) -> usize {
        self.groups.div_ceil(self.groups_per_launch)
    }

    /// The grid and the arguments of each of its launches, in order.
    pub(super) fn launches<'a>(
        &'a self,
        bindings: &'a Bindings<'a>,
    ) -> impl Iterator<Item = (Grid, Vec<Arg<'a>>)> {
        let count = self.launch_count();
        (0..count).map(move |index| {
            let index = if self.is_backwards { count - 1 - index } else { index };
            let first = index * self.groups_per_launch;
            let bind = |argument: &'a Argument| match argument {
                Argument::Word(word) => Arg::borrowed(bytemuck::bytes_of(word)),
                Argument::Wide(wide) => Arg::borrowed(bytemuck::bytes_of(wide)),
                Argument::Bytes(bytes) => Arg::borrowed(bytes),
                Argument::Local(bytes) => Arg::local::<u8>(*bytes),
                Argument::Range(range) => Arg::span(bindings.span(*range), range.element_bytes),
                Argument::Absent => Arg::ABSENT,
                Argument::Epoch => Arg::borrowed(bytemuck::bytes_of(&bindings.epoch)),
                Argument::FirstTile => Arg::value(first as u32),
            };
            let groups = self.groups_per_launch.min(self.groups - first);
            (Grid::new(groups, self.group_size), self.arguments.iter().map(bind).collect())
        })
    }

    /// Whether its kernel must be built for buffers that offsets of 32 bits cannot cover.
    pub(super) fn needs_large_build(&self, context: &Context, bindings: &Bindings<'_>) -> bool {
        let is_buffer = |it: &&Argument| matches!(it, Argument::Range(_) | Argument::Absent);
        let span = |it: &Argument| {
            if let Argument::Range(range) = it { Some(bindings.span(*range)) } else { None }
        };
        let buffers = self.arguments.iter().filter(is_buffer);
        context.needs_large_build(buffers.clone().count(), buffers.filter_map(span))
    }
}

impl<'a> Bindings<'a> {
    fn span(&self, range: Range) -> Span<'a> {
        match range.owner {
            Owner::Caller(index) => self.operands[index],
            Owner::Scratch(index) => self.parts[index],
            Owner::Length => self.length.expect("only a queue with a length plans for one"),
            Owner::Alarm => self.alarm.expect("a plan that has an alarm is given one"),
        }
    }
}

impl From<u32> for Argument {
    fn from(word: u32) -> Argument {
        Argument::Word(word)
    }
}

impl From<u64> for Argument {
    fn from(wide: u64) -> Argument {
        Argument::Wide(wide)
    }
}

impl From<&[u8]> for Argument {
    fn from(bytes: &[u8]) -> Argument {
        Argument::Bytes(bytes.into())
    }
}

impl From<Range> for Argument {
    fn from(range: Range) -> Argument {
        Argument::Range(range)
    }
}

impl From<Option<Range>> for Argument {
    fn from(range: Option<Range>) -> Argument {
        range.map_or(Argument::Absent, Argument::Range)
    }
}
