//! A moving average, `y = 0.5 * y + 0.5 * sample`, as a scan with an operator of our own.

use xesync::{CustomOp, Module, Queue};

fn main() -> xesync::Result<()> {
    let queue = Queue::open()?;
    let module = Module::load(queue.context(), xesync_own_kernels::RECURRENCE)?;
    // SAFETY: `device_scan.h` has defined it, over a float2.
    let recurrence = unsafe { CustomOp::<[f32; 2]>::new(&queue, &module, "recurrence") }?;

    let mut steps = queue.upload(&[8.0, 0.0, 4.0, 4.0].map(|sample| [0.5, 0.5 * sample]))?;
    queue.scan_in_place(&mut steps, recurrence.inclusive())?;

    let averages: Vec<f32> = queue.read(&steps)?.iter().map(|[_, y]| *y).collect();
    println!("{averages:?}");
    assert_eq!(averages, [4.0, 2.0, 3.0, 3.5]);
    Ok(())
}
