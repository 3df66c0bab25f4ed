//! Times how long the host takes to enqueue each primitive, the driver's share included.

use std::time::Instant;

use xesync::{Compare, Op, Queue, Result, Search};

const LEN: usize = 20_000;
/// So few that no driver's queue fills up and makes the host wait.
const CALLS: u32 = 50;
const SAMPLES: usize = 201;

fn report(queue: &Queue, name: &str, mut call: impl FnMut() -> Result<()>) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call())?;
        times.push(start.elapsed() / CALLS);
        queue.wait()?;
    }
    times.sort_unstable();
    println!("{name:8} {:.2?}", times[SAMPLES / 2]);
    Ok(())
}

fn main() -> Result<()> {
    let queue = &Queue::open()?;
    println!("{}: the median time of one call on {LEN} u32", queue.info().name);
    let (mut data, mut output) = (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?);
    let (mut flags, mut sum, mut count) = (queue.zeros(LEN)?, queue.zeros(1)?, queue.zeros(1)?);
    report(queue, "fill", || queue.fill(&mut data, 1))?;
    report(queue, "scan", || queue.inclusive_sum(&mut data))?;
    report(queue, "sort", || queue.sort(&mut data))?;
    report(queue, "reduce", || queue.reduce_into(&data, Op::ADD, &mut sum))?;
    report(queue, "flags", || queue.head_flags(&data, Compare::NotEqual, &mut flags))?;
    report(queue, "select", || queue.select_into(&data, &flags, &mut output, &mut count))?;
    report(queue, "bounds", || queue.bounds(&data, Search::Lower, &mut output))
}
