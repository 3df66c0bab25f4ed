//! A random mix of the library's calls, each checked against the host.

use fastrand::Rng;
use xesync::{Compare, Op, Order, Queue, Result, Scan, Search};

/// Runs one primitive on new buffers of up to `longest` elements, and returns how many calls into
/// the library that took. A wrong result panics.
pub fn step(queue: &Queue, rng: &mut Rng, longest: usize) -> Result<usize> {
    const KEYS: u32 = 1000;
    let len = rng.usize(1..=longest);
    let mut data: Vec<u32> = (0..len).map(|_| rng.u32(..KEYS)).collect();
    let mut buffer = queue.upload(&data)?;
    let sum: u32 = data.iter().sum();
    let heads = |data: &[u32]| -> Vec<u8> {
        (0..len).map(|i| (i == 0 || data[i - 1] < data[i]).into()).collect()
    };
    let (what, calls) = match rng.u32(..8) {
        0 => {
            let mut total = 0;
            queue.scan_in_place(&mut buffer, Scan::inclusive(Op::ADD).read_total(&mut total))?;
            assert_eq!(total, sum, "the total of a scan of {len}");
            (1..len).for_each(|i| data[i] += data[i - 1]);
            ("scan", 1)
        }
        1 => {
            queue.sort_by(&mut buffer, Order::DESCENDING)?;
            data.sort_unstable_by(|a, b| b.cmp(a));
            ("sort", 1)
        }
        2 => {
            let keys = std::mem::replace(&mut buffer, queue.zeros(len)?);
            queue.argsort(&keys, &mut buffer, Order::ASCENDING)?;
            let mut indices: Vec<u32> = (0..len as u32).collect();
            indices.sort_by_key(|&index| data[index as usize]);
            data = indices;
            ("argsort", 2)
        }
        3 => {
            assert_eq!(queue.reduce(&buffer, Op::ADD)?, sum, "a reduction of {len}");
            ("reduce", 1)
        }
        4 => {
            let mut flags = queue.zeros::<u8>(len)?;
            let input = std::mem::replace(&mut buffer, queue.zeros(len)?);
            queue.head_flags(&input, Compare::Less, &mut flags)?;
            let kept = queue.select(&input, &flags, &mut buffer)?;
            let marked = data.iter().zip(heads(&data)).filter(|(_, flag)| *flag != 0);
            data = marked.map(|(&element, _)| element).collect();
            assert_eq!(kept, data.len(), "the count of a selection among {len}");
            data.resize(len, 0);
            ("select", 4)
        }
        5 => {
            let mut keys = std::mem::replace(&mut buffer, queue.zeros(KEYS as usize)?);
            queue.sort(&mut keys)?;
            queue.bounds(&keys, Search::Count, &mut buffer)?;
            let keys = std::mem::replace(&mut data, vec![0; KEYS as usize]);
            keys.into_iter().for_each(|key| data[key as usize] += 1);
            ("bounds", 3)
        }
        6 => {
            let start = queue.timestamp()?;
            queue.fill(buffer.slice_mut(len / 2..)?, sum)?;
            queue.timestamp()?.since(&start)?;
            data[len / 2..].fill(sum);
            ("fill", 4)
        }
        _ => {
            // A queue that is dropped with its work pending.
            Queue::new(queue.context())?.inclusive_sum(&mut buffer)?;
            queue.release_scratch();
            (1..len).for_each(|i| data[i] += data[i - 1]);
            ("scan on another queue", 3)
        }
    };
    assert!(queue.read(&buffer)? == data, "a wrong {what} of {len} elements");
    Ok(calls + 2)
}
