//! The OpenCL context and its memory. OpenCL itself keeps a context alive for what is made in it.

use std::alloc::{self, Layout};
use std::ptr::{NonNull, null, null_mut};

use cl3::memory::CL_MEM_READ_WRITE;

use super::device::Device;
use super::module::Module;
use super::queue::Queue;
use super::{Owned, failed};
use crate::runtime::hal;
use crate::{Error, Result};

const CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL: u64 = 1 << 23;
const PAGE: usize = 4096;

pub(super) struct Context {
    pub handle: Owned,
    pub device: Device,
}

pub(super) struct Memory(pub Owned);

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
}

impl hal::Context for Context {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn hal::Memory>> {
        let mut flags = CL_MEM_READ_WRITE;
        if self.device.is_intel_gpu && bytes as u64 > self.device.max_plain_allocation {
            flags |= CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL;
        }
        // SAFETY: these flags call for no host pointer.
        let raw = unsafe { cl3::memory::create_buffer(self.handle.raw, flags, bytes, null_mut()) }
            .map_err(failed("clCreateBuffer"))?;
        Ok(Box::new(Memory(Owned { raw, release: cl3::memory::release_mem_object })))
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
}

impl hal::Memory for Memory {}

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
