//! Head and tail flags.

pub(crate) mod reference;

use super::element::{Class, Number, Scalar};
use super::shapes::{PLAIN_GROUP, Target};
use crate::runtime::Span;
use crate::runtime::embedded::Specialised;
use crate::runtime::modules::Flags;
use crate::{Arg, Error, Queue, Result, View, ViewMut};

pub(crate) const TILE: usize = 16 * PLAIN_GROUP as usize;

/// How an element `a` must compare with the next, `b`, for a run to end between them.
///
/// Floats compare as in Rust: -0.0 equals +0.0, and only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compare {
    /// `a != b`, for runs of equal elements.
    NotEqual,
    /// `a == b`.
    Equal,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessEqual,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterEqual,
}

/// `wanted` says whether to write heads, and tails.
pub(crate) fn module(
    target: Target,
    number: Number,
    compare: Compare,
    wanted: [bool; 2],
) -> Specialised {
    let orders = !matches!(compare, Compare::NotEqual | Compare::Equal);
    let signed = u32::from(orders && number.class == Class::Signed);
    let [heads, tails] = wanted.map(u32::from);
    let sub_group = target.flags_sub_group(number.bytes);
    Flags {
        sub_group_size: sub_group,
        group_size: PLAIN_GROUP,
        comparison: compare as u32,
        is_signed: signed,
        wants_heads: heads,
        wants_tails: tails,
    }
    .module(&number.variant())
}

impl Queue {
    /// Writes 1 for the first element of each run, and 0 for the others. Element 0 is a head.
    ///
    /// ```
    /// let queue = xesync::Queue::open()?;
    /// let mut heads = queue.zeros(5)?;
    /// queue.head_flags(&queue.upload(&[4, 4, 7, 7, 4])?, xesync::Compare::NotEqual, &mut heads)?;
    /// assert_eq!(queue.read(&heads)?, [1, 0, 1, 0, 1]);
    /// # Ok::<(), xesync::Error>(())
    /// ```
    pub fn head_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        heads: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        enqueue(self, T::NUMBER, input.into().span(), compare, [Some(heads.into().span()), None])
    }

    /// Writes 1 for the last element of each run, and 0 for the others. The very last is a tail.
    pub fn tail_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        tails: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        enqueue(self, T::NUMBER, input.into().span(), compare, [None, Some(tails.into().span())])
    }

    /// Writes both kinds of flag in one pass.
    pub fn head_and_tail_flags<'a, T: Scalar>(
        &self,
        input: impl Into<View<'a, T>>,
        compare: Compare,
        heads: impl Into<ViewMut<'a, u8>>,
        tails: impl Into<ViewMut<'a, u8>>,
    ) -> Result<()> {
        let outputs = [Some(heads.into().span()), Some(tails.into().span())];
        enqueue(self, T::NUMBER, input.into().span(), compare, outputs)
    }
}

fn enqueue(
    queue: &Queue,
    number: Number,
    input: Span<'_>,
    compare: Compare,
    outputs: [Option<Span<'_>>; 2],
) -> Result<()> {
    number.check_arithmetic(queue.info())?;
    let len = input.len::<u8>() / number.bytes;
    let present: Vec<Span<'_>> = outputs.into_iter().flatten().collect();
    for output in &present {
        Error::check_len("the array of flags", len, output.len::<u8>())?;
    }
    let _turn = queue.take_turn(&[input], &present)?;

    let module =
        module(queue.info().into(), number, compare, outputs.map(|output| output.is_some()));
    let kernel = queue.context().builtin(&module, "flags")?;
    // The input stands in for an absent output, which the kernel leaves alone.
    let [heads, tails] = outputs.map(|output| Arg::span(output.unwrap_or(input), 1));
    let edges = Arg::local::<u8>(2 * PLAIN_GROUP as usize * number.bytes);
    let args = [Arg::span(input, number.bytes), heads, tails, Arg::value(len as u64), edges];
    // SAFETY: each range has `len` elements.
    queue.with_workspace(|space| unsafe {
        space.schedule.launch(queue, &kernel, len.div_ceil(TILE), &args)
    })?;
    Ok(())
}
