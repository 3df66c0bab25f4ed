//! Scans: the calls and their options.

pub(crate) mod custom;
pub(crate) mod plan;
pub(crate) mod reference;

use bytemuck::Pod;

use super::element::{Number, Scalar};
use super::operator::{Op, Operation};
use super::workspace::Workspace;
use crate::runtime::Span;
use crate::{Queue, Result, View, ViewMut};
use plan::{Builtin, Job, Program};

/// Which scan to do.
///
/// ```
/// use xesync::{Op, Queue, Scan};
///
/// let queue = Queue::open()?;
/// let input = queue.upload(&[3, -1, 4, 1, 5])?;
/// let mut output = queue.zeros(5)?;
/// let mut total = 0;
/// let scan = Scan::exclusive(Op::MAX).initial(0).read_total(&mut total);
/// queue.scan(&input, &mut output, scan)?;
/// assert_eq!((queue.read(&output)?, total), (vec![0, 3, 3, 4, 4], 5));
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "pass it to Queue::scan or Queue::scan_in_place"]
pub struct Scan<'a, T> {
    operator: Operator<'a>,
    exclusive: bool,
    start: Start<T>,
    heads: Option<View<'a, u8>>,
    total: Total<'a, T>,
    max_groups: usize,
}

/// What a scan, and each of its segments, begins with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Start<T> {
    /// A value that is combined with the first element.
    Initial(T),
    /// The first element itself. `identity` is only the result where there is no element yet.
    Nothing { identity: T },
}

#[derive(Debug)]
enum Operator<'a> {
    Builtin(Number, Operation),
    Custom(&'a Program),
}

#[derive(Debug)]
enum Total<'a, T> {
    Unwanted,
    OnDevice(ViewMut<'a, T>),
    OnHost(&'a mut T),
}

/// What a scan has enqueued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scanned {
    /// The number of kernel launches.
    pub launches: usize,
}

impl<'a, T: Scalar> Scan<'a, T> {
    /// Output `i` combines inputs `0..=i`.
    pub fn inclusive(operator: Op<T>) -> Scan<'a, T> {
        Scan::new(Operator::Builtin(T::NUMBER, operator.0), operator.identity(), false)
    }

    /// Output `i` combines inputs `0..i`. The first has none, and is the operator's identity.
    pub fn exclusive(operator: Op<T>) -> Scan<'a, T> {
        Scan { exclusive: true, ..Scan::inclusive(operator) }
    }
}

impl<'a, T: Pod> Scan<'a, T> {
    fn new(operator: Operator<'a>, identity: T, exclusive: bool) -> Scan<'a, T> {
        Scan {
            operator,
            exclusive,
            start: Start::Nothing { identity },
            heads: None,
            total: Total::Unwanted,
            max_groups: usize::MAX,
        }
    }

    /// Combines `value` with the first element.
    pub fn initial(self, value: T) -> Scan<'a, T> {
        Scan { start: Start::Initial(value), ..self }
    }

    /// Starts again from the initial value wherever `heads`, one for each element, is not 0.
    pub fn segments(self, heads: impl Into<View<'a, u8>>) -> Scan<'a, T> {
        Scan { heads: Some(heads.into()), ..self }
    }

    /// Writes to the one element of `target` the initial value combined with all inputs, the last
    /// included. With segments, it is the last segment's total.
    pub fn total(self, target: impl Into<ViewMut<'a, T>>) -> Scan<'a, T> {
        Scan { total: Total::OnDevice(target.into()), ..self }
    }

    /// Reads that total back instead, which makes the call wait for the scan.
    pub fn read_total(self, target: &'a mut T) -> Scan<'a, T> {
        Scan { total: Total::OnHost(target), ..self }
    }

    /// Gives no launch more than `groups` work-groups. The results do not change.
    pub fn max_groups(self, groups: usize) -> Scan<'a, T> {
        Scan { max_groups: groups, ..self }
    }

    fn enqueue(self, queue: &Queue, input: Option<Span<'_>>, output: Span<'_>) -> Result<Scanned> {
        if let Operator::Builtin(number, _) = self.operator {
            number.check_arithmetic(queue.info())?;
        }
        let heads = self.heads.map(|heads| heads.span());
        let total = match &self.total {
            Total::OnDevice(target) => Some(target.span()),
            _ => None,
        };
        let (Start::Initial(initial) | Start::Nothing { identity: initial }) = &self.start;
        let job = Job {
            input,
            output,
            heads,
            total,
            initial: bytemuck::bytes_of(initial),
            has_initial: matches!(self.start, Start::Initial(_)),
            exclusive: self.exclusive,
            max_groups: self.max_groups,
        };
        let turn = job.begin(queue)?;
        let len = output.len::<T>();
        let run = |space: &mut Workspace, job: Job<'_>| {
            let program = match self.operator {
                Operator::Custom(program) => program.clone(),
                Operator::Builtin(number, operation) => {
                    let scan = Builtin { number, segmented: heads.is_some(), len };
                    scan.program(queue, space.schedule, operation)?
                }
            };
            program.enqueue(queue, space, job)
        };
        let launches;
        if let Total::OnHost(target) = self.total {
            (*target, launches) = job.guard(|| {
                queue
                    .read_result(turn, |space, total| run(space, Job { total: Some(total), ..job }))
            })?;
        } else {
            launches = queue.with_workspace(|space| run(space, job))?;
        }
        Ok(Scanned { launches })
    }
}

impl Queue {
    /// Replaces each element by the sum of itself and those before it.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut numbers = queue.upload(&[3u32, 1, 4, 1, 5])?;
    /// queue.inclusive_sum(&mut numbers)?;
    /// assert_eq!(queue.read(&numbers)?, [3, 4, 8, 9, 14]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn inclusive_sum<'a, T: Scalar>(&self, data: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.scan_in_place(data, Scan::inclusive(Op::ADD)).map(drop)
    }

    /// Replaces each element by the sum of those before it.
    pub fn exclusive_sum<'a, T: Scalar>(&self, data: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.scan_in_place(data, Scan::exclusive(Op::ADD)).map(drop)
    }

    /// Scans `input` into `output`, which must be as long.
    ///
    /// Floating-point results are the same, bit for bit, on every run on one device.
    pub fn scan<'a, T: Pod>(
        &self,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        scan: Scan<'_, T>,
    ) -> Result<Scanned> {
        scan.enqueue(self, Some(input.into().span()), output.into().span())
    }

    /// Scans `data` in place.
    pub fn scan_in_place<'a, T: Pod>(
        &self,
        data: impl Into<ViewMut<'a, T>>,
        scan: Scan<'_, T>,
    ) -> Result<Scanned> {
        scan.enqueue(self, None, data.into().span())
    }

    /// The most scratch memory that a scan of `len` elements needs.
    pub fn scan_scratch_bytes<T: Scalar>(&self, len: usize) -> usize {
        let schedule = self.with_workspace(|space| space.schedule);
        let bytes = |segmented: bool| {
            Builtin { number: T::NUMBER, segmented, len }.scratch_bytes(self, schedule)
        };
        bytes(false).max(bytes(true))
    }
}
