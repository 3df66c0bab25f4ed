//! The scan's one pass.

use super::custom::UntypedOp;
use super::shapes;
use crate::plan::{
    Argument, Array, Entry, Number, Operation, Plan, Planner, Schedule, Shape, Step, arguments,
};
use crate::runtime::modules;
use crate::{Error, Result};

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
    /// As long as the input, and of its type.
    pub output: Array<'a>,
    /// The operator.
    pub operator: Operator<'a>,
    /// Whether output `i` leaves out input `i`.
    pub exclusive: bool,
    /// The bytes of the value that the scan, and each segment, starts from.
    pub initial: Option<&'a [u8]>,
    /// A flag for each element that begins a segment.
    pub heads: Option<Array<'a>>,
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
    let Request { input, output, heads, total, .. } = request;
    let built_in;
    let kernel = match request.operator {
        Operator::Custom(custom) => &custom.0,
        Operator::BuiltIn(operation) => {
            let number = input.unwrap_or(output).number("input")?;
            operation.check(number, planner.device)?;
            built_in = built_in_kernel(planner, number, operation, heads.is_some(), output.len);
            &built_in
        }
    };
    request.check(kernel)?;

    let mut plan = Plan::default();
    let written = if input.is_some() { plan.write(output) } else { plan.update(output) };
    // With no elements, one tile still has the total to write.
    let tiles = output.len.div_ceil(kernel.tile).max(total.is_some().into());
    let bit = |is_set: bool, bit: u32| if is_set { bit } else { 0 };
    let mode = bit(request.exclusive, EXCLUSIVE)
        | bit(input.is_none(), IN_PLACE)
        | bit(total.is_some(), TOTAL)
        | bit(request.initial.is_none(), NO_INITIAL);
    // The output stands in for the arrays that are absent, which the kernel leaves alone.
    let arguments = arguments![
        input.map_or(written, |input| plan.read(input)),
        written,
        heads.map_or(written, |heads| plan.read(heads)),
        total.map_or(written, |total| plan.write(total)),
        plan.board(tiles, words_per_tile(output.element.bytes())),
        Argument::Epoch,
        planner.schedule.patience,
        output.len as u64,
        mode,
        request.initial.unwrap_or(&kernel.identity),
    ];
    let max_groups = request.max_groups.min(planner.schedule.max_groups);
    let step = Step::new(kernel.entry.clone(), tiles, kernel.group_size, arguments);
    // SAFETY: the kernel stays within that many elements, which each array has, and the board has
    // the words of every tile.
    unsafe {
        plan.push(step.tiled(Schedule { max_groups, ..planner.schedule }).overwriting_input());
    }
    Ok(plan)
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
            total: None,
            max_groups: usize::MAX,
        }
    }

    fn check(&self, kernel: &ScanKernel) -> Result<()> {
        let input = self.input.unwrap_or(self.output);
        let bytes = input.element.bytes();
        if bytes != kernel.identity.len() {
            let wanted = format!("the operator's elements of {} bytes", kernel.identity.len());
            return Err(input.mistyped("input", &wanted));
        }
        self.output.check_holds("output", input.element)?;
        Error::check_len("the output", input.len, self.output.len)?;
        let initial_bytes = self.initial.map_or(bytes, <[u8]>::len);
        Error::check_len("the initial value, in bytes,", bytes, initial_bytes)?;
        if let Some(heads) = self.heads {
            heads.check_integers("heads", 8)?;
            Error::check_len("the array of head flags", input.len, heads.len)?;
        }
        if let Some(total) = self.total {
            total.check_holds("total", input.element)?;
            Error::check_len("the total's target", 1, total.len)?;
        }
        if self.max_groups == 0 {
            return Err(Error::InvalidArgument("a launch needs at least one group".into()));
        }
        if kernel.segmented != self.heads.is_some() {
            let message = "a scan takes head flags exactly if XESYNC_SCAN_SEGMENTED is true for it";
            return Err(Error::InvalidArgument(message.into()));
        }
        Ok(())
    }
}

fn built_in_kernel(
    planner: &Planner<'_>,
    number: Number,
    operation: Operation,
    segmented: bool,
    len: usize,
) -> ScanKernel {
    let shape = shapes::choose(planner, number, segmented, len);
    let constants = modules::Scan {
        sub_group_size: shape.sub_group,
        group_size: shape.group,
        rows: shape.items,
        prefetch_distance: shape.prefetch_distance,
        tickets: shape.tickets.into(),
        operator: operation as u32,
        is_signed: operation.needs_sign(number).into(),
        segmented: segmented.into(),
    };
    let mut module = constants.module(number.variant());
    // Eight lanes are one vector of a CPU, so that unrolled, the rows stay in its registers.
    module.always_unrolled = shape.sub_group == 8;
    module.large_registers = shape.large_registers;
    ScanKernel {
        entry: Entry::BuiltIn(module, "scan"),
        group_size: shape.group,
        tile: tile(shape, number),
        segmented,
        identity: operation.identity(number),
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
