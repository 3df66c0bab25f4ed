//! Rows and offsets: what the caller says of them, and what kernels are told.

use super::length::inspection_entry;
use super::scalar::Index;
use super::{Argument, Array, Length, PLAIN_GROUP, Plan, Planner, Range, Step, arguments};
use crate::{Error, Result, View};

const MOST_SEGMENTS: u64 = i32::MAX as u64;
// The `form`s of `segments.h` that are no type of offsets.
const ROWS_FORM: u32 = 0;
const WHOLE_FORM: u32 = 1;

/// How an array is divided into segments, each of which a call treats as an array of its own.
///
/// Elements that lie in no segment are neither read nor written. There may be 2³¹ - 1 segments.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a>(Form<'a>);

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    Whole,
    Rows { count: usize, len: usize, stride: usize },
    Offsets(Array<'a>),
}

impl<'a> Segments<'a> {
    /// The whole array, as one segment.
    pub const WHOLE: Segments<'a> = Segments(Form::Whole);

    /// `count` rows of `len` elements, one after another.
    pub fn rows(count: usize, len: usize) -> Segments<'a> {
        Segments::strided_rows(count, len, len)
    }

    /// `count` rows of `len` elements, which begin `stride` elements apart.
    pub fn strided_rows(count: usize, len: usize, stride: usize) -> Segments<'a> {
        Segments(Form::Rows { count, len, stride })
    }

    /// Segment `i` reaches from `offsets[i]` up to `offsets[i + 1]`, as a row of a CSR matrix does.
    ///
    /// The host never reads them. If they fall or leave the array, the call touches nothing outside
    /// its ranges, and the next wait gives [`Error::DeviceArgument`].
    pub fn offsets<I: Index + 'a>(offsets: impl Into<View<'a, I>>) -> Segments<'a> {
        Segments::of_array(Array::of(offsets))
    }

    /// The same, for the C library.
    #[doc(hidden)]
    pub fn of_array(offsets: Array<'a>) -> Segments<'a> {
        Segments(Form::Offsets(offsets))
    }

    pub(crate) fn is_whole(self) -> bool {
        matches!(self.0, Form::Whole)
    }
}

/// Segments that have been checked against their array, as far as the host can.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    form: Form<'a>,
    /// How many of the array's first elements the segments may reach.
    pub elements: usize,
}

/// A layout whose arrays a plan has declared.
#[derive(Clone, Copy)]
pub(crate) struct Located<'a> {
    pub layout: Layout<'a>,
    offsets: Option<Range>,
    pub length: Length,
}

/// How `pieces.h` cuts up the segments that are longer than some limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cutting {
    pub piece_len: usize,
    /// The most pieces that there can be.
    pub slots: usize,
    /// For offsets: the number of its list in the inspection, and the place of its first entry.
    list: u32,
    first_entry: usize,
}

impl<'a> Layout<'a> {
    /// Checks `segments` of an array of `elements`.
    pub(crate) fn new(
        planner: &Planner<'_>,
        segments: Segments<'a>,
        elements: usize,
    ) -> Result<Self> {
        let mut layout = Layout { form: segments.0, elements };
        match segments.0 {
            Form::Whole => {}
            Form::Rows { count, len, stride } => {
                if count > 1 && stride < len {
                    let message = format!("rows of {len} elements overlap at a stride of {stride}");
                    return Err(Error::InvalidArgument(message));
                }
                let end_of_last = |last: usize| last.saturating_mul(stride).saturating_add(len);
                layout.elements = count.checked_sub(1).map_or(0, end_of_last);
                Error::check_len(
                    "the array of rows",
                    layout.elements,
                    elements.min(layout.elements),
                )?;
                // A length on the device counts rows, so then a single row is not a whole array.
                if count == 1 && planner.length.is_none() {
                    layout.form = Form::Whole;
                } else if count <= 1 {
                    layout.form =
                        Form::Rows { count, len: layout.elements, stride: layout.elements };
                }
            }
            Form::Offsets(offsets) => {
                offsets.index_type("offsets")?;
                if offsets.len == 0 {
                    let message = "there must be one more offset than segments, and there is none";
                    return Err(Error::InvalidArgument(message.into()));
                }
            }
        }
        Error::check_limit("the number of segments", layout.count() as u64, MOST_SEGMENTS)?;
        Ok(layout)
    }

    /// The number of segments, or if that is on the device, the most that there can be.
    pub(crate) fn count(self) -> usize {
        match self.form {
            Form::Whole => 1,
            Form::Rows { count, .. } => count,
            Form::Offsets(offsets) => offsets.len - 1,
        }
    }

    /// The greatest length that a segment can have.
    pub(crate) fn longest(self) -> usize {
        match self.form {
            Form::Rows { len, .. } => len,
            _ if self.count() == 0 => 0,
            _ => self.elements,
        }
    }

    /// The most elements that all segments have together.
    pub(crate) fn covered(self) -> usize {
        if self.has_offsets() { self.elements } else { self.count() * self.longest() }
    }

    pub(crate) fn is_whole(self) -> bool {
        matches!(self.form, Form::Whole)
    }

    pub(crate) fn has_offsets(self) -> bool {
        matches!(self.form, Form::Offsets(_))
    }

    /// Whether it is rows that do not follow each other directly.
    pub(crate) fn has_gaps(self) -> bool {
        matches!(self.form, Form::Rows { len, stride, .. } if stride > len)
    }

    /// The most segments that can have over `limit` elements.
    pub(crate) fn most_longer_than(self, limit: usize) -> usize {
        if self.longest() <= limit { 0 } else { self.count().min(self.covered() / (limit + 1)) }
    }

    /// How many tables `table_of_segment` in `pieces.h` tells apart.
    pub(crate) fn tables(self, shortest: usize) -> usize {
        if self.has_offsets() { self.elements / shortest + 1 } else { self.count() }
    }

    /// Cuts the segments of over `limit` elements into pieces. For rows, those are all or none.
    pub(crate) fn cutting(self, piece_len: usize, limit: usize) -> Cutting {
        let slots = match self.most_longer_than(limit) {
            0 => 0,
            segments if self.has_offsets() => self.elements / piece_len + segments,
            _ => self.count() * self.longest().div_ceil(piece_len),
        };
        Cutting::new(piece_len, slots)
    }

    /// For kernels that check the offsets themselves.
    pub(crate) fn locate(self, planner: &Planner<'_>, plan: &mut Plan<'a>) -> Located<'a> {
        let length =
            plan.length(planner, if self.is_whole() { self.elements } else { self.count() });
        self.with_length(plan, length)
    }

    /// Has the offsets checked before any later step, and gives each of the `cuttings` its list.
    ///
    /// Segments of over `limits[0]` elements are listed in the first one, and of over `limits[1]` in
    /// the second. One of over `limits[2]` is a fault.
    pub(crate) fn inspect(
        self,
        planner: &Planner<'_>,
        plan: &mut Plan<'a>,
        limits: [usize; 3],
        cuttings: &mut [Cutting],
    ) -> Located<'a> {
        if !self.has_offsets() {
            return self.locate(planner, plan);
        }
        let mut entries = 0;
        for (list, cutting) in (0..).zip(&mut *cuttings) {
            (cutting.list, cutting.first_entry) = (list, entries);
            entries += cutting.slots;
        }
        let length = plan.begin_inspection(planner, self.count(), entries);
        let located = self.with_length(plan, length);
        let cutting = |index: usize| cuttings.get(index).copied().unwrap_or_default();
        let limits = [limits[0] as u64, limits[1] as u64, limits[2] as u64, 0];
        let rest = arguments![bytemuck::bytes_of(&limits), cutting(0), cutting(1), plan.alarm()];
        let most_groups = 4 * planner.device.resident_groups(PLAIN_GROUP as usize);
        let groups = self.count().div_ceil(PLAIN_GROUP as usize).min(most_groups);
        let entry = inspection_entry(planner, "check_offsets");
        let step = Step::new(entry, groups, PLAIN_GROUP, located.between(vec![], rest));
        // SAFETY: it reads the offsets, and keeps each list within its slots.
        unsafe { plan.push(step.taking_turns(self.count(), planner.schedule)) };
        located
    }

    fn with_length(self, plan: &mut Plan<'a>, length: Length) -> Located<'a> {
        let offsets = match self.form {
            Form::Offsets(offsets) => Some(plan.read(offsets).in_units_of(1)),
            _ => None,
        };
        Located { layout: self, offsets, length }
    }
}

impl<'a> Located<'a> {
    /// As many segments as these, but each is a row of `len` elements in another array.
    pub(crate) fn as_rows(self, len: usize, stride: usize) -> Located<'a> {
        let count = self.layout.count();
        let form =
            if self.layout.is_whole() { Form::Whole } else { Form::Rows { count, len, stride } };
        let layout = Layout { form, elements: count.saturating_sub(1) * stride + len };
        let length = if layout.is_whole() { Length::known(len) } else { self.length };
        Located { layout, offsets: None, length }
    }

    /// The same, for a kernel that finds its pieces in a list, and in another array of `elements`.
    pub(crate) fn in_array_of(self, elements: usize) -> Located<'a> {
        Located { layout: Layout { elements, ..self.layout }, ..self }
    }

    /// A kernel's arguments, with those for `SEGMENTS_PARAMETERS` between the two lists.
    pub(crate) fn between(self, mut before: Vec<Argument>, after: Vec<Argument>) -> Vec<Argument> {
        let (form, len, stride) = match self.layout.form {
            Form::Whole => (WHOLE_FORM, 0, 0),
            Form::Rows { len, stride, .. } => (ROWS_FORM, len, stride),
            Form::Offsets(offsets) => (offsets.element.key().map_or(0, |it| it.index_code()), 0, 0),
        };
        let sizes = [len, stride, self.layout.elements].map(|size| Argument::Wide(size as u64));
        before.reserve(7 + after.len() + 1);
        before.extend([self.offsets.into(), form.into()]);
        before.extend(sizes);
        before.extend([self.length.count(), self.length.word()]);
        before.extend(after);
        before
    }
}

impl Cutting {
    pub(crate) fn new(piece_len: usize, slots: usize) -> Cutting {
        Cutting { piece_len, slots, ..Cutting::default() }
    }
}

impl From<Cutting> for Argument {
    fn from(cutting: Cutting) -> Argument {
        let Cutting { piece_len, slots, list, first_entry } = cutting;
        bytemuck::bytes_of(&[piece_len as u32, list, first_entry as u32, slots as u32]).into()
    }
}
