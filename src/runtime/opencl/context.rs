//! The OpenCL context and its staging memory. OpenCL itself keeps a context alive for what is made in it.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::{NonNull, null, null_mut};

use super::device::Device;
use super::memory::Memory;
use super::module::Module;
use super::queue::Queue;
use super::{Owned, failed};
use crate::runtime::interop::other_backend;
use crate::runtime::{Backend, NativeContext, NativeMemory, NativeQueue, hal};
use crate::{Error, Result};

const PAGE: usize = 4096;

pub(super) struct Context {
    pub handle: Owned,
    pub device: Device,
}

struct Staging {
    address: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain heap memory, and never touches it.
unsafe impl Send for Staging {}
// SAFETY: as above.
unsafe impl Sync for Staging {}

impl Context {
    pub(super) fn create(device: Device) -> Result<Context> {
        let raw = cl3::context::create_context(&[device.native.id()], null(), None, null_mut())
            .map_err(failed("clCreateContext"))?;
        Ok(Context { handle: Owned { raw, release: cl3::context::release_context }, device })
    }

    /// # Safety
    ///
    /// `raw` must be a live context. It holds its devices, so they need no reference of ours.
    pub(super) unsafe fn borrow(device: Device, raw: *mut c_void) -> Result<Context> {
        let devices = cl3::context::get_context_info(raw, cl3::context::CL_CONTEXT_DEVICES)
            .map_err(failed("clGetContextInfo"))?;
        if !devices.to_vec_intptr().contains(&(device.native.id() as isize)) {
            return Err(Error::InvalidArgument("the device is not one of the context's".into()));
        }
        // SAFETY: as the caller promises.
        unsafe { cl3::context::retain_context(raw) }.map_err(failed("clRetainContext"))?;
        Ok(Context { handle: Owned { raw, release: cl3::context::release_context }, device })
    }
}

impl hal::Context for Context {
    fn allocate(&self, bytes: usize, _: hal::Purpose) -> Result<Box<dyn hal::Memory>> {
        Ok(Box::new(Memory::allocate(self, bytes)?))
    }

    fn allocate_staging(&self, bytes: usize) -> Result<Box<dyn hal::Staging>> {
        let out_of_memory = || Error::OutOfMemory { call: "the host's allocator" };
        let layout = Layout::from_size_align(bytes.max(1), PAGE).map_err(|_| out_of_memory())?;
        // SAFETY: the size is not zero.
        let address = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        Ok(Box::new(Staging { address: address.ok_or_else(out_of_memory)?, layout }))
    }

    fn build(
        &self,
        name: &str,
        code: &hal::Code,
        large_buffers: bool,
    ) -> Result<Box<dyn hal::Module>> {
        Ok(Box::new(Module::build(self, name, code, large_buffers)?))
    }

    fn queue(&self) -> Result<Box<dyn hal::Queue>> {
        Ok(Box::new(Queue::create(self)?))
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn native(&self) -> NativeContext {
        NativeContext::OpenCl { context: self.handle.raw, device: self.device.native.id() }
    }

    unsafe fn borrow_queue(&self, native: NativeQueue) -> Result<Box<dyn hal::Queue>> {
        let NativeQueue::OpenCl(raw) = native else {
            return Err(other_backend("a Level Zero list or queue", Backend::OpenCl));
        };
        // SAFETY: as the caller promises.
        Ok(Box::new(unsafe { Queue::borrow(self, raw) }?))
    }

    unsafe fn borrow_memory(
        &self,
        native: NativeMemory,
    ) -> Result<(Box<dyn hal::Memory>, hal::Extent)> {
        // SAFETY: as the caller promises.
        let (memory, extent) = unsafe { Memory::borrow(self, native) }?;
        Ok((Box::new(memory), extent))
    }
}

impl hal::Staging for Staging {
    fn address(&self) -> *mut u8 {
        self.address.as_ptr()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and the commands that held it have finished.
        unsafe { alloc::dealloc(self.address.as_ptr(), self.layout) }
    }
}
