//! Head and tail flags, against the host.

use fastrand::Rng;

use super::plan::{self, TILE};
use super::reference;
use crate::Compare::{self, Less, NotEqual};
use crate::plan::scalar::Sealed;
use crate::plan::{Array, Number, Plan, Planner};
use crate::trial::data::{self, Spread};
use crate::trial::huge::{CHUNK, PAST_32_BITS, check_room, each_chunk, repeated};
use crate::trial::{
    DeviceLength, Extent, Guarded, KernelRules, Protocol, SAMPLE_NUMBERS, Test, Trial, Trials,
    expect_same, poison,
};
use crate::{Queue, Result, Scalar};

pub(super) const TRIALS: Trials = Trials {
    tests,
    benchmarks: super::bench::BENCHMARKS,
    samples,
    kernels: &[KernelRules::new("flags", "flags", Protocol::LocalMemory)
        .with_wide_loads()
        .with_wide_stores()],
};

fn tests() -> Vec<Test> {
    vec![
        Test::sweep(
            "flags/heads-u32",
            |_| TILE,
            |q, r, e| compare::<u32>(q, r, e, NotEqual, [true, false]),
        ),
        Test::sweep(
            "flags/tails-i8",
            |_| TILE,
            |q, r, e| compare::<i8>(q, r, e, Less, [false, true]),
        ),
        Test::sweep(
            "flags/both-f32",
            |_| TILE,
            |q, r, e| compare::<f32>(q, r, e, NotEqual, [true, true]),
        ),
        Test::sweep(
            "flags/both-f16",
            |_| TILE,
            |q, r, e| compare::<half::f16>(q, r, e, Compare::LessEqual, [true, true]),
        ),
        Test::new("flags/device-length", device_length),
        Test::new("flags/huge", huge).only_by_name(),
    ]
}

fn samples(planner: &Planner<'_>, len: usize) -> Vec<Result<Plan<'static>>> {
    let flags = Some(Array::absent(u8::NUMBER, len));
    let both =
        |number: Number| plan::flags(planner, Array::absent(number, len), Less, flags, flags);
    SAMPLE_NUMBERS.map(both).into()
}

/// `wanted` says whether to ask for heads, and for tails.
pub(crate) fn compare<T: Scalar>(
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
    let ends_run = |index: usize| reference::holds(compare, data[index - 1], data[index]);
    let [expected_heads, expected_tails] = reference::flags(len, ends_run);
    if wanted[0] {
        heads.expect(queue, "the heads", &expected_heads)?;
    }
    if wanted[1] {
        tails.expect(queue, "the tails", &expected_tails)?;
    }
    input.expect(queue, "the input", &data)
}

fn device_length(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    let data = data::keys::<f32>(rng, 3 * TILE, Spread::FewDistinct);
    let input = queue.upload(&data)?;
    DeviceLength::each(queue, data.len(), |case| {
        let (mut heads, mut tails) =
            (Guarded::poisoned(queue, data.len(), 0)?, Guarded::poisoned(queue, data.len(), 0)?);
        case.queue.head_and_tail_flags(&input, NotEqual, heads.view_mut()?, tails.view_mut()?)?;
        case.wait()?;
        let mut expected = reference::flags(case.len, |index| data[index - 1] != data[index]);
        expected.iter_mut().for_each(|flags| flags.resize(data.len(), poison()));
        heads.expect(queue, "the heads", &expected[0])?;
        tails.expect(queue, "the tails", &expected[1])
    })
}

fn huge(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, 2 * PAST_32_BITS)?;
    let mut chunk = data::keys::<u8>(rng, CHUNK, Spread::FewDistinct);
    // So every repeat begins with a head, as the first does.
    chunk[0] = !chunk[CHUNK - 1];
    let input = repeated(queue, &chunk, PAST_32_BITS)?;
    let mut heads = repeated(queue, &vec![poison::<u8>(); CHUNK], PAST_32_BITS)?;
    queue.head_flags(input.slice(..PAST_32_BITS)?, NotEqual, heads.slice_mut(..PAST_32_BITS)?)?;
    let [expected, _] = reference::flags(CHUNK, |index| chunk[index - 1] != chunk[index]);
    each_chunk(queue, &heads, |_, got| expect_same("the heads", got, &expected[..got.len()]))?;
    Ok(format!("{PAST_32_BITS} u8"))
}
