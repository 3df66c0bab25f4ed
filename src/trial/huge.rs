//! For the checks that need many gigabytes or minutes, and so run only when they are named.

use bytemuck::Pod;
use fastrand::Rng;

use super::{Trial, expect_same, in_case, poison};
use crate::{Buffer, Error, Queue, Result};

pub(crate) const PAST_32_BITS: usize = (1 << 32) + 5;
/// Odd, so that an index that wraps at 2^32 lands on other data.
pub(crate) const CHUNK: usize = (1 << 24) + 43;
const REPEATS: usize = 1000;

pub(crate) fn check_room(queue: &Queue, bytes: usize) -> Result<()> {
    let limit = queue.info().global_memory_bytes / 10 * 9;
    Error::check_limit("the memory that this check needs", bytes as u64, limit)
}

/// `chunk` over and over for `len` elements, and then one of poison.
pub(crate) fn repeated<T: Pod>(queue: &Queue, chunk: &[T], len: usize) -> Result<Buffer<T>> {
    let (source, mut buffer) = (queue.upload(chunk)?, queue.allocate(len + 1)?);
    for first in (0..len).step_by(CHUNK) {
        let count = CHUNK.min(len - first);
        queue.copy(source.slice(..count)?, buffer.slice_mut(first..first + count)?)?;
    }
    queue.write(&[poison()], buffer.slice_mut(len..)?)?;
    Ok(buffer)
}

/// Shows `inspect` each chunk of a buffer from [`repeated`], and checks the poison after them.
pub(crate) fn each_chunk<T: Pod + std::fmt::Debug>(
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

/// Lengths spread evenly over the powers of two up to 2^22.
pub(crate) fn soak(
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
