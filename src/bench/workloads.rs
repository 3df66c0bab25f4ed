//! What is timed, and how its result is checked.

use super::input::{self, Spread, hash};
use super::timer::Batch;
use crate::check::Check;
use crate::check::barrier::Rig;
use crate::check::trial::{Problem, Trial, expect_close, expect_same, poison};
use crate::primitives::element::Class;
use crate::primitives::scan::reference;
use crate::report::Timing;
use crate::{Buffer, Error, Op, Queue, Scalar, Scan};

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
        expect_close("the output", &got, &reference::scan(&wide, &[], 0.0, false, |a, b| a + b).0)?;
    } else {
        let add = |a: T, b: T| Op::ADD.apply(a, b);
        expect_same("the output", &got, &reference::scan(&data, &[], T::zeroed(), false, add).0)?;
    }
    drop((input, output));
    Ok(batch.beside_copy(queue, timing, 2 * size_of::<T>())?)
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
    let sized: [(&str, Workload); 8] = [
        ("scan/u32", scan::<u32>),
        ("scan/u64", scan::<u64>),
        ("scan/f32", scan::<f32>),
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
