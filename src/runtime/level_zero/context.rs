//! The Level Zero context and its memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use level_zero_sys as ze;

use super::Handle;
use super::device::Device;
use super::module::Module;
use super::queue::Queue;
use crate::Result;
use crate::runtime::hal;

/// A cache line, so that tiles start on one.
const ALIGNMENT: usize = 64;

pub(super) struct Context {
    pub api: &'static ze::Loader,
    pub handle: Handle<ze::_ze_context_handle_t>,
    pub device: Device,
}

/// A device or host allocation.
pub(super) struct Memory {
    pub address: Handle<c_void>,
    context: Arc<Context>,
}

impl Context {
    pub(super) fn create(device: &Device) -> Result<Arc<Context>> {
        let descriptor = ze::ze_context_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_CONTEXT_DESC,
            ..Default::default()
        };
        let mut handle = null_mut();
        // SAFETY: the driver's handle lives as long as the process, and the descriptor is complete.
        unsafe { call!(device.api, zeContextCreate(device.driver.0, &descriptor, &mut handle)) }?;
        Ok(Arc::new(Context { api: device.api, handle: Handle(handle), device: device.clone() }))
    }
}

impl hal::Context for Arc<Context> {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn hal::Memory>> {
        let relaxed = ze::ze_relaxed_allocation_limits_exp_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            flags: ze::ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
            ..Default::default()
        };
        let is_plain = bytes as u64 <= self.device.max_plain_allocation;
        let descriptor = ze::ze_device_mem_alloc_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
            pNext: if is_plain { null() } else { (&raw const relaxed).cast() },
            ..Default::default()
        };
        let (context, device) = (self.handle.0, self.device.handle.0);
        let mut address = null_mut();
        // SAFETY: both descriptors outlive the call.
        unsafe {
            call!(
                self.api,
                zeMemAllocDevice(context, &descriptor, bytes, ALIGNMENT, device, &mut address)
            )
        }?;
        Ok(Box::new(Memory { address: Handle(address), context: self.clone() }))
    }

    fn allocate_staging(&self, bytes: usize) -> Result<Box<dyn hal::Staging>> {
        let descriptor = ze::ze_host_mem_alloc_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            ..Default::default()
        };
        let mut address = null_mut();
        // SAFETY: the descriptor is complete.
        unsafe {
            call!(
                self.api,
                zeMemAllocHost(self.handle.0, &descriptor, bytes, ALIGNMENT, &mut address)
            )
        }?;
        Ok(Box::new(Memory { address: Handle(address), context: self.clone() }))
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

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything made in the context holds it, so all of that is gone.
        let _ = unsafe { call!(self.api, zeContextDestroy(self.handle.0)) };
    }
}

impl hal::Memory for Memory {}

impl hal::Staging for Memory {
    fn address(&self) -> *mut u8 {
        self.address.0.cast()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the commands that used it held it, so they have finished.
        let _ =
            unsafe { call!(self.context.api, zeMemFree(self.context.handle.0, self.address.0)) };
    }
}
