//! Reduce. Its host reference is a fold of the operator.

use super::element::{Number, Scalar};
use super::operator::{Op, Operation};
use super::shapes::{PLAIN_GROUP, Target};
use super::workspace::Workspace;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Reduce;
use crate::runtime::{Span, Turn};
use crate::{Arg, Error, Grid, Queue, Result, View, ViewMut};

pub(crate) const TILE_BYTES: usize = 4 * 16 * PLAIN_GROUP as usize;
/// Groups for each one that runs at once, so that the last to finish are not left alone for long.
pub(crate) const WAVES: usize = 4;

pub(crate) fn module(target: Target, number: Number, operation: Operation) -> Specialised {
    let [operator, is_signed] = operation.constants(number);
    Reduce {
        sub_group_size: target.default_sub_group,
        group_size: PLAIN_GROUP,
        operator,
        is_signed,
    }
    .module(&number.variant())
}

impl Queue {
    /// Combines all of `input`, waits, and returns the result: for no elements, the operator's
    /// identity. A floating-point result is the same on every run on one device.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let numbers = queue.upload(&[3i16, -1, 4])?;
    /// assert_eq!(queue.reduce(&numbers, xesync::Op::MIN)?, -1);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn reduce<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        operator: Op<T>,
    ) -> Result<T> {
        let input = input.into().span();
        let turn = self.begin_reduce(T::NUMBER, input, &[])?;
        let run =
            |space: &mut Workspace, result: Span<'_>| enqueue(self, space, input, operator, result);
        Ok(self.read_result(turn, run)?.0)
    }

    /// As [`reduce`](Queue::reduce), but writes the one element of `result`, and does not wait.
    pub fn reduce_into<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        operator: Op<T>,
        result: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (input, result) = (input.into().span(), result.into().span());
        Error::check_len("the result", 1, result.len::<T>())?;
        let _turn = self.begin_reduce(T::NUMBER, input, &[result])?;
        self.with_workspace(|space| enqueue(self, space, input, operator, result))
    }

    fn begin_reduce(
        &self,
        number: Number,
        input: Span<'_>,
        outputs: &[Span<'_>],
    ) -> Result<Turn<'_>> {
        number.check_arithmetic(self.info())?;
        self.take_turn(&[input], outputs)
    }
}

fn enqueue<T: Scalar>(
    queue: &Queue,
    space: &mut Workspace,
    input: Span<'_>,
    operator: Op<T>,
    result: Span<'_>,
) -> Result<()> {
    let module = module(queue.info().into(), T::NUMBER, operator.0);
    let kernel = queue.context().builtin(&module, "reduce")?;
    let launch = |from: Span<'_>, to: Span<'_>| {
        let args = [
            Arg::span(from, size_of::<T>()),
            Arg::value(from.len::<T>() as u64),
            Arg::value(operator.identity()),
            Arg::span(to, size_of::<T>()),
        ];
        // SAFETY: the kernel reads `from`, and each group writes one element of `to`.
        unsafe { queue.launch(&kernel, Grid::new(to.len::<T>(), PLAIN_GROUP as usize), &args) }
    };
    let most = WAVES * queue.info().resident_groups(PLAIN_GROUP as usize);
    let groups = input.len::<u8>().div_ceil(TILE_BYTES).min(most);
    if groups <= 1 {
        return launch(input, result);
    }
    let bytes = groups * size_of::<T>();
    let partials = space.partials.any(queue, bytes)?.slice(..bytes)?.span();
    launch(input, partials)?;
    launch(partials, result)
}
