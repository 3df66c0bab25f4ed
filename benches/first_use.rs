//! Times a program's first scan, step by step. Run it twice for the cold and the warm figure.

use std::time::Instant;

use xesync::Queue;

fn main() -> xesync::Result<()> {
    let start = Instant::now();
    let queue = Queue::open()?;
    let opened = start.elapsed();

    let mut numbers = queue.upload(&vec![1u32; 1 << 20])?;
    queue.inclusive_sum(&mut numbers)?;
    assert_eq!(queue.read(numbers.slice((1 << 20) - 1..)?)?, [1 << 20]);
    let first = start.elapsed() - opened;
    println!(
        "{}: the driver started in {opened:.1?}; a first result took {first:.1?} more",
        queue.info().name
    );
    Ok(())
}
