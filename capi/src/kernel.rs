//! The caller's own kernels.

use std::ffi::{c_char, c_void};

use xesync::untyped::Region;
use xesync::{Arg, Grid, Kernel, KernelCode, Module, Result};

use crate::boundary::{create, destroy, give, invalid};
use crate::buffer::xesync_buffer;
use crate::device::xesync_context;
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};

/// A set of kernels. The driver compiles it when the first is asked for.
pub struct xesync_module(pub(crate) Module);

/// A compiled kernel.
pub struct xesync_kernel(pub(crate) Kernel);

/// A kernel's arguments, in order. One list serves any number of launches.
pub struct xesync_args(Vec<Argument>);

enum Argument {
    Value(Vec<u8>),
    Buffer(Region),
    View(Region),
    Local { bytes: usize },
}

/// OpenCL promises a quarter of this for all of a kernel's arguments, and Intel's drivers half.
const LARGEST_VALUE: usize = 4096;

impl xesync_args {
    pub(crate) fn lower(&self) -> Result<Vec<Arg<'_>>> {
        let sliced = "a slice that starts inside its buffer must be passed as a view";
        (self.0.iter())
            .map(|argument| match argument {
                Argument::Value(bytes) => Ok(Arg::bytes(bytes)),
                Argument::Buffer(region) => region.buffer_arg().ok_or_else(|| invalid(sliced)),
                Argument::View(region) => Ok(region.view_arg()),
                Argument::Local { bytes } => Ok(Arg::local::<u8>(*bytes)),
            })
            .collect()
    }
}

fn add(args: *mut xesync_args, argument: impl FnOnce() -> Result<Argument>) -> xesync_status {
    call(|| {
        checked!(exclusive(args)).0.push(argument()?);
        Ok(())
    })
}

/// Loads `spirv`, or on an OpenCL device that takes none, the OpenCL C in `source`. One of the two
/// may be null, and both are copied. `name` is for error messages. `xesync compile` makes both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_module_load(
    context: *const xesync_context,
    name: *const c_char,
    spirv: *const c_void,
    spirv_bytes: usize,
    source: *const c_char,
    result: *mut *mut xesync_module,
) -> xesync_status {
    create(result, || {
        let (context, name) = (&get!(context).0, checked!(text(name)).to_string_lossy());
        let spirv = checked!(bytes(spirv, spirv_bytes, (1, 1)));
        let module = match source.is_null() {
            true => Module::from_spirv(context, &name, spirv),
            false => match (checked!(text(source)).to_string_lossy(), spirv) {
                (source, []) => Module::from_source(context, &name, &source),
                (source, _) => Module::load(context, KernelCode::new(&name, spirv, &source)),
            },
        };
        module.map(xesync_module)
    })
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_module_destroy(module: *mut xesync_module) -> xesync_status {
    destroy(module)
}

/// The kernel called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_kernel_create(
    module: *const xesync_module,
    name: *const c_char,
    result: *mut *mut xesync_kernel,
) -> xesync_status {
    create(result, || {
        get!(module).0.kernel(&checked!(text(name)).to_string_lossy()).map(xesync_kernel)
    })
}

/// The most work-items that one of its groups can have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_kernel_get_max_group_size(
    kernel: *const xesync_kernel,
    result: *mut usize,
) -> xesync_status {
    give(result, || Ok(get!(kernel).0.max_group_size()))
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_kernel_destroy(kernel: *mut xesync_kernel) -> xesync_status {
    destroy(kernel)
}

/// An empty list of arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_create(result: *mut *mut xesync_args) -> xesync_status {
    create(result, || Ok(xesync_args(Vec::new())))
}

/// Adds a copy of a scalar, vector or struct, of 1 to 4096 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_add_value(
    args: *mut xesync_args,
    value: *const c_void,
    size: usize,
) -> xesync_status {
    add(args, || match size {
        1..=LARGEST_VALUE => Ok(Argument::Value(checked!(bytes(value, size, (1, 1))).to_vec())),
        _ => Err(invalid(format!("a value can have 1 to {LARGEST_VALUE} bytes, not {size}"))),
    })
}

/// Adds a `global T *` to the start of `buffer`. The list keeps its memory alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_add_buffer(
    args: *mut xesync_args,
    buffer: *const xesync_buffer,
) -> xesync_status {
    add(args, || Ok(Argument::Buffer(get!(buffer).region.clone())))
}

/// Adds two parameters for a slice: a `global T *` to the start of its memory, and as a `ulong` the
/// index of its first element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_add_view(
    args: *mut xesync_args,
    buffer: *const xesync_buffer,
) -> xesync_status {
    add(args, || Ok(Argument::View(get!(buffer).region.clone())))
}

/// Adds a `local T *` to `size` bytes for each work-group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_add_local(
    args: *mut xesync_args,
    size: usize,
) -> xesync_status {
    add(args, || Ok(Argument::Local { bytes: size }))
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_args_destroy(args: *mut xesync_args) -> xesync_status {
    destroy(args)
}

/// Enqueues `groups` work-groups of `kernel`. The arguments' number is checked against it, and for
/// SPIR-V their kinds and sizes. It must touch no memory outside the buffers that it is given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_launch(
    queue: *const xesync_queue,
    kernel: *const xesync_kernel,
    groups: usize,
    group_size: usize,
    args: *const xesync_args,
) -> xesync_status {
    call(|| {
        let (queue, kernel, args) = (&get!(queue).0, &get!(kernel).0, get!(args).lower()?);
        // SAFETY: the caller vouches for the kernel.
        unsafe { queue.launch(kernel, Grid::new(groups, group_size), &args) }
    })
}
