//! Modules and their kernels.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::context::Core;
use super::hal::{self, Code};
use super::spirv::{Parameter, Signatures, Spirv};
use super::{Backend, Context, KernelFormat, embedded, lock};
use crate::{Error, Result};

/// A module is compiled twice at most: for ordinary buffers, and when it first meets a large one.
type PerBufferSize<T> = Mutex<[Option<T>; 2]>;

/// A set of kernels. The driver compiles it when the first is asked for. Clones are cheap.
///
/// ```
/// use xesync::{Arg, Grid, Module, Queue};
///
/// let source = "kernel void add(global uint *data, uint x) { data[get_global_id(0)] += x; }";
/// # let folder = tempfile::tempdir().unwrap();
/// # let file = |name: &str| folder.path().join(name);
/// # std::fs::write(file("own.cl"), source).unwrap();
/// # xesync::build::Kernels::new(file("own.cl")).build_into(&folder)?;
/// # let spirv = std::fs::read(file("own.spv")).unwrap();
/// # let code = xesync::KernelCode::new("own", &spirv, source);
/// // `code` is that source, from `include_kernels!`.
/// let queue = Queue::open()?;
/// let kernel = Module::load(queue.context(), code)?.kernel("add")?;
/// let data = queue.upload(&[1u32, 2])?;
/// // SAFETY: there is one work-item for each element.
/// unsafe { queue.launch(&kernel, Grid::new(1, 2), &[Arg::buffer(&data), Arg::value(10u32)]) }?;
/// assert_eq!(queue.read(&data)?, [11, 12]);
/// # Ok::<(), xesync::Error>(())
/// ```
#[derive(Clone)]
pub struct Module(Arc<ModuleInner>);

struct ModuleInner {
    /// No other module of this process has the same.
    serial: u64,
    name: String,
    code: Code,
    /// Known for SPIR-V. Source goes only to OpenCL drivers, which check arguments themselves.
    signatures: Option<Signatures>,
    builds: PerBufferSize<Box<dyn hal::Module>>,
    context: Arc<Core>,
}

/// A compiled kernel, for [`Queue::launch`](super::Queue::launch). Clones are cheap.
#[derive(Clone)]
pub struct Kernel(pub(super) Arc<KernelInner>);

pub(super) struct KernelInner {
    pub name: String,
    pub properties: hal::KernelProperties,
    /// Before `module`, since a driver's kernel must be destroyed before its module.
    builds: PerBufferSize<Box<dyn hal::Kernel>>,
    module: Module,
}

/// A module in both of its forms, for [`Module::load`]. See [`build`](crate::build).
#[derive(Clone, Copy, Debug)]
pub struct KernelCode<'a> {
    name: &'a str,
    spirv: &'a [u8],
    source: &'a str,
}

impl<'a> KernelCode<'a> {
    /// `name` is for error messages, and `source` is what `spirv` was compiled from.
    pub const fn new(name: &'a str, spirv: &'a [u8], source: &'a str) -> KernelCode<'a> {
        KernelCode { name, spirv, source }
    }
}

impl Module {
    /// Loads the SPIR-V, or the source on a device that takes no SPIR-V.
    pub fn load(context: &Context, code: KernelCode<'_>) -> Result<Module> {
        match context.info().kernel_format {
            KernelFormat::Spirv => Module::from_spirv(context, code.name, code.spirv),
            KernelFormat::OpenClC => Module::from_source(context, code.name, code.source),
        }
    }

    /// Loads a SPIR-V module of OpenCL kernels. `name` is for error messages.
    ///
    /// Bytes that are cut short, or are something else, are refused before a driver sees them.
    pub fn from_spirv(context: &Context, name: &str, bytes: &[u8]) -> Result<Module> {
        Module::with_spirv(context, name, &Spirv::parse(bytes)?)
    }

    /// Loads OpenCL C source, for OpenCL devices only. It can include the `xesync/` headers.
    pub fn from_source(context: &Context, name: &str, source: &str) -> Result<Module> {
        if context.info().backend != Backend::OpenCl {
            let message = format!("Level Zero takes no OpenCL C; compile {name} to SPIR-V");
            return Err(Error::Unsupported(message));
        }
        if source.contains('\0') {
            let message = format!("{name} has a NUL character; save it as UTF-8 text");
            return Err(Error::InvalidArgument(message));
        }
        let text = embedded::expand_includes(name, source);
        Ok(Module::new(context, name, Code::Source(text), None))
    }

    pub(crate) fn with_spirv(context: &Context, name: &str, spirv: &Spirv) -> Result<Module> {
        let info = context.info();
        let device = &info.name;
        if info.kernel_format != KernelFormat::Spirv {
            let message = format!("{device} takes no SPIR-V; load the OpenCL C source of {name}");
            return Err(Error::Unsupported(message));
        }
        if spirv.needs_fp64() && !info.fp64 {
            return Err(Error::Unsupported(format!("{name} uses f64, which {device} lacks")));
        }
        Ok(Module::new(context, name, Code::Spirv(spirv.to_bytes()), Some(spirv.signatures())))
    }

    fn new(context: &Context, name: &str, code: Code, signatures: Option<Signatures>) -> Module {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        Module(Arc::new(ModuleInner {
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            name: name.to_owned(),
            code,
            signatures,
            builds: Mutex::default(),
            context: context.core().clone(),
        }))
    }

    /// The kernel called `name`. The first call compiles the module.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if let Some(signatures) = &self.0.signatures
            && !signatures.contains_key(name)
        {
            let mut known: Vec<&str> = signatures.keys().map(String::as_str).collect();
            known.sort_unstable();
            let (module, known) = (&self.0.name, known.join(", "));
            let message = format!("{module} has no kernel {name:?}; it has: {known}");
            return Err(Error::InvalidArgument(message));
        }
        let kernel = self.create_kernel(name, false)?;
        Ok(Kernel(Arc::new(KernelInner {
            name: name.to_owned(),
            properties: self.0.context.guard(|| kernel.properties())?,
            builds: Mutex::new([Some(kernel), None]),
            module: self.clone(),
        })))
    }

    pub(crate) fn serial(&self) -> u64 {
        self.0.serial
    }

    /// What the driver is given, unless that is source.
    pub(crate) fn spirv(&self) -> Option<&[u8]> {
        match &self.0.code {
            Code::Spirv(bytes) => Some(bytes),
            Code::Source(_) => None,
        }
    }

    fn create_kernel(&self, name: &str, large_buffers: bool) -> Result<Box<dyn hal::Kernel>> {
        self.with_build(large_buffers, |module| module.kernel(name))
    }

    fn with_build<T>(
        &self,
        large_buffers: bool,
        action: impl FnOnce(&dyn hal::Module) -> Result<T>,
    ) -> Result<T> {
        let inner = &self.0;
        inner.context.guard(|| {
            let build = || inner.context.hal.build(&inner.name, &inner.code, large_buffers);
            action(&**built(&mut lock(&inner.builds)[usize::from(large_buffers)], build)?)
        })
    }
}

fn built<T>(slot: &mut Option<T>, build: impl FnOnce() -> Result<T>) -> Result<&mut T> {
    match slot {
        Some(value) => Ok(value),
        None => Ok(slot.insert(build()?)),
    }
}

impl Kernel {
    /// The most work-items that one of its groups can have.
    pub fn max_group_size(&self) -> usize {
        let properties = &self.0.properties;
        properties.required_group_size.unwrap_or(properties.max_group_size)
    }

    /// Its module as the driver was given it: SPIR-V, or else OpenCL C.
    #[cfg(feature = "check")]
    pub(crate) fn code(&self) -> (KernelFormat, &[u8]) {
        match &self.0.module.0.code {
            Code::Spirv(bytes) => (KernelFormat::Spirv, bytes),
            Code::Source(text) => (KernelFormat::OpenClC, text.as_bytes()),
        }
    }

    /// What the driver has compiled its module to, for ordinary buffers.
    #[cfg(feature = "check")]
    pub(crate) fn native_binary(&self) -> Result<Vec<u8>> {
        self.0.module.with_build(false, |module| module.binary())
    }

    /// Its module and its name there. Fails unless it belongs to `context`.
    pub(crate) fn origin(&self, context: &Context) -> Result<(Module, &str)> {
        context.core().check_same(self.context())?;
        Ok((self.0.module.clone(), &self.0.name))
    }

    /// Makes now the build that its first launch on a large buffer would make.
    pub(crate) fn build_for_large_buffers(&self) -> Result<()> {
        self.with_native(true, |_| Ok(()))
    }

    pub(super) fn context(&self) -> &Core {
        &self.0.module.0.context
    }

    pub(super) fn signature(&self) -> Option<&[Parameter]> {
        self.0.module.0.signatures.as_ref()?.get(&self.0.name).map(Vec::as_slice)
    }

    /// Lends out the driver's kernel, whose arguments only one thread at a time may set and use.
    pub(super) fn with_native<T>(
        &self,
        large_buffers: bool,
        action: impl FnOnce(&mut dyn hal::Kernel) -> Result<T>,
    ) -> Result<T> {
        let create = || self.0.module.create_kernel(&self.0.name, large_buffers);
        let mut builds = lock(&self.0.builds);
        let kernel = built(&mut builds[usize::from(large_buffers)], create)?;
        self.context().guard(|| action(&mut **kernel))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.0.name).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.0.name).finish()
    }
}
