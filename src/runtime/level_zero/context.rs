//! The Level Zero context and its memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use level_zero_sys as ze;

use super::Handle;
use super::device::Device;
use super::module::Module;
use super::queue::Queue;
use crate::runtime::hal::{self, UsmAllocation};
use crate::runtime::interop::other_backend;
use crate::runtime::{Backend, NativeContext, NativeMemory, NativeQueue};
use crate::{Error, Result};

/// A cache line, so that tiles start on one.
const ALIGNMENT: usize = 64;

/// Intel's driver recycles allocations up to this size. It lists one again each time that it is made
/// resident, takes it off that list only once when it is really freed, and then crashes on the rest.
const LARGEST_RECYCLED: usize = 256 << 20;

pub(super) struct Context {
    pub api: &'static ze::Loader,
    pub handle: Handle<ze::_ze_context_handle_t>,
    pub device: Device,
    owned: bool,
}

/// A device or host allocation.
pub(super) struct Memory {
    pub address: Handle<c_void>,
    pub on_host: bool,
    owned: bool,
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
        let memory =
            Memory { address: Handle(address), on_host: false, owned: true, context: self.clone() };
        if bytes <= LARGEST_RECYCLED {
            return Ok(Box::new(memory));
        }
        // Otherwise the driver finds out at first use that it does not fit, and that command
        // then blocks its list. Other errors say only that the driver will not do this early.
        // SAFETY: the range is the allocation's.
        match unsafe {
            call!(self.api, zeContextMakeMemoryResident(context, device, address, bytes))
        } {
            Err(error @ Error::OutOfMemory { .. }) => Err(error),
            _ => Ok(Box::new(memory)),
        }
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
        Ok(Box::new(Memory {
            address: Handle(address),
            on_host: true,
            owned: true,
            context: self.clone(),
        }))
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
        let memory = Memory {
            address: Handle(address),
            on_host: extent.on_host,
            owned: false,
            context: self.clone(),
        };
        Ok((Box::new(memory), extent))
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

impl hal::Memory for Memory {
    fn native(&self) -> NativeMemory {
        NativeMemory::Usm(self.address.0)
    }
}

impl hal::Staging for Memory {
    fn address(&self) -> *mut u8 {
        self.address.0.cast()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.owned {
            return;
        }
        // SAFETY: the commands that used it held it, so they have finished.
        let _ =
            unsafe { call!(self.context.api, zeMemFree(self.context.handle.0, self.address.0)) };
    }
}
