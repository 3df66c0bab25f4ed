//! Buffers whose element type is known only at run time, for the C library.

use std::ops::Range;
use std::sync::Arc;

use super::buffer::Allocation;
use super::{Arg, Context, NativeMemory, Queue, Span, View, ViewMut, interop};
use crate::{Error, Result};

/// A range of elements that keeps its memory alive. Regions may overlap, which every call on a
/// queue checks for itself.
#[derive(Clone)]
pub struct Region {
    allocation: Arc<Allocation>,
    first: usize,
    len: usize,
    element_bytes: usize,
}

impl Region {
    /// As [`Queue::zeros`].
    pub fn zeros(queue: &Queue, element_bytes: usize, len: usize) -> Result<Region> {
        let buffer = queue.zeros::<u8>(len.saturating_mul(element_bytes))?;
        Ok(Region { allocation: buffer.span().allocation.clone(), first: 0, len, element_bytes })
    }

    /// As [`Queue::upload`], for `data` that holds whole elements.
    pub fn upload(queue: &Queue, element_bytes: usize, data: &[u8]) -> Result<Region> {
        let (buffer, len) = (queue.upload(data)?, data.len() / element_bytes);
        Ok(Region { allocation: buffer.span().allocation.clone(), first: 0, len, element_bytes })
    }

    /// The bytes of `span`.
    pub(crate) fn of_bytes(span: Span<'_>) -> Region {
        let allocation = span.allocation.clone();
        Region { allocation, first: span.offset, len: span.bytes, element_bytes: 1 }
    }

    /// # Safety
    ///
    /// As for [`Buffer::from_native`](super::Buffer::from_native).
    pub unsafe fn from_native(
        context: &Context,
        native: NativeMemory,
        element_bytes: usize,
        len: usize,
    ) -> Result<Region> {
        // SAFETY: as the caller promises.
        let allocation = unsafe { interop::borrow(context, native, element_bytes, len) }?;
        Ok(Region { allocation, first: 0, len, element_bytes })
    }

    /// Its memory, and how many bytes into that it begins.
    pub fn native(&self) -> (NativeMemory, usize) {
        self.allocation.expose();
        (self.allocation.hal.native(), self.span().offset)
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.len
    }

    /// The elements in `range`.
    pub fn slice(&self, range: Range<usize>) -> Result<Region> {
        let Range { start, end } = range;
        if start > end || end > self.len {
            return Err(Error::OutOfRange { start, end, len: self.len });
        }
        Ok(Region { first: self.first + start, len: end - start, ..self.clone() })
    }

    /// As a view, for a `T` whose size divides the elements'.
    pub fn view<T>(&self) -> View<'_, T> {
        assert!(self.element_bytes.is_multiple_of(size_of::<T>()));
        View::new(self.span())
    }

    /// As [`view`](Region::view), for writing.
    pub fn view_mut<T>(&self) -> ViewMut<'_, T> {
        ViewMut::new(self.view::<T>().span())
    }

    /// As [`Arg::buffer`], or `None` if it does not begin where its memory does.
    pub fn buffer_arg(&self) -> Option<Arg<'_>> {
        (self.first == 0).then(|| Arg::start_of(self.span()))
    }

    /// As [`Arg::view`].
    pub fn view_arg(&self) -> Arg<'_> {
        Arg::span(self.span(), self.element_bytes)
    }

    pub(crate) fn span(&self) -> Span<'_> {
        let (offset, bytes) = (self.first * self.element_bytes, self.len * self.element_bytes);
        Span { allocation: &self.allocation, offset, bytes }
    }
}
