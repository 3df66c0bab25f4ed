//! Typed device memory: [`Buffer`], [`View`] and [`ViewMut`] mirror `Vec<T>`, `&[T]` and
//! `&mut [T]`.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::NativeMemory;
use super::context::Core;
use super::footprint::Footprint;
use super::hal::{self, Extent};
use super::queue::Use;
use crate::{Error, Result};

/// Allocations are whole multiples of this, so they are never empty and can be filled by words.
const GRANULE: usize = 16;

/// One block of device memory. Buffers hold it, and so does every unfinished command on it.
pub(super) struct Allocation {
    pub hal: Box<dyn hal::Memory>,
    pub extent: Extent,
    pub context: Arc<Core>,
    /// The queues that a command on any other queue must follow.
    pub users: Mutex<Vec<Use>>,
    /// Whether the caller knows its memory, and so may borrow that again.
    pub is_exposed: AtomicBool,
    pub aliases: Mutex<Vec<Weak<Allocation>>>,
}

impl Allocation {
    pub(super) fn new(context: &Arc<Core>, hal: Box<dyn hal::Memory>, extent: Extent) -> Arc<Self> {
        Arc::new(Allocation {
            hal,
            extent,
            context: context.clone(),
            users: Mutex::default(),
            is_exposed: AtomicBool::new(false),
            aliases: Mutex::default(),
        })
    }

    /// One with no memory, for a dry run.
    pub(super) fn placeholder(context: &Arc<Core>, bytes: usize) -> Arc<Self> {
        // Each has an address space of its own, which is no `cl_mem`'s handle.
        static NEXT_SPACE: AtomicUsize = AtomicUsize::new(usize::MAX);
        let space = NEXT_SPACE.fetch_sub(1, Ordering::Relaxed);
        let extent =
            Extent { space, start: 0, bytes, whole_bytes: bytes, writable: true, on_host: false };
        Allocation::new(context, Box::new(NoMemory), extent)
    }

    pub(super) fn is_placeholder(&self) -> bool {
        (&*self.hal as &dyn Any).is::<NoMemory>()
    }

    pub(super) fn footprint(&self) -> Footprint {
        Footprint { space: self.extent.space, start: self.extent.start, bytes: self.extent.bytes }
    }
}

struct NoMemory;

impl hal::Memory for NoMemory {
    fn native(&self) -> NativeMemory {
        NativeMemory::ClMem(std::ptr::null_mut())
    }
}

/// At least `bytes` of the device's memory.
pub(super) fn allocate(
    context: &Arc<Core>,
    bytes: usize,
    purpose: hal::Purpose,
) -> Result<Arc<Allocation>> {
    let bytes = bytes.max(1).next_multiple_of(GRANULE);
    let hal = context.guard(|| context.hal.allocate(bytes, purpose))?;
    let (space, start) = match hal.native() {
        NativeMemory::Usm(address) => (0, address.addr()),
        NativeMemory::ClMem(handle) => (handle.addr(), 0),
    };
    let extent = Extent { space, start, bytes, whole_bytes: bytes, writable: true, on_host: false };
    Ok(Allocation::new(context, hal, extent))
}

/// A range of bytes in an allocation: a view without its type.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(super) allocation: &'a Arc<Allocation>,
    pub(super) offset: usize,
    pub(super) bytes: usize,
}

impl<'a> Span<'a> {
    /// The number of elements, were they of type `T`.
    pub(crate) fn len<T>(self) -> usize {
        self.bytes / size_of::<T>()
    }

    pub(super) fn place(self) -> hal::MemoryOffset<'a> {
        hal::MemoryOffset { memory: &*self.allocation.hal, offset: self.offset }
    }

    /// The `bytes` that follow its first `skip`, which must lie within it.
    pub(crate) fn part(self, skip: usize, bytes: usize) -> Span<'a> {
        debug_assert!(skip + bytes <= self.bytes);
        Span { offset: self.offset + skip, bytes, ..self }
    }

    /// Whether the driver's allocation around it is too large for offsets of 32 bits.
    pub(crate) fn is_in_large_buffer(self) -> bool {
        self.allocation.extent.whole_bytes >= hal::LARGE_BUFFER_BYTES
    }

    /// Whether it is in the host's memory, which a GPU reaches across the bus.
    pub(crate) fn is_on_host(self) -> bool {
        self.allocation.extent.on_host
    }

    pub(crate) fn footprint(self) -> Footprint {
        let whole = self.allocation.footprint();
        Footprint { start: whole.start + self.offset, bytes: self.bytes, ..whole }
    }

    /// Whether it, and the pointer that a kernel is given for it, are multiples of `alignment`.
    pub(crate) fn is_aligned(self, alignment: usize) -> bool {
        (self.allocation.extent.start | self.offset).is_multiple_of(alignment)
    }

    /// The elements of type `T` in `range`.
    fn slice<T>(self, range: impl RangeBounds<usize>) -> Result<Span<'a>> {
        let len = self.len::<T>();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfRange { start, end, len });
        }
        let offset = self.offset + start * size_of::<T>();
        Ok(Span { offset, bytes: (end - start) * size_of::<T>(), ..self })
    }
}

/// An array in device memory, made by [`Queue::upload`](super::Queue::upload) or
/// [`Queue::zeros`](super::Queue::zeros).
///
/// It may be dropped while commands that use it are pending: the memory is freed after them.
/// Any queue of its context may use it, and commands on it run in the order they were enqueued.
///
/// ```
/// let queue = xesync::Queue::open()?;
/// let mut numbers = queue.upload(&[1u32, 2, 0, 0])?;
/// let (front, back) = numbers.split_at_mut(2)?;
/// queue.copy(front, back)?;
/// assert_eq!(queue.read(numbers.slice(1..)?)?, [2, 1, 2]);
/// # Ok::<(), xesync::Error>(())
/// ```
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

/// A range of a [`Buffer`] for the device to read. `&Buffer<T>` converts to one.
pub struct View<'a, T> {
    span: Span<'a>,
    element: PhantomData<&'a [T]>,
}

/// A range of a [`Buffer`] for the device to write. `&mut Buffer<T>` converts to one.
pub struct ViewMut<'a, T> {
    span: Span<'a>,
    element: PhantomData<&'a mut [T]>,
}

impl<T> Buffer<T> {
    pub(super) fn new(allocation: Arc<Allocation>, len: usize) -> Buffer<T> {
        Buffer { allocation, len, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The elements in `range`, or an error if it is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.span().slice::<T>(range).map(View::new)
    }

    /// The elements in `range`, for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.span().slice::<T>(range).map(ViewMut::new)
    }

    /// The elements before `mid` and the rest, both for writing.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        ViewMut::from(self).into_split_at(mid)
    }

    pub(crate) fn span(&self) -> Span<'_> {
        Span { allocation: &self.allocation, offset: 0, bytes: self.len * size_of::<T>() }
    }
}

impl<'a, T> View<'a, T> {
    pub(crate) fn new(span: Span<'a>) -> View<'a, T> {
        View { span, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }

    /// The elements in `range`, or an error if it is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'a, T>> {
        self.span.slice::<T>(range).map(View::new)
    }

    pub(crate) fn span(&self) -> Span<'a> {
        self.span
    }
}

impl<'a, T> ViewMut<'a, T> {
    pub(super) fn new(span: Span<'a>) -> ViewMut<'a, T> {
        ViewMut { span, element: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        View::from(self).len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }

    /// The elements in `range`, or an error if it is out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.span.slice::<T>(range).map(ViewMut::new)
    }

    /// The elements before `mid` and the rest.
    pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        ViewMut::from(self).into_split_at(mid)
    }

    fn into_split_at(self, mid: usize) -> Result<(ViewMut<'a, T>, ViewMut<'a, T>)> {
        let (head, tail) = (self.span.slice::<T>(..mid)?, self.span.slice::<T>(mid..)?);
        Ok((ViewMut::new(head), ViewMut::new(tail)))
    }

    pub(crate) fn span(&self) -> Span<'a> {
        self.span
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<'a, T> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        View::new(buffer.span())
    }
}

impl<'a, T> From<&'a ViewMut<'_, T>> for View<'a, T> {
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        View::new(view.span)
    }
}

impl<'a, T> From<ViewMut<'a, T>> for View<'a, T> {
    fn from(view: ViewMut<'a, T>) -> Self {
        View::new(view.span)
    }
}

impl<'a, T> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        ViewMut::new(buffer.span())
    }
}

impl<'a, T> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        ViewMut::new(view.span)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish()
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("len", &self.len()).finish()
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewMut").field("len", &self.len()).finish()
    }
}
