//! The checks that need many gigabytes or minutes, and so run only when they are named.

use bytemuck::Pod;
use fastrand::Rng;

use super::data::{self, Spread};
use super::trial::{Problem, Trial, expect_same, in_case, poison};
use super::{Check, scan, sort};
use crate::bench::input::hash;
use crate::primitives::flags::reference::flags;
use crate::{Buffer, Compare, Error, Op, Queue, Result};

const PAST_32_BITS: usize = (1 << 32) + 5;
/// Odd, so that an index that wraps at 2^32 lands on other data.
const CHUNK: usize = (1 << 24) + 43;
const REPEATS: usize = 1000;

fn check_room(queue: &Queue, bytes: usize) -> Result<()> {
    let limit = queue.info().global_memory_bytes / 10 * 9;
    Error::check_limit("the memory that this check needs", bytes as u64, limit)
}

/// `chunk` over and over for `len` elements, and then one of poison.
fn repeated<T: Pod>(queue: &Queue, chunk: &[T], len: usize) -> Result<Buffer<T>> {
    let (source, mut buffer) = (queue.upload(chunk)?, queue.allocate(len + 1)?);
    for first in (0..len).step_by(CHUNK) {
        let count = CHUNK.min(len - first);
        queue.copy(source.slice(..count)?, buffer.slice_mut(first..first + count)?)?;
    }
    queue.write(&[poison()], buffer.slice_mut(len..)?)?;
    Ok(buffer)
}

/// Shows `inspect` each chunk of a buffer from [`repeated`], and checks the poison after them.
fn each_chunk<T: Pod + std::fmt::Debug>(
    queue: &Queue,
    buffer: &Buffer<T>,
    mut inspect: impl FnMut(usize, &[T]) -> Trial,
) -> Trial {
    let (len, mut chunk) = (buffer.len() - 1, vec![T::zeroed(); CHUNK]);
    for first in (0..len).step_by(CHUNK) {
        let chunk = &mut chunk[..CHUNK.min(len - first)];
        queue.read_into(buffer.slice(first..first + chunk.len())?, chunk)?;
        in_case(("the chunk from", first), inspect(first, chunk))?;
    }
    expect_same("the guard", &queue.read(buffer.slice(len..)?)?, &[poison()])
}

fn scan(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, 4 * PAST_32_BITS)?;
    let chunk = data::random::<u32>(rng, CHUNK);
    let mut buffer = repeated(queue, &chunk, PAST_32_BITS)?;
    queue.inclusive_sum(buffer.slice_mut(..PAST_32_BITS)?)?;
    let (mut sum, mut expected) = (0u32, Vec::new());
    each_chunk(queue, &buffer, |_, got| {
        expected.clear();
        expected.extend(chunk[..got.len()].iter().map(|&element| {
            sum = sum.wrapping_add(element);
            sum
        }));
        expect_same("the output", got, &expected)
    })?;
    Ok(format!("{PAST_32_BITS} u32, in place"))
}

fn sort(queue: &Queue, rng: &mut Rng) -> Trial<String> {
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

fn fill(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, PAST_32_BITS)?;
    let value = rng.u8(..0x80);
    let mut buffer = repeated(queue, &vec![poison::<u8>(); CHUNK], PAST_32_BITS)?;
    queue.fill(buffer.slice_mut(..PAST_32_BITS)?, value)?;
    let expected = vec![value; CHUNK];
    each_chunk(queue, &buffer, |_, got| expect_same("the range", got, &expected[..got.len()]))?;
    Ok(format!("{PAST_32_BITS} u8"))
}

fn reduce(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, 2 * PAST_32_BITS)?;
    let chunk = data::random::<u16>(rng, CHUNK);
    let buffer = repeated(queue, &chunk, PAST_32_BITS)?;
    let sum = |part: &[u16]| part.iter().fold(0u16, |sum, &element| sum.wrapping_add(element));
    let whole = sum(&chunk).wrapping_mul((PAST_32_BITS / CHUNK) as u16);
    let expected = whole.wrapping_add(sum(&chunk[..PAST_32_BITS % CHUNK]));
    expect_same("the sum", &[queue.reduce(buffer.slice(..PAST_32_BITS)?, Op::ADD)?], &[expected])?;
    Ok(format!("{PAST_32_BITS} u16"))
}

fn head_flags(queue: &Queue, rng: &mut Rng) -> Trial<String> {
    check_room(queue, 2 * PAST_32_BITS)?;
    let mut chunk = data::keys::<u8>(rng, CHUNK, Spread::FewDistinct);
    // So every repeat begins with a head, as the first does.
    chunk[0] = !chunk[CHUNK - 1];
    let input = repeated(queue, &chunk, PAST_32_BITS)?;
    let mut heads = repeated(queue, &vec![poison::<u8>(); CHUNK], PAST_32_BITS)?;
    queue.head_flags(
        input.slice(..PAST_32_BITS)?,
        Compare::NotEqual,
        heads.slice_mut(..PAST_32_BITS)?,
    )?;
    let [expected, _] = flags(CHUNK, |index| chunk[index - 1] != chunk[index]);
    each_chunk(queue, &heads, |_, got| expect_same("the heads", got, &expected[..got.len()]))?;
    Ok(format!("{PAST_32_BITS} u8"))
}

/// Lengths spread evenly over the powers of two up to 2^22.
fn soak(
    queue: &Queue,
    rng: &mut Rng,
    trial: fn(&Queue, &mut Rng, usize) -> Trial,
) -> Trial<String> {
    for _ in 0..REPEATS {
        let len = (22.0 * rng.f64()).exp2() as usize;
        trial(queue, rng, len)?;
    }
    Ok(format!("{REPEATS} repeats, of 1 to 4194304 elements"))
}

fn one_scan(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    let (exclusive, input_offset) = (rng.bool(), rng.bool().then_some(0));
    scan::Case { exclusive, input_offset, ..scan::Case::new(Op::<u32>::ADD, len) }.run(queue, rng)
}

fn one_sort(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    let values = if rng.bool() { sort::Values::U32 } else { sort::Values::None };
    let spread = Spread::ALL[rng.usize(..Spread::ALL.len())];
    sort::Case { spread, ..sort::Case::new(values, len) }.run::<u32>(queue, rng)
}

pub(super) fn checks() -> Vec<Check> {
    let named = |name: &str, body: fn(&Queue, &mut Rng) -> Trial<String>| {
        Check::trial(name, body).only_under(name)
    };
    vec![
        named("fill/huge", fill),
        named("scan/huge", scan),
        named("sort/huge", sort),
        named("reduce/huge", reduce),
        named("flags/huge", head_flags),
        named("scan/soak", |queue, rng| soak(queue, rng, one_scan)),
        named("sort/soak", |queue, rng| soak(queue, rng, one_sort)),
    ]
}
