//! The user's own operators, predicates and comparisons, which our device headers make kernels of.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Array, Entry};
use crate::{Arg, Error, Grid, Kernel, Module, Queue, Result};

/// A function of your own on `T`, in kernels that one of our device headers has defined.
///
/// | Header | Function | Serves |
/// | --- | --- | --- |
/// | `xesync/device_scan.h` | An associative operator | [`inclusive`](CustomOp::inclusive), [`exclusive`](CustomOp::exclusive) |
/// | `xesync/device_reduce.h` | The same | [`Queue::reduce_with`] |
/// | `xesync/device_select.h` | A predicate | [`predicate`](CustomOp::predicate) |
/// | `xesync/device_merge.h` | A comparison | [`Queue::merge`], [`Queue::merge_sort`] |
///
/// An operator need not commute: it is always given the earlier value first. It serves any queue of
/// the context that it was made in.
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
pub struct CustomOp<T>(pub(crate) UntypedOp, PhantomData<T>);

impl<T: Pod> CustomOp<T> {
    /// The one whose `XESYNC_SCAN_NAME`, `XESYNC_SELECT_NAME` or `XESYNC_MERGE_NAME` is `name`. This
    /// waits for the queue, to ask the module about it. `T` must be laid out as the header's type is.
    ///
    /// # Safety
    ///
    /// `name` must have been defined by one of those headers, with a function that touches no memory
    /// but its operands' and constant tables.
    pub unsafe fn new(queue: &Queue, module: &Module, name: &str) -> Result<CustomOp<T>> {
        let host = std::any::type_name::<T>();
        // SAFETY: as the caller promises.
        let untyped = unsafe { UntypedOp::new(queue, module, name, host, size_of::<T>()) }?;
        Ok(CustomOp(untyped, PhantomData))
    }
}

/// A device header that makes kernels of a user's function.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Header {
    file: &'static str,
    /// The first word of its `describe` kernel. It changes with the kernels' parameters.
    version: u32,
    /// What its kernels have after the user's name. The first one has the required group size.
    endings: &'static [&'static str],
}

impl Header {
    pub(crate) const SCAN: Header = Header { file: "device_scan.h", version: 3, endings: &[""] };
    pub(crate) const SELECT: Header =
        Header { file: "device_select.h", version: 0x101, endings: &[""] };
    pub(crate) const REDUCE: Header =
        Header { file: "device_reduce.h", version: 0x202, endings: &["_whole", "_segments"] };
    pub(crate) const MERGE: Header =
        Header { file: "device_merge.h", version: 0x302, endings: &["_tiles", "_split", "_sort"] };
    const ALL: [Header; 4] = [Header::SCAN, Header::SELECT, Header::REDUCE, Header::MERGE];
}

/// A [`CustomOp`] whose elements' size is known only at run time.
#[derive(Clone, Debug)]
pub struct UntypedOp {
    name: String,
    header: &'static Header,
    kernels: Vec<Kernel>,
    /// The elements in a tile.
    pub(crate) tile: usize,
    /// The last word of its `describe` kernel, which means something else for each header.
    pub(crate) detail: u32,
    /// As many bytes as an element has. Only an operator sets them.
    pub(crate) identity: Box<[u8]>,
}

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
        let describe = module.kernel(&format!("{name}_describe"))?;
        let (facts, identity) = (queue.zeros::<[u32; 4]>(1)?, queue.zeros::<u8>(element_bytes)?);
        let args = [Arg::buffer(&facts), Arg::buffer(&identity), Arg::value(element_bytes as u32)];
        // SAFETY: it writes four words, and the identity only if that has the size given.
        unsafe { queue.launch(&describe, Grid::new(1, 1), &args) }?;

        let [version, bytes, tile, detail] = queue.read(&facts)?[0];
        let header = Header::ALL.iter().find(|header| header.version == version && tile > 0);
        let header = header.ok_or_else(|| {
            Error::InvalidModule(format!(
                "{name} is from another version of xesync's headers and must be rebuilt, or the \
                 device did not run its kernel"
            ))
        })?;
        if bytes as usize != element_bytes {
            let message =
                format!("{name} takes {bytes}-byte elements, but {host} has {element_bytes}");
            return Err(Error::InvalidArgument(message));
        }
        let kernel = |ending: &&str| module.kernel(&format!("{name}{ending}"));
        Ok(UntypedOp {
            name: name.to_owned(),
            header,
            kernels: header.endings.iter().map(kernel).collect::<Result<_>>()?,
            tile: tile as usize,
            detail,
            identity: queue.read(&identity)?.into(),
        })
    }

    /// Fails unless `header` has defined it, for the elements of the parameter `name`.
    pub(crate) fn check(&self, header: &Header, name: &str, array: Array<'_>) -> Result<()> {
        if self.header != header {
            return Err(Error::InvalidArgument(format!(
                "{} was defined by {}, but this call needs one from {}",
                self.name, self.header.file, header.file
            )));
        }
        if array.element.bytes() != self.identity.len() {
            let wanted = format!("{}'s elements of {} bytes", self.name, self.identity.len());
            return Err(array.mistyped(name, &wanted));
        }
        Ok(())
    }

    /// Its kernel with this `ending`, which its header must have.
    pub(crate) fn entry(&self, ending: &str) -> Entry {
        let index = self.header.endings.iter().position(|&it| it == ending);
        Entry::Custom(self.kernels[index.expect("the header has been checked")].clone())
    }

    pub(crate) fn group_size(&self) -> u32 {
        self.kernels[0].max_group_size() as u32
    }
}
