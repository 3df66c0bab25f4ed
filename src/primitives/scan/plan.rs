//! The scan's one pass.

use super::custom::UntypedOp;
use super::{segmented, shapes};
use crate::plan::scalar::Sealed;
use crate::plan::{
    Argument, Arithmetic, Array, Entry, Layout, Length, Number, Operation, Plan, Planner, Range,
    Schedule, Shape, Step, arguments, arithmetic_module,
};
use crate::{Error, Result, Segments};

// The bits of the kernel's `mode`.
const EXCLUSIVE: u32 = 1;
const IN_PLACE: u32 = 2;
const TOTAL: u32 = 4;
const NO_INITIAL: u32 = 8;

/// What a scan combines its elements with.
#[derive(Clone, Copy, Debug)]
pub enum Operator<'a> {
    /// One of ours, on numbers.
    BuiltIn(Operation),
    /// The user's own.
    Custom(&'a UntypedOp),
}

/// A scan's arguments.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// `None` in place.
    pub input: Option<Array<'a>>,
    /// As long as the input, and of its type or a wider one.
    pub output: Array<'a>,
    /// The operator.
    pub operator: Operator<'a>,
    /// Whether output `i` leaves out input `i`.
    pub exclusive: bool,
    /// The bytes of the value that the scan, and each segment, starts from.
    pub initial: Option<&'a [u8]>,
    /// A flag for each element that begins a segment.
    pub heads: Option<Array<'a>>,
    /// The rows or offsets to scan, if there are no `heads`.
    pub segments: Segments<'a>,
    /// One element, for the total.
    pub total: Option<Array<'a>>,
    /// The most groups in one launch.
    pub max_groups: usize,
}

/// A kernel that was made from `device_scan.h`.
#[derive(Clone, Debug)]
pub(super) struct ScanKernel {
    pub entry: Entry,
    pub group_size: u32,
    /// The elements in a tile.
    pub tile: usize,
    pub segmented: bool,
    pub identity: Box<[u8]>,
}

/// Checks `request`, and plans it.
pub fn scan<'a>(planner: &Planner<'_>, request: Request<'a>) -> Result<Plan<'a>> {
    request.check()?;
    let Request { input, output, heads, total, .. } = request;
    let layout = Layout::new(planner, request.segments, output.len)?;
    let mut plan = Plan::default();
    let (length, built_in);
    let (kernel, initial) = match request.operator {
        Operator::Custom(custom) => {
            request.check_custom(&custom.0)?;
            length = plan.length(planner, layout.elements);
            (&custom.0, request.initial.map_or(custom.0.identity.clone(), Box::from))
        }
        Operator::BuiltIn(operation) => {
            let arithmetic = Arithmetic::new(
                planner.device,
                operation,
                input.unwrap_or(output),
                ("output", output),
            )?;
            let initial =
                request.initial.map_or(arithmetic.identity(), |it| arithmetic.accumulated(it));
            if !layout.is_whole() {
                return Ok(segmented::plan(planner, &request, layout, arithmetic, &initial));
            }
            length = plan.length(planner, layout.elements);
            built_in = built_in_kernel(planner, arithmetic, heads.is_some(), length);
            (&built_in, initial)
        }
    };

    let pass = Pass {
        length,
        data: request.declare(&mut plan),
        heads: heads.map(|heads| plan.read(heads)),
        total: total.map(|total| plan.write(total).in_units_of(1)),
        mode: request.mode(),
        initial: &initial,
    };
    let max_groups = request.max_groups.min(planner.schedule.max_groups);
    pass.add_to(&mut plan, kernel, Schedule { max_groups, ..planner.schedule });
    Ok(plan)
}

/// Adds an exclusive sum in place of `len` integers of 64 bits to another call's plan.
pub(crate) fn add_exclusive_sum(
    planner: &Planner<'_>,
    plan: &mut Plan<'_>,
    data: Range,
    len: usize,
) {
    let arithmetic =
        Arithmetic { operation: Operation::Add, input: u64::NUMBER, output: u64::NUMBER };
    let pass = Pass {
        length: Length::known(len),
        data: [data.in_units_of(1); 2],
        heads: None,
        total: None,
        mode: EXCLUSIVE | IN_PLACE,
        initial: &[0; 8],
    };
    let kernel = built_in_kernel(planner, arithmetic, false, pass.length);
    pass.add_to(plan, &kernel, planner.schedule);
}

/// What the kernel is given. Each range must have at least the elements that `length` can reach.
struct Pass<'a> {
    length: Length,
    /// The input and the output.
    data: [Range; 2],
    heads: Option<Range>,
    total: Option<Range>,
    mode: u32,
    initial: &'a [u8],
}

impl Pass<'_> {
    fn add_to(self, plan: &mut Plan<'_>, kernel: &ScanKernel, schedule: Schedule) {
        // With no elements, one tile still has the total to write.
        let tiles = self.length.capacity.div_ceil(kernel.tile).max(self.total.is_some().into());
        let arguments = arguments![
            self.data[0],
            self.data[1],
            self.heads,
            self.total,
            plan.board(tiles, words_per_tile(kernel.identity.len())),
            Argument::Epoch,
            schedule.patience,
            self.length.count(),
            self.length.word(),
            self.mode,
            self.initial,
        ];
        let step = Step::new(kernel.entry.clone(), tiles, kernel.group_size, arguments);
        // SAFETY: the kernel stays within the length, and the board has the words of every tile.
        unsafe { plan.push(step.tiled(schedule).overwriting_input()) };
    }
}

impl<'a> Request<'a> {
    /// An inclusive scan of `data`, with no options.
    pub fn in_place(data: Array<'a>, operation: Operation) -> Request<'a> {
        Request {
            input: None,
            output: data,
            operator: Operator::BuiltIn(operation),
            exclusive: false,
            initial: None,
            heads: None,
            segments: Segments::WHOLE,
            total: None,
            max_groups: usize::MAX,
        }
    }

    /// Declares the input and the output, whose places the kernels take in bytes.
    pub(super) fn declare(&self, plan: &mut Plan<'a>) -> [Range; 2] {
        let ranges = match self.input {
            Some(input) => [plan.read(input), plan.write(self.output)],
            None => [plan.update(self.output); 2],
        };
        ranges.map(|range| range.in_units_of(1))
    }

    pub(super) fn mode(&self) -> u32 {
        let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
        bit(self.exclusive, EXCLUSIVE)
            | bit(self.input.is_none(), IN_PLACE)
            | bit(self.total.is_some(), TOTAL)
            | bit(self.initial.is_none(), NO_INITIAL)
    }

    fn check(&self) -> Result<()> {
        let output = self.output;
        Error::check_len("the output", self.input.unwrap_or(output).len, output.len)?;
        let initial_bytes = self.initial.map_or(output.element.bytes(), <[u8]>::len);
        Error::check_len("the initial value, in bytes,", output.element.bytes(), initial_bytes)?;
        if let Some(heads) = self.heads {
            heads.check_integers("heads", 8)?;
            Error::check_len("the array of head flags", output.len, heads.len)?;
        }
        if let Some(total) = self.total {
            total.check_holds("total", output.element)?;
            Error::check_len("the total's target", 1, total.len)?;
        }
        if self.max_groups == 0 {
            return Err(Error::InvalidArgument("a launch needs at least one group".into()));
        }
        let is_plain = self.heads.is_none()
            && self.total.is_none()
            && self.max_groups == usize::MAX
            && matches!(self.operator, Operator::BuiltIn(_));
        if !self.segments.is_whole() && !is_plain {
            let message = "a scan over rows or offsets takes a built-in operator, and no head flags, \
                           total or limit on its groups";
            return Err(Error::InvalidArgument(message.into()));
        }
        Ok(())
    }

    fn check_custom(&self, kernel: &ScanKernel) -> Result<()> {
        let input = self.input.unwrap_or(self.output);
        if input.element.bytes() != kernel.identity.len() {
            let wanted = format!("the operator's elements of {} bytes", kernel.identity.len());
            return Err(input.mistyped("input", &wanted));
        }
        if kernel.segmented != self.heads.is_some() {
            let message = "a scan takes head flags exactly if XESYNC_SCAN_SEGMENTED is true for it";
            return Err(Error::InvalidArgument(message.into()));
        }
        self.output.check_holds("output", input.element)
    }
}

fn built_in_kernel(
    planner: &Planner<'_>,
    arithmetic: Arithmetic,
    segmented: bool,
    length: Length,
) -> ScanKernel {
    let number = arithmetic.accumulator();
    let shape = shapes::choose(planner, number, segmented, length.capacity);
    let mut module = arithmetic_module!(
        arithmetic,
        Scan {
            sub_group_size: shape.sub_group,
            group_size: shape.group,
            rows: shape.items,
            prefetch_distance: shape.prefetch_distance,
            tickets: shape.tickets.into(),
            takes_device_length: length.is_on_device().into(),
            segmented: segmented.into(),
        }
    );
    // Eight lanes are one vector of a CPU, so that unrolled, the rows stay in its registers.
    module.always_unrolled = shape.sub_group == 8;
    module.large_registers = shape.large_registers;
    ScanKernel {
        entry: Entry::BuiltIn(module, "scan"),
        group_size: shape.group,
        tile: tile(shape, number),
        segmented,
        identity: arithmetic.identity(),
    }
}

/// The numbers in a tile, whose items are vectors of 16 bytes.
pub(super) fn tile(shape: Shape, number: Number) -> usize {
    shape.tile() * (16 / number.bytes)
}

/// A tile's words on the board: its status, and the claim, prefix and tally of `in_place.h`.
pub(crate) fn words_per_tile(element_bytes: usize) -> usize {
    3 * element_bytes.div_ceil(4) + 1
}
