//! Fill, reduce, flags, select and bound search, against the host.

use std::fmt::Debug;

use bytemuck::Pod;
use fastrand::Rng;

use super::Check;
use super::data::{self, Spread};
use super::trial::{Guarded, Trial, expect_same, in_case, large_len, lengths, poison};
use crate::primitives::element::Convert;
use crate::primitives::shapes::PLAIN_GROUP;
use crate::primitives::workspace::Schedule;
use crate::primitives::{bounds, flags, reduce, select};
use crate::{Compare, Integer, Keyed, Op, Pair, Queue, Scalar, Search};

/// Where in its buffer a range lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub len: usize,
    pub offset: usize,
}

/// Any bits at all, for a type of any size.
fn random<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    rng.fill(bytemuck::cast_slice_mut(&mut elements));
    elements
}

pub(crate) fn fill<T: Pod + Debug>(queue: &Queue, rng: &mut Rng, extent: Extent) -> Trial {
    let value = random::<T>(rng, 1)[0];
    let mut target = Guarded::poisoned(queue, extent.len, extent.offset)?;
    queue.fill(target.view_mut()?, value)?;
    target.expect(queue, "the range", &vec![value; extent.len])
}

pub(crate) fn reduce<T: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    operator: Op<T>,
) -> Trial {
    let data = data::operands(rng, extent.len, operator);
    let expected =
        [data.iter().copied().reduce(|a, b| operator.apply(a, b)).unwrap_or(operator.identity())];
    let input = Guarded::new(queue, &data, extent.offset)?;
    let mut result = Guarded::poisoned(queue, 1, 3)?;
    queue.reduce_into(input.view()?, operator, result.view_mut()?)?;
    result.expect(queue, "the result", &expected)?;
    expect_same("the result read back", &[queue.reduce(input.view()?, operator)?], &expected)?;
    input.expect(queue, "the input", &data)
}

/// `wanted` says whether to ask for heads, and for tails.
pub(crate) fn flags<T: Scalar>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    compare: Compare,
    wanted: [bool; 2],
) -> Trial {
    let Extent { len, offset } = extent;
    let data = data::keys::<T>(rng, len, Spread::Extremes);
    let input = Guarded::new(queue, &data, offset)?;
    let mut heads = Guarded::poisoned(queue, len, offset / 2)?;
    let mut tails = Guarded::poisoned(queue, len, offset)?;
    match wanted {
        [true, false] => queue.head_flags(input.view()?, compare, heads.view_mut()?),
        [false, true] => queue.tail_flags(input.view()?, compare, tails.view_mut()?),
        _ => {
            queue.head_and_tail_flags(input.view()?, compare, heads.view_mut()?, tails.view_mut()?)
        }
    }?;
    let ends_run = |index: usize| flags::reference::holds(compare, data[index - 1], data[index]);
    let [expected_heads, expected_tails] = flags::reference::flags(len, ends_run);
    if wanted[0] {
        heads.expect(queue, "the heads", &expected_heads)?;
    }
    if wanted[1] {
        tails.expect(queue, "the tails", &expected_tails)?;
    }
    input.expect(queue, "the input", &data)
}

/// About one element in `period` is kept.
pub(crate) fn select<T: Pod + Debug>(
    queue: &Queue,
    rng: &mut Rng,
    extent: Extent,
    period: usize,
) -> Trial {
    let Extent { len, offset } = extent;
    let (data, marks) = (random::<T>(rng, len), data::flags(rng, len, period));
    let (input, flags) =
        (Guarded::new(queue, &data, offset)?, Guarded::new(queue, &marks, offset / 2)?);
    let mut output = Guarded::poisoned(queue, len, offset / 3)?;
    let mut count = Guarded::poisoned(queue, 1, 1)?;
    queue.select_into(input.view()?, flags.view()?, output.view_mut()?, count.view_mut()?)?;

    let mut expected = select::reference::select(&data, &marks);
    let kept = expected.len();
    expected.resize(len, poison());
    count.expect(queue, "the count", &[kept as u64])?;
    output.expect(queue, "the output", &expected)?;
    let counted = queue.select(input.view()?, flags.view()?, output.view_mut()?)?;
    expect_same("the count read back", &[counted], &[kept])
}

/// All three searches of `sorted`, for `buckets` buckets.
pub(crate) fn search<E: Keyed<Key: Integer>>(
    queue: &Queue,
    sorted: &[E],
    offset: usize,
    buckets: usize,
) -> Trial {
    let input = Guarded::new(queue, sorted, offset)?;
    for search in [Search::Lower, Search::Upper, Search::Count] {
        let mut output = Guarded::poisoned(queue, buckets, offset / 2)?;
        queue.bounds(input.view()?, search, output.view_mut()?)?;
        let mut expected = vec![poison(); buckets];
        bounds::reference::bounds(sorted, search, &mut expected);
        in_case((search, buckets), output.expect(queue, "the buckets", &expected))?;
    }
    Ok(())
}

/// Keys alone and in pairs. Some buckets are empty, and some keys have none.
pub(crate) fn bounds<K: Integer>(queue: &Queue, rng: &mut Rng, extent: Extent) -> Trial {
    let buckets = rng.usize(..=extent.len.min(5000) + 2);
    let mut key = || match rng.u32(..20) {
        0 => K::with_bits(rng.u64(..)),
        _ => K::with_bits(rng.u64(..buckets as u64 + 4) & !2),
    };
    let mut keys: Vec<K> = (0..extent.len).map(|_| key()).collect();
    keys.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    search(queue, &keys, extent.offset, buckets)?;
    let pair = |key: K| Pair { key, value: K::with_bits(rng.u64(..)) };
    search(queue, &keys.into_iter().map(pair).collect::<Vec<_>>(), extent.offset, buckets)
}

/// `trial` at each edge of a tile of `tile` elements, aligned and not.
fn sweep(
    name: &str,
    tile: fn(&Queue) -> usize,
    trial: fn(&Queue, &mut Rng, Extent) -> Trial,
) -> Check {
    Check::trial(name, move |queue, rng| {
        let lengths = lengths(tile(queue), large_len(queue) / 4);
        for extent in
            lengths.into_iter().flat_map(|len| [0, 7].map(|offset| Extent { len, offset }))
        {
            in_case(extent, trial(queue, rng, extent))?;
        }
        let longest = lengths.into_iter().max().unwrap_or(0);
        Ok(format!("0 to {longest} elements; aligned and unaligned"))
    })
}

pub(crate) fn select_tile<T>(queue: &Queue) -> usize {
    let shape = queue.with_workspace(|space| select::shape(queue, space, size_of::<T>()));
    (shape.group * shape.items) as usize
}

fn select_fallback(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let backwards = Schedule { backwards: true, max_groups: 3, ..Schedule::default() };
    let extent = Extent { len: 11 * select_tile::<u32>(queue) + 5, offset: 0 };
    queue.with_schedule(backwards, || select::<u32>(queue, rng, extent, 2))?;
    Ok("later tiles finished before earlier ones were scheduled".to_owned())
}

/// On a GPU, the sweeps give no group a second tile.
fn reduce_many_tiles(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let groups = reduce::WAVES * queue.info().resident_groups(PLAIN_GROUP as usize);
    let len = (groups + 2) * reduce::TILE_BYTES / 4 + 5;
    reduce::<u32>(queue, rng, Extent { len, offset: 0 }, Op::ADD)?;
    Ok(format!("{len} elements, in more tiles than its {groups} groups"))
}

pub(super) fn checks() -> Vec<Check> {
    use Compare::{Less, NotEqual};
    vec![
        sweep("fill/u8", |_| 16 << 10, fill::<u8>),
        sweep("fill/u32", |_| 4 << 10, fill::<u32>),
        sweep("fill/8-byte", |_| 2 << 10, fill::<[i32; 2]>),
        sweep("fill/16-byte", |_| 1 << 10, fill::<[u32; 4]>),
        sweep(
            "reduce/add-u32",
            |_| reduce::TILE_BYTES / 4,
            |q, r, e| reduce::<u32>(q, r, e, Op::ADD),
        ),
        sweep(
            "reduce/add-f32",
            |_| reduce::TILE_BYTES / 4,
            |q, r, e| reduce::<f32>(q, r, e, Op::ADD),
        ),
        sweep(
            "reduce/min-i64",
            |_| reduce::TILE_BYTES / 8,
            |q, r, e| reduce::<i64>(q, r, e, Op::MIN),
        ),
        Check::trial("reduce/many-tiles", reduce_many_tiles),
        sweep(
            "flags/heads-u32",
            |_| flags::TILE,
            |q, r, e| flags::<u32>(q, r, e, NotEqual, [true, false]),
        ),
        sweep(
            "flags/tails-i8",
            |_| flags::TILE,
            |q, r, e| flags::<i8>(q, r, e, Less, [false, true]),
        ),
        sweep(
            "flags/both-f32",
            |_| flags::TILE,
            |q, r, e| flags::<f32>(q, r, e, NotEqual, [true, true]),
        ),
        sweep("select/u32", select_tile::<u32>, |q, r, e| select::<u32>(q, r, e, 3)),
        Check::trial("select/fallback", select_fallback),
        sweep("bounds/u32", |_| bounds::TILE, bounds::<u32>),
        sweep("bounds/i16", |_| bounds::TILE, bounds::<i16>),
    ]
}
