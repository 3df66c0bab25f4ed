//! What is timed, and how its result is checked.

use super::input::{self, Spread, hash};
use super::timer::Batch;
use crate::check::Check;
use crate::check::barrier::Rig;
use crate::check::trial::{Problem, Trial, expect_close, expect_same, poison};
use crate::primitives::element::{Class, Convert};
use crate::primitives::scan::{Start, reference};
use crate::primitives::{flags, select};
use crate::report::Timing;
use crate::{Buffer, Compare, Error, Op, Order, Queue, Scalar, Scan, Search};

type Workload = fn(&Queue, u64, usize) -> Trial<Timing>;

const POWERS: [u32; 7] = [12, 15, 18, 21, 24, 27, 28];

pub(crate) fn scan<T: Scalar>(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let batch = Batch::new(len);
    let input = queue.upload(&input::elements::<T>(seed, len, Spread::Uniform))?;
    let mut output = queue.upload(&vec![poison::<T>(); len])?;
    let timing = batch.time(
        queue,
        &mut output,
        |_| Ok(()),
        |output, _| queue.scan(&input, output, Scan::inclusive(Op::ADD)).map(drop),
    )?;

    let (data, got) = (queue.read(&input)?, queue.read(&output)?);
    if T::NUMBER.class == Class::Float {
        let wide: Vec<f64> = data.into_iter().map(T::to_f64).collect();
        expect_close(
            "the output",
            &got,
            &reference::scan(&wide, &[], Start::Initial(0.0), false, |a, b| a + b).0,
        )?;
    } else {
        let add = |a: T, b: T| Op::ADD.apply(a, b);
        expect_same(
            "the output",
            &got,
            &reference::scan(&data, &[], Start::Initial(T::zeroed()), false, add).0,
        )?;
    }
    drop((input, output));
    Ok(batch.beside_copy(queue, timing, 2 * size_of::<T>())?)
}

/// Each call of a batch has data of its own, which is restored before each sample. With a
/// `segment`, there is a head flag that often.
fn scan_in_place(queue: &Queue, seed: u64, len: usize, segment: Option<usize>) -> Trial<Timing> {
    let (batch, data) = (Batch::new(len), input::elements::<u32>(seed, len, Spread::Uniform));
    let marks: Vec<u8> = segment.map_or(Vec::new(), |period| {
        (0..len).map(|index| index.is_multiple_of(period).into()).collect()
    });
    let (input, heads) = (queue.upload(&data.repeat(batch.calls))?, queue.upload(&marks)?);
    let mut work = queue.zeros::<u32>(input.len())?;
    let timing = batch.time(
        queue,
        &mut work,
        |work| queue.copy(&input, work),
        |work, call| {
            let scan = Scan::inclusive(Op::ADD);
            let scan = if segment.is_some() { scan.segments(&heads) } else { scan };
            queue.scan_in_place(work.slice_mut(call * len..(call + 1) * len)?, scan).map(drop)
        },
    )?;
    let expected = reference::scan(&data, &marks, Start::Initial(0), false, u32::wrapping_add).0;
    expect_same("the output", &queue.read(&work)?, &expected.repeat(batch.calls))?;
    drop((input, work));
    Ok(batch.beside_copy(queue, timing, 8 + usize::from(segment.is_some()))?)
}

fn argsort(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) = (Batch::new(len), input::elements::<u32>(seed, len, Spread::Uniform));
    let (keys, mut indices) = (queue.upload(&data)?, queue.upload(&vec![poison::<u32>(); len])?);
    let call = |indices: &mut Buffer<u32>, _| queue.argsort(&keys, indices, Order::ASCENDING);
    let timing = batch.time(queue, &mut indices, |_| Ok(()), call)?;
    let indices = queue.read(&indices)?;
    let sorted: Vec<u32> =
        indices.iter().map(|&index| data.get(index as usize).copied().unwrap_or(0)).collect();
    expect_sorted(&data, &sorted, &indices)?;
    Ok(batch.beside_copy(queue, timing, 8)?)
}

/// Each call of a batch has keys of its own, which are restored before each sample.
pub(crate) fn sort<K: Scalar>(
    queue: &Queue,
    seed: u64,
    len: usize,
    spread: Spread,
    with_values: bool,
) -> Trial<Timing> {
    let batch = Batch::new(len);
    let data: Vec<K> =
        (0..batch.calls).flat_map(|_| input::elements::<K>(seed, len, spread)).collect();
    let value_count = if with_values { data.len() } else { 0 };
    let indices: Vec<u32> = (0..len as u32).cycle().take(value_count).collect();
    let unsorted = (queue.upload(&data)?, queue.upload(&indices)?);
    let mut work = (queue.zeros::<K>(data.len())?, queue.zeros::<u32>(value_count)?);
    let restore = |(keys, values): &mut (Buffer<K>, Buffer<u32>)| {
        queue.copy(&unsorted.0, keys).and_then(|()| queue.copy(&unsorted.1, values))
    };
    let timing = batch.time(queue, &mut work, restore, |(keys, values), call| {
        let range = call * len..(call + 1) * len;
        match with_values {
            true => queue.sort_pairs(keys.slice_mut(range.clone())?, values.slice_mut(range)?),
            false => queue.sort(keys.slice_mut(range)?),
        }
    })?;

    let (keys, values) = (queue.read(&work.0)?, queue.read(&work.1)?);
    for (call, keys) in keys.chunks(len).enumerate() {
        let values = values.get(call * len..(call + 1) * len).unwrap_or_default();
        expect_sorted(&data[..len], keys, values)?;
    }
    drop((unsorted, work));
    let traffic = 2 * (size_of::<K>() + if with_values { 4 } else { 0 });
    Ok(batch.beside_copy(queue, timing, traffic)?)
}

/// Checks a sort in linear time, since sorting this much on the host would take far longer than
/// the benchmark. `indices`, unless empty, say where each key came from.
fn expect_sorted<K: Scalar>(input: &[K], keys: &[K], indices: &[u32]) -> Trial {
    let entry = |place: usize| (keys[place], indices.get(place));
    let is_stable = |place: usize| indices.is_empty() || entry(place - 1) < entry(place);
    if let Some(place) = (1..keys.len()).find(|&i| keys[i - 1] > keys[i] || !is_stable(i)) {
        let (before, after) = (entry(place - 1), entry(place));
        return Err(Problem::Wrong(format!("at {place}, {after:?} follows {before:?}")));
    }
    // Sums of hashes do not depend on the order.
    let digest = |keys: &[K], index: &dyn Fn(usize) -> u64| {
        let index = |place: usize| if indices.is_empty() { 0 } else { index(place) };
        let hashes = keys.iter().enumerate().map(|(place, key)| hash(key.bits(), index(place)));
        hashes.fold(0, u64::wrapping_add)
    };
    let got = digest(keys, &|place| indices[place].into());
    expect_same("the digest of all keys", &[got], &[digest(input, &|place| place as u64)])
}

pub(crate) fn fill(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, value) = (Batch::new(len), hash(seed, 0) as u32);
    let mut output = queue.upload(&vec![poison::<u32>(); len])?;
    let timing =
        batch.time(queue, &mut output, |_| Ok(()), |output, _| queue.fill(output, value))?;
    expect_same("the output", &queue.read(&output)?, &vec![value; len])?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}

pub(crate) fn reduce(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) = (Batch::new(len), input::elements::<u32>(seed, len, Spread::Uniform));
    let (input, mut sum) = (queue.upload(&data)?, queue.upload(&[poison::<u32>()])?);
    let call = |sum: &mut Buffer<u32>, _| queue.reduce_into(&input, Op::ADD, sum);
    let timing = batch.time(queue, &mut sum, |_| Ok(()), call)?;
    expect_same("the sum", &queue.read(&sum)?, &[data.into_iter().fold(0, u32::wrapping_add)])?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}

pub(crate) fn head_flags(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) = (Batch::new(len), input::elements::<u32>(seed, len, Spread::FewDistinct));
    let (input, mut heads) = (queue.upload(&data)?, queue.upload(&vec![poison::<u8>(); len])?);
    let call = |heads: &mut Buffer<u8>, _| queue.head_flags(&input, Compare::NotEqual, heads);
    let timing = batch.time(queue, &mut heads, |_| Ok(()), call)?;
    let [expected, _] = flags::reference::flags(len, |index| data[index - 1] != data[index]);
    expect_same("the heads", &queue.read(&heads)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 5)?)
}

/// Keeps about half.
pub(crate) fn select(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) = (Batch::new(len), input::elements::<u32>(seed, len, Spread::Uniform));
    let marks: Vec<u8> = data.iter().map(|element| (element % 2) as u8).collect();
    let (input, flags) = (queue.upload(&data)?, queue.upload(&marks)?);
    let mut results = (queue.upload(&vec![poison::<u32>(); len])?, queue.zeros::<u64>(1)?);
    let timing = batch.time(
        queue,
        &mut results,
        |_| Ok(()),
        |(output, count), _| queue.select_into(&input, &flags, output, count),
    )?;
    let expected = select::reference::select(&data, &marks);
    expect_same("the count", &queue.read(&results.1)?, &[expected.len() as u64])?;
    expect_same("the output", &queue.read(results.0.slice(..expected.len())?)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 7)?)
}

/// The lower bounds of buckets of sixteen keys.
pub(crate) fn lower_bounds(queue: &Queue, _: u64, len: usize) -> Trial<Timing> {
    let batch = Batch::new(len);
    let keys = queue.upload(&(0..len as u32).map(|index| index / 16).collect::<Vec<u32>>())?;
    let mut starts = queue.upload(&vec![poison::<u32>(); len / 16])?;
    let call = |starts: &mut Buffer<u32>, _| queue.bounds(&keys, Search::Lower, starts);
    let timing = batch.time(queue, &mut starts, |_| Ok(()), call)?;
    let expected: Vec<u32> = (0..len as u32).step_by(16).collect();
    expect_same("the buckets", &queue.read(&starts)?, &expected)?;
    Ok(batch.beside_copy(queue, timing, 4)?)
}

/// One launch of many barriers, among `groups` groups of 128.
pub(crate) fn barrier(queue: &Queue, seed: u64, groups: usize) -> Trial<Timing> {
    const ROUNDS: usize = 1000;
    let mut rig = Rig::new(queue, 128)?;
    rig.barrier.set_max_groups(groups);
    let members = rig.exchange(10, seed as u32)?;
    if members < groups {
        return Err(Error::Unsupported(format!("only {members} groups run at once")).into());
    }
    let launch = |rig: &mut Rig<'_>, call: usize| match call {
        0 => rig.idle(ROUNDS as u32).map(drop),
        _ => Ok(()),
    };
    let timing = Batch { items: 1, calls: ROUNDS }.time(queue, &mut rig, |_| Ok(()), launch)?;
    expect_same("the groups that were timed", &[rig.barrier.wait()?], &[groups])?;
    Ok(timing)
}

/// Every benchmark of up to 2 to the power `largest` elements.
pub(super) fn all(largest: u32) -> Vec<Check> {
    let sized: [(&str, Workload); 17] = [
        ("fill/u32", fill),
        ("reduce/u32", reduce),
        ("flags/u32", head_flags),
        ("select/u32", select),
        ("bounds/u32", lower_bounds),
        ("scan/u32", scan::<u32>),
        ("scan/u64", scan::<u64>),
        ("scan/f32", scan::<f32>),
        ("scan/in-place-u32", |q, seed, len| scan_in_place(q, seed, len, None)),
        ("scan/segmented-u32", |q, seed, len| scan_in_place(q, seed, len, Some(1000))),
        ("sort/indices-u32", argsort),
        ("sort/keys-f32", |q, seed, len| sort::<f32>(q, seed, len, Spread::Uniform, false)),
        ("sort/keys-u32", |q, seed, len| sort::<u32>(q, seed, len, Spread::Uniform, false)),
        ("sort/pairs-u32", |q, seed, len| sort::<u32>(q, seed, len, Spread::Uniform, true)),
        ("sort/keys-u64", |q, seed, len| sort::<u64>(q, seed, len, Spread::Uniform, false)),
        ("sort/few-u32", |q, seed, len| sort::<u32>(q, seed, len, Spread::FewDistinct, false)),
        ("sort/sorted-u32", |q, seed, len| sort::<u32>(q, seed, len, Spread::Sorted, false)),
    ];
    let mut checks = Vec::new();
    for (name, workload) in sized {
        for power in POWERS.into_iter().filter(|&power| power <= largest) {
            let body = move |queue: &Queue, seed: u64| workload(queue, seed, 1 << power);
            checks.push(Check::timed(format!("{name}/2^{power}"), body));
        }
    }
    for (name, per_unit) in [("barrier/1-per-unit", 1), ("barrier/8-per-unit", 8)] {
        checks.push(Check::timed(name, move |queue, seed| {
            barrier(queue, seed, per_unit * queue.info().compute_units)
        }));
    }
    checks
}
