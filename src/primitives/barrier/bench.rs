//! What `xesync bench` times of the grid barrier.

use super::check::Rig;
use crate::report::Timing;
use crate::trial::{Batch, Benchmark, Trial, expect_same};
use crate::{Error, Queue};

pub(super) const BENCHMARKS: &[Benchmark] = &[
    Benchmark::Single("barrier/1-per-unit", |queue, seed| barriers(queue, seed, 1)),
    Benchmark::Single("barrier/8-per-unit", |queue, seed| barriers(queue, seed, 8)),
];

/// One launch of many barriers, among so many groups of 128 for each compute unit.
fn barriers(queue: &Queue, seed: u64, groups_per_unit: usize) -> Trial<Timing> {
    const ROUNDS: usize = 1000;
    let groups = groups_per_unit * queue.info().compute_units;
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
