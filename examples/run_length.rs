//! Run-length encoding, from flags, a segmented scan and selection.

use xesync::{Compare, Op, Queue, Scan};

fn main() -> xesync::Result<()> {
    let text = b"aaabccccdd";
    let queue = Queue::open()?;
    let input = queue.upload(text)?;

    let (mut heads, mut tails) = (queue.zeros(text.len())?, queue.zeros(text.len())?);
    queue.head_and_tail_flags(&input, Compare::NotEqual, &mut heads, &mut tails)?;

    // Counting from each head leaves a run's length at its tail.
    let mut places = queue.zeros::<u32>(text.len())?;
    queue.fill(&mut places, 1)?;
    queue.scan_in_place(&mut places, Scan::inclusive(Op::ADD).segments(&heads))?;

    let (mut symbols, mut lengths) = (queue.zeros(text.len())?, queue.zeros(text.len())?);
    let runs = queue.select(&input, &tails, &mut symbols)?;
    queue.select(&places, &tails, &mut lengths)?;

    let (symbols, lengths) =
        (queue.read(symbols.slice(..runs)?)?, queue.read(lengths.slice(..runs)?)?);
    println!("{} {lengths:?}", String::from_utf8_lossy(&symbols));
    assert_eq!((&symbols[..], &lengths[..]), (&b"abcd"[..], &[3, 1, 4, 2][..]));
    Ok(())
}
