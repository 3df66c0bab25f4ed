//! Scans with the user's own type and operator.

use bytemuck::Pod;

use super::plan::Program;
use super::{Operator, Scan};
use crate::{Arg, Error, Grid, Module, Queue, Result};

/// The version of `device_scan.h`'s kernel parameters that [`Program`] passes.
const VERSION: u32 = 1;

/// An associative operator on `T`, from a kernel that `xesync/device_scan.h` has defined.
///
/// It need not commute: it is always given the earlier value first. It serves any queue of the
/// context that it was made in.
#[derive(Clone, Debug)]
pub struct CustomOp<T> {
    program: Program,
    identity: T,
}

impl<T: Pod> CustomOp<T> {
    /// The scan whose `XESYNC_SCAN_NAME` is `name`. This waits for the queue, to ask the module
    /// for its tile size and identity. `T` must be laid out as `XESYNC_SCAN_TYPE` is.
    ///
    /// # Safety
    ///
    /// `name` must have been defined by that header, with an operator that touches no memory but
    /// its operands'.
    pub unsafe fn new(queue: &Queue, module: &Module, name: &str) -> Result<CustomOp<T>> {
        let kernel = module.kernel(name)?;
        let describe = module.kernel(&format!("{name}_describe"))?;
        let (facts, identity) = (queue.zeros::<[u32; 4]>(1)?, queue.zeros::<T>(1)?);
        let args = [Arg::buffer(&facts), Arg::buffer(&identity), Arg::value(size_of::<T>() as u32)];
        // SAFETY: it writes four words, and the identity only if that has the size of a `T`.
        unsafe { queue.launch(&describe, Grid::new(1, 1), &args) }?;

        let [version, bytes, tile, segmented] = queue.read(&facts)?[0];
        if version != VERSION || tile == 0 {
            let message = format!("{name} is from another version of device_scan.h; rebuild it");
            return Err(Error::InvalidModule(message));
        }
        if bytes as usize != size_of::<T>() {
            let (host, host_bytes) = (std::any::type_name::<T>(), size_of::<T>());
            let message =
                format!("{name} scans {bytes}-byte elements, but {host} has {host_bytes}");
            return Err(Error::InvalidArgument(message));
        }
        let (element_bytes, tile) = (bytes as usize, tile as usize);
        let program = Program { kernel, element_bytes, tile, segmented: segmented != 0 };
        Ok(CustomOp { program, identity: queue.read(&identity)?[0] })
    }

    /// As [`Scan::inclusive`], with this operator.
    pub fn inclusive(&self) -> Scan<'_, T> {
        Scan::new(Operator::Custom(&self.program), self.identity, false)
    }

    /// As [`Scan::exclusive`], with this operator.
    pub fn exclusive(&self) -> Scan<'_, T> {
        Scan::new(Operator::Custom(&self.program), self.identity, true)
    }
}
