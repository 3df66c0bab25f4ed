//! What `xesync bench` times of the sort.

use crate::report::Timing;
use crate::trial::input::Distribution::{self, FewDistinct, Sorted, Uniform};
use crate::trial::input::{self, hash};
use crate::trial::{Batch, Benchmark, Convert, Problem, Trial, expect_same, poison};
use crate::{Buffer, Order, Queue, Scalar};

pub(super) const BENCHMARKS: &[Benchmark] = &[
    Benchmark::Sized("sort/indices-u32", argsort),
    Benchmark::Sized("sort/keys-f32", |q, seed, len| sort::<f32>(q, seed, len, Uniform, false)),
    Benchmark::Sized("sort/keys-u32", |q, seed, len| sort::<u32>(q, seed, len, Uniform, false)),
    Benchmark::Sized("sort/pairs-u32", |q, seed, len| sort::<u32>(q, seed, len, Uniform, true)),
    Benchmark::Sized("sort/keys-u64", |q, seed, len| sort::<u64>(q, seed, len, Uniform, false)),
    Benchmark::Sized("sort/few-u32", |q, seed, len| sort::<u32>(q, seed, len, FewDistinct, false)),
    Benchmark::Sized("sort/sorted-u32", |q, seed, len| sort::<u32>(q, seed, len, Sorted, false)),
    Benchmark::Single("sort/40000-u32", |queue, seed| some(queue, seed, 40_000, None)),
    Benchmark::Single("sort/40000-in-2^24-u32", |queue, seed| {
        some(queue, seed, 40_000, Some(1 << 24))
    }),
];

/// Sorts `len` keys. With a `capacity`, that length is on the device.
fn some(queue: &Queue, seed: u64, len: usize, capacity: Option<usize>) -> Trial<Timing> {
    let (batch, mut data) = (Batch::new(queue, len), input::elements::<u32>(seed, len, Uniform));
    let (unsorted, room) = (queue.upload(&data.repeat(batch.calls))?, capacity.unwrap_or(len));
    let on = match capacity {
        Some(_) => queue.with_length(&queue.upload(&[len as u32])?)?,
        None => queue.clone(),
    };
    let mut work = queue.zeros::<u32>(unsorted.len() + room)?;
    let restore = |work: &mut Buffer<u32>| queue.copy(&unsorted, work.slice_mut(..unsorted.len())?);
    let call = |work: &mut Buffer<u32>, call: usize| {
        on.sort(work.slice_mut(call * len..call * len + room)?)
    };
    let timing = batch.time(queue, &mut work, restore, call)?;
    data.sort_unstable();
    expect_same(
        "the keys",
        &queue.read(work.slice(..unsorted.len())?)?,
        &data.repeat(batch.calls),
    )?;
    Ok(timing)
}

fn argsort(queue: &Queue, seed: u64, len: usize) -> Trial<Timing> {
    let (batch, data) = (Batch::new(queue, len), input::elements::<u32>(seed, len, Uniform));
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
pub(super) fn sort<K: Scalar>(
    queue: &Queue,
    seed: u64,
    len: usize,
    distribution: Distribution,
    with_values: bool,
) -> Trial<Timing> {
    let batch = Batch::new(queue, len);
    let data: Vec<K> =
        (0..batch.calls).flat_map(|_| input::elements::<K>(seed, len, distribution)).collect();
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
