//! A first scan and sort.

use xesync::Queue;

fn main() -> xesync::Result<()> {
    let queue = Queue::open()?;
    let mut numbers = queue.upload(&[3u32, 1, 4, 1, 5, 9, 2, 6])?;

    queue.sort(&mut numbers)?;
    queue.inclusive_sum(&mut numbers)?;

    let sums = queue.read(&numbers)?;
    println!("{sums:?}, on {}", queue.info().name);
    assert_eq!(sums, [1, 2, 4, 7, 11, 16, 22, 31]);
    Ok(())
}
