//! The one launch of a search.

use crate::plan::element::unsigned_variant;
use crate::plan::{Array, Class, Entry, Length, PLAIN_GROUP, Plan, Planner, Step, arguments};
use crate::primitives::sort::key::Key;
use crate::runtime::modules;
use crate::{Error, Order, Result};

/// The searches of one work-item, and of one group.
const SEARCHES_EACH: usize = 4;
pub(super) const TILE: usize = SEARCHES_EACH * PLAIN_GROUP as usize;
/// The probes of one search that may miss the cache. Its first ones are the same for all.
const MOST_PROBES: usize = 16;

// The kernel's `bound`s.
const LOWER: u32 = 0;
const UPPER: u32 = 1;
const BUCKETS: u32 = 2;

/// What is sought.
#[derive(Clone, Copy)]
pub enum Bound<'a> {
    /// How many keys come before each of these.
    Lower(Array<'a>),
    /// How many do not come after it.
    Upper(Array<'a>),
    /// How many come before 0, 1, 2 and so on.
    Buckets,
}

/// Searches `sorted`, which is in `order`, once for each of the `indices`.
pub fn search<'a>(
    planner: &Planner<'_>,
    sorted: Array<'a>,
    bound: Bound<'a>,
    order: &Order,
    indices: Array<'a>,
) -> Result<Plan<'a>> {
    let key = Key::new(sorted, order)?;
    let longer = sorted.len.max(indices.len) as u64;
    Error::check_limit("the number of keys or of searches", longer, u32::MAX.into())?;
    let index_bytes = indices.counting_bytes("indices", sorted.len)?;
    let (bound_code, needles) = match bound {
        Bound::Lower(needles) => (LOWER, Some(needles)),
        Bound::Upper(needles) => (UPPER, Some(needles)),
        Bound::Buckets if key.number.class == Class::Float => {
            return Err(sorted.mistyped("sorted", "integers, or pairs with integer keys"));
        }
        Bound::Buckets if order.descending => {
            return Err(Error::InvalidArgument("buckets are of keys in a rising order".into()));
        }
        Bound::Buckets => (BUCKETS, None),
    };

    let mut plan = Plan::default();
    let [length, searches] = match needles {
        Some(needles) => {
            needles.check_holds("needles", key.number.into())?;
            Error::check_len("the array of indices", needles.len, indices.len)?;
            plan.lengths(planner, [sorted.len, needles.len])
        }
        None => [plan.length(planner, sorted.len), Length::known(indices.len)],
    };
    let arguments = arguments![
        plan.read(sorted).in_units_of(1),
        length.count(),
        length.word(),
        needles.map(|needles| plan.read(needles).in_units_of(1)),
        searches.count(),
        searches.word(),
        plan.write(indices).in_units_of(1),
        index_bytes as u32,
        key.flips,
        key.first_bit,
        key.mask(),
        bound_code,
        // The field of the key 0. Negative keys have lower ones.
        key.flips >> key.first_bit & key.mask(),
    ];
    let constants = modules::Search {
        group_size: PLAIN_GROUP,
        element_bytes: key.element_bytes as u32,
        key_bits: key.number.bits(),
        fraction_bits: key.number.fraction_bits(),
        nans_come_first: key.nans_come_first.into(),
    };
    let entry = Entry::BuiltIn(constants.module(unsigned_variant(key.code_bytes())), "search");
    let step = Step::new(entry, indices.len.div_ceil(TILE), PLAIN_GROUP, arguments);
    // SAFETY: each probe lies within the keys, and each search writes one index.
    unsafe { plan.push(step.tiled_with(SEARCHES_EACH * MOST_PROBES, planner.schedule)) };
    Ok(plan)
}
