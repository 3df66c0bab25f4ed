//! Whether a device runs kernels at all.
//!
//! Some tests would pass on a device that does not: keys that were already sorted look right even
//! if the sort never ran.

use crate::{Queue, Result};

pub(super) const LIFELESS: &str = "a kernel that stores one number left it unwritten: the device \
                                   does not run kernels, so this test shows nothing";

/// The number is new and reaches the device only as an argument, so no stale memory can hold it.
pub(super) fn runs_kernels(queue: &Queue) -> Result<bool> {
    let number = fastrand::u64(1..);
    let mut cell = queue.zeros::<u64>(1)?;
    queue.fill(&mut cell, number)?;
    Ok(queue.read(&cell)? == [number])
}
