//! The sort, against the host.

use fastrand::Rng;

use super::plan::{self, Request};
use super::reference::{argsort, gather};
use super::shapes;
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Element, Number, Plan, Planner, Schedule};
use crate::trial::data::{self, Spread};
use crate::trial::huge::{CHUNK, check_room, each_chunk, repeated, soak};
use crate::trial::input::hash;
use crate::trial::{
    DeviceLength, Guarded, KernelRules, Problem, Protocol, SAMPLE_NUMBERS, Test, Trial, Trials,
    expect_same, in_case, large_len, lengths,
};
use crate::{Order, Pair, Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[
        KernelRules::new("sort-histogram", "histogram", Protocol::LastGroupReads).with_wide_loads(),
        KernelRules::new("sort-pass", "pass", Protocol::RadixPass),
        KernelRules::new("sort-tile", "sort_tiles", Protocol::LocalMemory),
        KernelRules::new("sort-merge", "merge_pieces", Protocol::Independent),
        KernelRules::new("sort-merge", "copy_pieces", Protocol::Independent),
    ],
};

fn tests() -> Vec<Test> {
    vec![
        sweep::<u32>("keys", Values::None, Order::ASCENDING),
        sweep::<u32>("pairs", Values::U32, Order::ASCENDING),
        sweep::<u32>("bits", Values::U32, Order::ASCENDING.bits(3..22)),
        sweep::<i32>("indices", Values::Indices, Order::DESCENDING),
        sweep::<u32>("interleaved", Values::Interleaved, Order::ASCENDING),
        sweep::<f32>("descending", Values::None, Order::DESCENDING),
        sweep::<i64>("pairs", Values::U64, Order::ASCENDING),
        sweep::<i8>("keys", Values::None, Order::ASCENDING),
        Test::new("sort/fallback", fallback),
        Test::new("sort/device-length", device_length),
        Test::new("sort/huge", huge).only_by_name(),
        Test::new("sort/soak", |queue, rng| soak(queue, rng, at_random)).only_by_name(),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let sorts = |key: Number| {
        let (keys, order) = (Array::absent(key, len), &Order::ASCENDING);
        let pairs = Array::absent(Element::Pair(key), len);
        let values = plan::Values::InPlace(Array::absent(u64::NUMBER, len));
        let indices = plan::Values::Indices(Array::absent(u32::NUMBER, len));
        [
            plan::sort(planner, Request::new(keys, plan::Values::None), &Order::DESCENDING),
            plan::sort(planner, Request::new(pairs, plan::Values::None), order),
            plan::sort(planner, Request::new(keys, values), order),
            plan::sort(planner, Request::new(keys, indices), order),
        ]
    };
    SAMPLE_NUMBERS.into_iter().flat_map(sorts).collect()
}

/// Where a sort's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Values {
    None,
    U32,
    U64,
    Interleaved,
    /// The keys' indices, which the sort makes.
    Indices,
}

/// One sort to try.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub values: Values,
    pub order: Order,
    pub spread: Spread,
    pub len: usize,
    pub offset: usize,
}

impl Case {
    pub(crate) fn new(values: Values, len: usize) -> Case {
        Case { values, order: Order::ASCENDING, spread: Spread::Uniform, len, offset: 0 }
    }

    pub(crate) fn run<K: Scalar>(&self, queue: &Queue, rng: &mut Rng) -> Trial {
        let keys = data::keys::<K>(rng, self.len, self.spread);
        let outcome = match self.values {
            Values::None => self.compare(queue, &keys),
            Values::U32 => self.compare_pairs(queue, &keys, &data::random::<u32>(rng, self.len)),
            Values::U64 => self.compare_pairs(queue, &keys, &data::random::<u64>(rng, self.len)),
            Values::Indices => self.compare_indices(queue, &keys),
            Values::Interleaved => {
                let values = data::random::<K>(rng, self.len);
                let pairs = keys.into_iter().zip(values).map(|(key, value)| Pair { key, value });
                self.compare(queue, &pairs.collect::<Vec<_>>())
            }
        };
        in_case(self, outcome)
    }

    fn compare<E: crate::Keyed>(&self, queue: &Queue, elements: &[E]) -> Trial {
        let mut sorted = Guarded::new(queue, elements, self.offset)?;
        queue.sort_by(sorted.view_mut()?, self.order.clone())?;
        sorted.expect(queue, "the keys", &gather(elements, &argsort(elements, &self.order)))
    }

    fn compare_indices<K: Scalar>(&self, queue: &Queue, keys: &[K]) -> Trial {
        let expected = argsort(keys, &self.order);
        let mut device_keys = Guarded::new(queue, keys, self.offset)?;
        let mut indices = Guarded::poisoned(queue, self.len, self.offset / 2)?;
        queue.argsort(device_keys.view()?, indices.view_mut()?, self.order.clone())?;
        indices.expect(queue, "the indices", &expected)?;
        device_keys.expect(queue, "the keys", keys)?;

        let mut indices = Guarded::poisoned(queue, self.len, 1)?;
        queue.sort_with_indices(
            device_keys.view_mut()?,
            indices.view_mut()?,
            self.order.clone(),
        )?;
        indices.expect(queue, "the indices beside the keys", &expected)?;
        device_keys.expect(queue, "the sorted keys", &gather(keys, &expected))
    }

    fn compare_pairs<K: Scalar, V: Scalar>(
        &self,
        queue: &Queue,
        keys: &[K],
        values: &[V],
    ) -> Trial {
        let mut sorted = Guarded::new(queue, keys, self.offset)?;
        let mut moved = Guarded::new(queue, values, self.offset / 2)?;
        queue.sort_pairs_by(sorted.view_mut()?, moved.view_mut()?, self.order.clone())?;
        let indices = argsort(keys, &self.order);
        sorted.expect(queue, "the keys", &gather(keys, &indices))?;
        moved.expect(queue, "the values", &gather(values, &indices))
    }
}

pub(crate) fn tile<K: Scalar>(queue: &Queue, values: Values) -> usize {
    let (copies, value_bytes) = match values {
        Values::None => (1, 0),
        Values::U32 | Values::Indices => (1, 4),
        Values::U64 => (1, 8),
        Values::Interleaved => (2, 0),
    };
    queue.with_planner(|planner| {
        shapes::choose(planner, copies * size_of::<K>(), value_bytes).tile()
    })
}

/// The usual schedule, but that a sort takes the radix passes however short it is.
pub(crate) fn only_passes() -> Schedule {
    Schedule { small_input_bytes: 0, ..Schedule::default() }
}

/// Each length with uniform keys, and each spread of keys at one length.
fn sweep<K: Scalar>(prefix: &str, values: Values, order: Order) -> Test {
    Test::new(format!("sort/{prefix}-{}", K::NUMBER), move |queue, rng| {
        let base = Case { order: order.clone(), ..Case::new(values, 0) };
        let tile = tile::<K>(queue, values);
        let lengths = lengths(tile, large_len(queue));
        let by_passes = &queue.scheduled(only_passes());
        for len in lengths {
            Case { len, ..base.clone() }.run::<K>(by_passes, rng)?;
        }
        for spread in Spread::ALL {
            Case { len: 9 * tile + 11, spread, offset: 3, ..base.clone() }
                .run::<K>(by_passes, rng)?;
        }
        // These are merged, within one tile or across a few.
        for (len, spread) in [
            (1, Spread::Uniform),
            (37, Spread::Extremes),
            (4096, Spread::Uniform),
            (9001, Spread::Extremes),
        ] {
            Case { len, spread, offset: 1, ..base.clone() }.run::<K>(queue, rng)?;
        }
        Ok(format!("0 to {} elements; {} spreads of keys", lengths[7], Spread::ALL.len()))
    })
}

/// Runs the later tiles first, and then lets no tile wait at all.
fn fallback(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let backwards = Schedule { backwards: true, max_groups: 3, ..only_passes() };
    let impatient = Schedule { patience: 0, ..Schedule::default() };
    for values in [Values::None, Values::U32] {
        let few_tiles = 11 * tile::<u32>(queue, values) + 5;
        // Small keys take one pass, which leaves statuses that the next sort must not believe.
        for (schedule, len, spread) in [
            (backwards, few_tiles, Spread::Small),
            (backwards, few_tiles, Spread::Uniform),
            (impatient, large_len(queue), Spread::Uniform),
        ] {
            let case = Case { spread, ..Case::new(values, len) };
            in_case(schedule, case.run::<u32>(&queue.scheduled(schedule), rng))?;
        }
    }
    Ok("later tiles finished before earlier ones were scheduled".to_owned())
}

/// In room for one tile, for a few, and for enough to take the passes.
fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let mut compare = |capacity: usize| {
        let data = data::random::<u32>(rng, capacity);
        DeviceLength::each(queue, capacity, |case| {
            let (mut keys, mut expected) = (Guarded::new(queue, &data, 0)?, data.clone());
            case.queue.sort(keys.view_mut()?)?;
            case.wait()?;
            expected[..case.len].sort_unstable();
            keys.expect(queue, "the keys", &expected)
        })
    };
    compare(100)?;
    compare(10_000)?;
    compare(70_000)
}

fn huge(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    const LEN: usize = (1 << 31) + 5;
    check_room(queue, 4 * LEN + queue.sort_scratch_bytes::<u32>(LEN))?;
    // A sum of hashes, which does not depend on the order.
    let digest =
        |keys: &[u32]| keys.iter().fold(0u64, |sum, &key| sum.wrapping_add(hash(0, key.into())));
    let chunk = data::random::<u32>(rng, CHUNK);
    let whole = digest(&chunk).wrapping_mul((LEN / CHUNK) as u64);
    let expected = whole.wrapping_add(digest(&chunk[..LEN % CHUNK]));

    let mut buffer = repeated(queue, &chunk, LEN)?;
    queue.sort(buffer.slice_mut(..LEN)?)?;
    queue.release_scratch();
    let (mut last, mut sum) = (0, 0u64);
    each_chunk(queue, &buffer, |_, got| {
        if got[0] < last || !got.is_sorted() {
            return Err(Problem::Wrong("the keys are out of order".into()));
        }
        (last, sum) = (got[got.len() - 1], sum.wrapping_add(digest(got)));
        Ok(())
    })?;
    expect_same("the digest of all keys", &[sum], &[expected])?;
    Ok(format!("{LEN} u32 keys"))
}

fn at_random(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    let values = if rng.bool() { Values::U32 } else { Values::None };
    let spread = Spread::ALL[rng.usize(..Spread::ALL.len())];
    Case { spread, ..Case::new(values, len) }.run::<u32>(queue, rng)
}
