//! The Level Zero context.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys as ze;

use super::Handle;
use super::device::Device;
use super::memory::Memory;
use super::module::Module;
use super::queue::Queue;
use crate::runtime::hal::{self, UsmAllocation};
use crate::runtime::interop::other_backend;
use crate::runtime::{Backend, NativeContext, NativeMemory, NativeQueue};
use crate::{Error, Result};

pub(super) struct Context {
    pub api: &'static ze::Loader,
    pub handle: Handle<ze::_ze_context_handle_t>,
    pub device: Device,
    owned: bool,
}

impl Context {
    pub(super) fn create(device: &Device) -> Result<Arc<Context>> {
        let descriptor = ze::ze_context_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_CONTEXT_DESC,
            ..Default::default()
        };
        let (driver, mut handle) = (device.driver()?, null_mut());
        // SAFETY: the driver's handle lives as long as the process, and the descriptor is complete.
        unsafe { call!(device.api, zeContextCreate(driver, &descriptor, &mut handle)) }?;
        let (api, device) = (device.api, device.clone());
        Ok(Arc::new(Context { api, handle: Handle(handle), device, owned: true }))
    }

    pub(super) fn borrow(device: &Device, handle: ze::ze_context_handle_t) -> Arc<Context> {
        let (api, device) = (device.api, device.clone());
        Arc::new(Context { api, handle: Handle(handle), device, owned: false })
    }

    /// What the driver knows of the memory from `address` on.
    fn extent(&self, address: *mut c_void) -> Result<hal::Extent> {
        let mut properties = ze::ze_memory_allocation_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
            ..Default::default()
        };
        let (context, mut owner, mut base, mut bytes) = (self.handle.0, null_mut(), null_mut(), 0);
        // SAFETY: any address may be asked about, and each pointer is to room of the right type.
        unsafe {
            call!(
                self.api,
                zeMemGetAllocProperties(context, address, &mut properties, &mut owner)
            )?;
            if properties.type_ == ze::ZE_MEMORY_TYPE_UNKNOWN {
                return Err(UsmAllocation::unknown(address));
            }
            call!(self.api, zeMemGetAddressRange(context, address, &mut base, &mut bytes))
        }?;
        let is_ours = [self.device.handle.0, self.device.card.0].contains(&owner);
        UsmAllocation {
            base: base.addr(),
            bytes,
            on_host: properties.type_ == ze::ZE_MEMORY_TYPE_HOST,
            on_other_device: properties.type_ == ze::ZE_MEMORY_TYPE_DEVICE && !is_ours,
        }
        .extent(address)
    }
}

impl hal::Context for Arc<Context> {
    fn allocate(&self, bytes: usize, purpose: hal::Purpose) -> Result<Box<dyn hal::Memory>> {
        Ok(Box::new(Memory::on_device(self, bytes, purpose)?))
    }

    fn allocate_staging(&self, bytes: usize) -> Result<Box<dyn hal::Staging>> {
        Ok(Box::new(Memory::on_host(self, bytes)?))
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
        // SAFETY: the device's handle lives as long as the process.
        let status = unsafe { call!(self.api, zeDeviceGetStatus(self.device.handle.0)) };
        matches!(status, Err(Error::DeviceLost))
    }

    fn native(&self) -> NativeContext {
        let (context, device) = (self.handle.0.cast(), self.device.handle.0.cast());
        NativeContext::LevelZero { context, device }
    }

    unsafe fn borrow_queue(&self, native: NativeQueue) -> Result<Box<dyn hal::Queue>> {
        Ok(Box::new(Queue::borrow(self, native)?))
    }

    unsafe fn borrow_memory(
        &self,
        native: NativeMemory,
    ) -> Result<(Box<dyn hal::Memory>, hal::Extent)> {
        let NativeMemory::Usm(address) = native else {
            return Err(other_backend("a cl_mem", Backend::LevelZero));
        };
        let extent = self.extent(address)?;
        Ok((Box::new(Memory::borrow(self, address, extent.on_host)), extent))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.owned {
            return;
        }
        // SAFETY: everything made in the context holds it, so all of that is gone.
        let _ = unsafe { call!(self.api, zeContextDestroy(self.handle.0)) };
    }
}
