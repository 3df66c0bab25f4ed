//! Devices and contexts.

use std::ffi::{CString, c_char};

use xesync::{Backend, Context, Device, DeviceKind, Error, Result};

use crate::boundary::{c_string, create, destroy, give, invalid, unknown};
use crate::status::xesync_status;

/// A GPU or CPU that a driver offers.
pub struct xesync_device {
    pub(crate) device: Device,
    /// Indexed by `xesync_device_text`, less one.
    texts: [CString; 4],
}

/// An opened device. Its queues share buffers and compiled kernels.
pub struct xesync_context(pub(crate) Context);

/// A property for xesync_device_get_text().
pub type xesync_device_text = u32;
/// The values of xesync_device_text begin here.
///
/// The driver's name for the device.
pub const XESYNC_DEVICE_NAME: xesync_device_text = 1;
/// The selector that picks it, such as "level_zero:0".
pub const XESYNC_DEVICE_SELECTOR: xesync_device_text = 2;
/// Its driver's version.
pub const XESYNC_DEVICE_DRIVER_VERSION: xesync_device_text = 3;
/// Why xesync will not run on it, or empty if it will.
pub const XESYNC_DEVICE_UNUSABLE: xesync_device_text = 4;

/// A property for xesync_device_get_number().
pub type xesync_device_number = u32;
/// The values of xesync_device_number begin here.
///
/// XESYNC_LEVEL_ZERO or XESYNC_OPENCL.
pub const XESYNC_DEVICE_BACKEND: xesync_device_number = 101;
/// 1 for a GPU, or else 0.
pub const XESYNC_DEVICE_IS_GPU: xesync_device_number = 102;
/// 1 if it has double precision, or else 0.
pub const XESYNC_DEVICE_HAS_F64: xesync_device_number = 103;
/// Xe-cores, multiprocessors or CPU threads.
pub const XESYNC_DEVICE_COMPUTE_UNITS: xesync_device_number = 104;
/// The most work-items in one work-group.
pub const XESYNC_DEVICE_MAX_GROUP_SIZE: xesync_device_number = 105;
/// The local memory (SLM) that one work-group can use.
pub const XESYNC_DEVICE_LOCAL_MEMORY_BYTES: xesync_device_number = 106;
/// All of its memory.
pub const XESYNC_DEVICE_GLOBAL_MEMORY_BYTES: xesync_device_number = 107;
/// The largest single buffer.
pub const XESYNC_DEVICE_MAX_BUFFER_BYTES: xesync_device_number = 108;

/// The driver interface through which a device is reached.
pub type xesync_backend = u32;
/// The values of xesync_backend begin here.
///
/// oneAPI Level Zero.
pub const XESYNC_LEVEL_ZERO: xesync_backend = 1;
/// OpenCL.
pub const XESYNC_OPENCL: xesync_backend = 2;

impl xesync_device {
    fn new(device: Device) -> xesync_device {
        let info = device.info();
        let unusable = info.unusable.as_deref().unwrap_or("");
        let texts = [&*info.name, &info.selector(), &info.driver_version, unusable].map(c_string);
        xesync_device { device, texts }
    }
}

pub(crate) fn select(selector: *const c_char) -> Result<Device> {
    let selector = match selector.is_null() {
        true => None,
        false => Some(checked!(text(selector)).to_string_lossy().parse()?),
    };
    Ok(Device::select(selector)?.device)
}

/// How many devices both back ends offer, usable or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_count(result: *mut usize) -> xesync_status {
    give(result, || Ok(Device::all().len()))
}

/// One of those, counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_get(
    index: usize,
    result: *mut *mut xesync_device,
) -> xesync_status {
    create(result, || {
        let all = Device::all();
        let missing = || invalid(format!("there is no device {index}, among {}", all.len()));
        all.get(index).cloned().map(xesync_device::new).ok_or_else(missing)
    })
}

/// The device that `selector` names, as sycl-ls does: "level_zero:0", "opencl:gpu". With null, the
/// one in XESYNC_DEVICE, or else a Level Zero GPU, then an OpenCL GPU, then an OpenCL CPU. If the
/// machine has an Intel GPU that cannot be used, that is an error, and no other device stands in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_select(
    selector: *const c_char,
    result: *mut *mut xesync_device,
) -> xesync_status {
    create(result, || select(selector).map(xesync_device::new))
}

/// The text is good for as long as the handle is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_get_text(
    device: *const xesync_device,
    property: xesync_device_text,
    result: *mut *const c_char,
) -> xesync_status {
    give(result, || {
        let text = get!(device).texts.get((property as usize).wrapping_sub(1));
        Ok(text.ok_or_else(|| unknown("xesync_device_text", property))?.as_ptr())
    })
}

/// A limit or feature of the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_get_number(
    device: *const xesync_device,
    property: xesync_device_number,
    result: *mut u64,
) -> xesync_status {
    give(result, || {
        let info = get!(device).device.info();
        Ok(match property {
            XESYNC_DEVICE_BACKEND => match info.backend {
                Backend::LevelZero => XESYNC_LEVEL_ZERO.into(),
                Backend::OpenCl => XESYNC_OPENCL.into(),
                other => return Err(Error::Unsupported(format!("{other} has no number"))),
            },
            XESYNC_DEVICE_IS_GPU => (info.kind == DeviceKind::Gpu).into(),
            XESYNC_DEVICE_HAS_F64 => info.fp64.into(),
            XESYNC_DEVICE_COMPUTE_UNITS => info.compute_units as u64,
            XESYNC_DEVICE_MAX_GROUP_SIZE => info.max_group_size as u64,
            XESYNC_DEVICE_LOCAL_MEMORY_BYTES => info.local_memory_bytes as u64,
            XESYNC_DEVICE_GLOBAL_MEMORY_BYTES => info.global_memory_bytes,
            XESYNC_DEVICE_MAX_BUFFER_BYTES => info.max_buffer_bytes,
            _ => return Err(unknown("xesync_device_number", property)),
        })
    })
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_device_destroy(device: *mut xesync_device) -> xesync_status {
    destroy(device)
}

/// Opens `device`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_context_create(
    device: *const xesync_device,
    result: *mut *mut xesync_context,
) -> xesync_status {
    create(result, || Context::new(&get!(device).device).map(xesync_context))
}

/// A new handle for the context's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_context_get_device(
    context: *const xesync_context,
    result: *mut *mut xesync_device,
) -> xesync_status {
    create(result, || Ok(xesync_device::new(get!(context).0.device().clone())))
}

/// Gives up the handle. What was made in the context keeps it open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_context_destroy(context: *mut xesync_context) -> xesync_status {
    destroy(context)
}
