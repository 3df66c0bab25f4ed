//! Scans with the user's own type and operator.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::Scan;
use super::plan::{Operator, ScanKernel};
use crate::plan::{Element, Entry};
use crate::{Arg, Error, Grid, Module, Queue, Result};

/// The version of `device_scan.h`'s kernel parameters and board that the plan passes.
const VERSION: u32 = 3;

/// An associative operator on `T`, from a kernel that `xesync/device_scan.h` has defined.
///
/// It need not commute: it is always given the earlier value first. It serves any queue of the
/// context that it was made in.
///
/// ```
/// use xesync::{CustomOp, Module, Queue};
///
/// let source = r#"
///     #define XESYNC_SCAN_NAME latest
///     #define XESYNC_SCAN_TYPE uint
///     #define XESYNC_SCAN_OP(a, b) (b ? b : a)
///     #define XESYNC_SCAN_IDENTITY 0
///     #include "xesync/device_scan.h"
/// "#;
/// # let folder = tempfile::tempdir().unwrap();
/// # let file = |name: &str| folder.path().join(name);
/// # std::fs::write(file("own.cl"), source).unwrap();
/// # xesync::build::Kernels::new(file("own.cl")).build_into(&folder)?;
/// # let spirv = std::fs::read(file("own.spv")).unwrap();
/// # let code = xesync::KernelCode::new("own", &spirv, source);
/// // `code` is that source, from `include_kernels!`.
/// let queue = Queue::open()?;
/// let module = Module::load(queue.context(), code)?;
/// // SAFETY: `device_scan.h` has defined it, over a uint.
/// let latest = unsafe { CustomOp::<u32>::new(&queue, &module, "latest") }?;
/// let mut readings = queue.upload(&[4u32, 0, 0, 2, 0])?;
/// queue.scan_in_place(&mut readings, latest.inclusive())?;
/// assert_eq!(queue.read(&readings)?, [4, 4, 4, 2, 2]);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CustomOp<T>(UntypedOp, PhantomData<T>);

impl<T: Pod> CustomOp<T> {
    /// The scan whose `XESYNC_SCAN_NAME` is `name`. This waits for the queue, to ask the module
    /// for its tile size and identity. `T` must be laid out as `XESYNC_SCAN_TYPE` is.
    ///
    /// # Safety
    ///
    /// `name` must have been defined by that header, with an operator that touches no memory but
    /// its operands'.
    pub unsafe fn new(queue: &Queue, module: &Module, name: &str) -> Result<CustomOp<T>> {
        let host = std::any::type_name::<T>();
        // SAFETY: as the caller promises.
        let untyped = unsafe { UntypedOp::new(queue, module, name, host, size_of::<T>()) }?;
        Ok(CustomOp(untyped, PhantomData))
    }

    /// As [`Scan::inclusive`], with this operator.
    pub fn inclusive(&self) -> Scan<'_, T> {
        Scan::new(Operator::Custom(&self.0), Element::Bytes(size_of::<T>()), false)
    }

    /// As [`Scan::exclusive`], with this operator.
    pub fn exclusive(&self) -> Scan<'_, T> {
        Scan::new(Operator::Custom(&self.0), Element::Bytes(size_of::<T>()), true)
    }
}

/// A [`CustomOp`] whose elements' size is known only at run time.
#[derive(Clone, Debug)]
pub struct UntypedOp(pub(super) ScanKernel);

impl UntypedOp {
    /// `host` names the type for error messages.
    ///
    /// # Safety
    ///
    /// As for [`CustomOp::new`].
    pub unsafe fn new(
        queue: &Queue,
        module: &Module,
        name: &str,
        host: &str,
        element_bytes: usize,
    ) -> Result<UntypedOp> {
        let kernel = module.kernel(name)?;
        let describe = module.kernel(&format!("{name}_describe"))?;
        let (facts, identity) = (queue.zeros::<[u32; 4]>(1)?, queue.zeros::<u8>(element_bytes)?);
        let args = [Arg::buffer(&facts), Arg::buffer(&identity), Arg::value(element_bytes as u32)];
        // SAFETY: it writes four words, and the identity only if that has the size given.
        unsafe { queue.launch(&describe, Grid::new(1, 1), &args) }?;

        let [version, bytes, tile, segmented] = queue.read(&facts)?[0];
        if version != VERSION || tile == 0 {
            let message = format!(
                "{name} is from another version of device_scan.h and must be rebuilt, or the \
                 device did not run its kernel"
            );
            return Err(Error::InvalidModule(message));
        }
        if bytes as usize != element_bytes {
            let message =
                format!("{name} scans {bytes}-byte elements, but {host} has {element_bytes}");
            return Err(Error::InvalidArgument(message));
        }
        Ok(UntypedOp(ScanKernel {
            group_size: kernel.max_group_size() as u32,
            entry: Entry::Custom(kernel),
            tile: tile as usize,
            segmented: segmented != 0,
            identity: queue.read(&identity)?.into(),
        }))
    }
}
