//! Buffers, and moving data to, from and between them.

use std::ffi::c_void;

use xesync::Result;
use xesync::untyped::{Array, Element, Region};

use crate::boundary::{create, destroy, give, invalid};
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};
use crate::types::{decode_type, encode_type, size_and_alignment, xesync_type};

/// An array in device memory, or a range of one. It knows its elements' type and number.
#[derive(Clone)]
pub struct xesync_buffer {
    pub(crate) region: Region,
    pub(crate) element: Element,
}

impl xesync_buffer {
    pub(crate) fn array(&self) -> Array<'_> {
        Array::in_region(&self.region, self.element)
    }

    fn check_count(&self, count: usize) -> Result<()> {
        match self.region.count() {
            own if own == count => Ok(()),
            own => Err(invalid(format!("the buffer has {own} elements, not {count}; slice it"))),
        }
    }
}

/// A new buffer of `count` elements with all bits zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_create(
    queue: *const xesync_queue,
    element: xesync_type,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    create(result, || {
        let element = decode_type(element)?;
        Ok(xesync_buffer {
            region: Region::zeros(&get!(queue).0, element.bytes(), count)?,
            element,
        })
    })
}

/// A new buffer with a copy of `data`, which is free again on return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_upload(
    queue: *const xesync_queue,
    element: xesync_type,
    data: *const c_void,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    create(result, || {
        let element = decode_type(element)?;
        let data = checked!(bytes(data, count, size_and_alignment(element)));
        Ok(xesync_buffer {
            region: Region::upload(&get!(queue).0, element.bytes(), data)?,
            element,
        })
    })
}

/// A new handle for `count` elements of `buffer`, from `first` on. It copies nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_slice(
    buffer: *const xesync_buffer,
    first: usize,
    count: usize,
    result: *mut *mut xesync_buffer,
) -> xesync_status {
    create(result, || {
        let xesync_buffer { region, element } = get!(buffer);
        let region = region.slice(first..first.saturating_add(count))?;
        Ok(xesync_buffer { region, element: *element })
    })
}

/// The number of its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_get_count(
    buffer: *const xesync_buffer,
    result: *mut usize,
) -> xesync_status {
    give(result, || Ok(get!(buffer).region.count()))
}

/// The type of its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_get_type(
    buffer: *const xesync_buffer,
    result: *mut xesync_type,
) -> xesync_status {
    give(result, || Ok(encode_type(get!(buffer).element)))
}

/// Gives up the handle. The memory is freed after its other handles, and the work that uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_buffer_destroy(buffer: *mut xesync_buffer) -> xesync_status {
    destroy(buffer)
}

/// Copies `data` into `target`, which must have `count` elements. `data` is free again on return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_write(
    queue: *const xesync_queue,
    data: *const c_void,
    count: usize,
    target: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let target = get!(target);
        target.check_count(count)?;
        let data = checked!(bytes(data, count, size_and_alignment(target.element)));
        get!(queue).0.write(data, target.region.view_mut())
    })
}

/// Waits for earlier work, and copies `source`, which must have `count` elements, into `data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_read(
    queue: *const xesync_queue,
    source: *const xesync_buffer,
    data: *mut c_void,
    count: usize,
) -> xesync_status {
    call(|| {
        let source = get!(source);
        source.check_count(count)?;
        let data = checked!(bytes_mut(data, count, size_and_alignment(source.element)));
        get!(queue).0.read_into(source.region.view(), data)
    })
}

/// Copies `source` into `target`, which must be as long, and of the same type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_copy(
    queue: *const xesync_queue,
    source: *const xesync_buffer,
    target: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let (source, target) = (get!(source), get!(target));
        target.check_count(source.region.count())?;
        target.array().check_holds("target", source.element)?;
        get!(queue).0.copy::<u8>(source.region.view(), target.region.view_mut())
    })
}
