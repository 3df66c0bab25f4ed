//! Bullet3's test of its parallel primitives: seven sizes up to 256K.

use fastrand::Rng;

use crate::primitives::{bounds, fill};
use crate::trial::{Extent, Guarded, Test, Trial, expect_same, in_case};
use crate::{Op, Order, Pair, Queue, Scan};

const STEP: usize = (256 << 10) / 7;

fn at_each_size(name: &str, smallest: usize, trial: fn(&Queue, &mut Rng, usize) -> Trial) -> Test {
    Test::new(format!("seed/bullet/{name}"), move |queue, rng| {
        for len in (0..7).map(|step| smallest + step * STEP) {
            in_case(("length", len), trial(queue, rng, len))?;
        }
        Ok(format!("7 sizes from {smallest} to {}", smallest + 6 * STEP))
    })
}

/// Each pair's value is its index.
fn pairs(rng: &mut Rng, len: usize, keys_below: u32) -> Vec<Pair<u32, u32>> {
    (0..len as u32).map(|value| Pair { key: rng.u32(..keys_below), value }).collect()
}

fn fill(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    for extent in [0, 5].map(|offset| Extent { len, offset }) {
        fill::check::compare::<i32>(queue, rng, extent)?;
        fill::check::compare::<u32>(queue, rng, extent)?;
        fill::check::compare::<f32>(queue, rng, extent)?;
        fill::check::compare::<[i32; 2]>(queue, rng, extent)?;
    }
    Ok(())
}

fn bounds(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    let mut sorted = pairs(rng, len, 256);
    sorted.sort_by_key(|pair| pair.key);
    bounds::check::search(queue, &sorted, 0, 256)
}

/// Bullet's `sum` is the last output. Our total includes the last input too.
fn scan(queue: &Queue, _: &mut Rng, len: usize) -> Trial {
    let ones = queue.upload(&vec![1u32; len])?;
    let mut output = Guarded::poisoned(queue, len, 0)?;
    let mut total = 0;
    queue.scan(&ones, output.view_mut()?, Scan::exclusive(Op::ADD).read_total(&mut total))?;
    output.expect(queue, "the output", &(0..len as u32).collect::<Vec<_>>())?;
    let bullet_sum = queue.read(output.view()?.slice(len - 1..)?)?[0];
    expect_same("[Bullet's sum, our total]", &[bullet_sum, total], &[len as u32 - 1, len as u32])
}

/// Pairs on all bits, as the test does; then pairs and keys on the low bits alone.
fn sort(queue: &Queue, rng: &mut Rng, len: usize) -> Trial {
    let len = len.next_multiple_of(512);
    for (keys_below, bits) in [(255, 32), (u32::MAX, 12)] {
        let order = Order::ASCENDING.bits(0..bits);
        let mut expected = pairs(rng, len, keys_below);
        let keys = |pairs: &[Pair<u32, u32>]| pairs.iter().map(|pair| pair.key).collect::<Vec<_>>();
        let mut device_pairs = Guarded::new(queue, &expected, 0)?;
        let mut device_keys = Guarded::new(queue, &keys(&expected), 0)?;
        queue.sort_by(device_pairs.view_mut()?, order.clone())?;
        queue.sort_by(device_keys.view_mut()?, order)?;
        expected.sort_by_key(|pair| u64::from(pair.key) % (1 << bits));
        device_pairs.expect(queue, "the pairs", &expected)?;
        device_keys.expect(queue, "the keys", &keys(&expected))?;
    }
    Ok(())
}

pub(super) fn tests() -> Vec<Test> {
    vec![
        at_each_size("fill", 11, fill),
        at_each_size("bound-search", 128, bounds),
        at_each_size("prefix-scan", 128, scan),
        at_each_size("radix-sort", 128, sort),
    ]
}
