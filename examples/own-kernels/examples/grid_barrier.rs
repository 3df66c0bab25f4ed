//! Runs a kernel of our own that synchronises all of its work-groups.

use xesync::{Arg, GridBarrier, Module, Queue};

const SIZE: usize = 1000;
const STEPS: u32 = 100;

fn main() -> xesync::Result<()> {
    let mut ring: Vec<u32> = (0..SIZE as u32).map(|cell| (cell % 97) << 16).collect();

    let queue = Queue::open()?;
    let kernel = Module::load(queue.context(), xesync_own_kernels::HEAT)?.kernel("heat")?;
    let cells = queue.upload(&ring.repeat(2))?;
    let mut barrier = GridBarrier::new(&queue)?;
    let args = [Arg::buffer(&cells), Arg::value(SIZE as u32), Arg::value(STEPS)];
    // SAFETY: the kernel stays within two rings of SIZE cells.
    unsafe { barrier.launch(&kernel, 128, &args) }?;
    println!("{} work-groups took {STEPS} steps together", barrier.wait()?);

    for _ in 0..STEPS {
        let at = |cell: usize| ring[cell % SIZE];
        ring = (0..SIZE).map(|i| (at(i + SIZE - 1) + 2 * at(i) + at(i + 1)) / 4).collect();
    }
    assert_eq!(queue.read(cells.slice(..SIZE)?)?, ring);
    Ok(())
}
