//! Level Zero modules and kernels.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use level_zero_sys as ze;

use super::api::{Handle, text};
use super::context::Context;
use super::memory::Memory;
use crate::runtime::hal;
use crate::{Error, Result};

/// Without this flag, a kernel silently wraps round at 4 GiB.
pub(super) fn build_options(large_buffers: bool) -> &'static CStr {
    if large_buffers { c"-ze-opt-greater-than-4GB-buffer-required" } else { c"" }
}

pub(super) struct Module {
    handle: Handle<ze::_ze_module_handle_t>,
    context: Arc<Context>,
}

pub(super) struct Kernel {
    pub handle: Handle<ze::_ze_kernel_handle_t>,
    module: Arc<Module>,
}

impl Module {
    pub(super) fn build(
        context: &Arc<Context>,
        name: &str,
        code: &hal::Code,
        large_buffers: bool,
    ) -> Result<Arc<Module>> {
        let hal::Code::Spirv(spirv) = code else {
            return Err(Error::Unsupported("Level Zero takes only SPIR-V".into()));
        };
        let descriptor = ze::ze_module_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_MODULE_DESC,
            format: ze::ZE_MODULE_FORMAT_IL_SPIRV,
            inputSize: spirv.len(),
            pInputModule: spirv.as_ptr(),
            pBuildFlags: build_options(large_buffers).as_ptr(),
            ..Default::default()
        };
        let (mut handle, mut log) = (null_mut(), null_mut());
        let device = context.device.handle.0;
        // SAFETY: the descriptor points to a whole module, and the log is the one just made.
        let (outcome, log) = unsafe {
            let outcome = call!(
                context.api,
                zeModuleCreate(context.handle.0, device, &descriptor, &mut handle, &mut log)
            );
            (outcome, take_log(context.api, log))
        };
        match outcome {
            Ok(()) => Ok(Arc::new(Module { handle: Handle(handle), context: context.clone() })),
            Err(error @ Error::Driver { .. }) => {
                Err(Error::Build { module: name.to_owned(), log: format!("{log}{error}") })
            }
            Err(error) => Err(error),
        }
    }
}

/// The text of a build log, ending in a line break unless it is empty.
///
/// # Safety
///
/// `log` is null or a live build log, which this destroys.
unsafe fn take_log(api: &ze::Loader, log: ze::ze_module_build_log_handle_t) -> String {
    if log.is_null() {
        return String::new();
    }
    let mut size = 0;
    // SAFETY: the second call has the room that the first asked for.
    let characters = unsafe {
        let _ = call!(api, zeModuleBuildLogGetString(log, &mut size, null_mut()));
        let mut characters = vec![0; size + 1];
        let _ = call!(api, zeModuleBuildLogGetString(log, &mut size, characters.as_mut_ptr()));
        let _ = call!(api, zeModuleBuildLogDestroy(log));
        characters
    };
    text(&characters).trim().lines().flat_map(|line| [line, "\n"]).collect()
}

impl hal::Module for Arc<Module> {
    fn kernel(&self, name: &str) -> Result<Box<dyn hal::Kernel>> {
        let name = CString::new(name).map_err(|error| Error::InvalidArgument(error.to_string()))?;
        let descriptor = ze::ze_kernel_desc_t {
            stype: ze::ZE_STRUCTURE_TYPE_KERNEL_DESC,
            pKernelName: name.as_ptr(),
            ..Default::default()
        };
        let mut handle = null_mut();
        // SAFETY: the name outlives the call.
        unsafe {
            call!(self.context.api, zeKernelCreate(self.handle.0, &descriptor, &mut handle))
        }?;
        Ok(Box::new(Kernel { handle: Handle(handle), module: self.clone() }))
    }

    fn binary(&self) -> Result<Vec<u8>> {
        let (api, module, mut size) = (self.context.api, self.handle.0, 0);
        // SAFETY: the second call has the room that the first asked for.
        unsafe {
            call!(api, zeModuleGetNativeBinary(module, &mut size, null_mut()))?;
            let mut binary = vec![0; size];
            call!(api, zeModuleGetNativeBinary(module, &mut size, binary.as_mut_ptr()))?;
            Ok(binary)
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: its kernels hold it, so they are gone.
        let _ = unsafe { call!(self.context.api, zeModuleDestroy(self.handle.0)) };
    }
}

/// Intel's driver divides the whole device's local memory, and in older versions its threads, by
/// what one group takes. But a group cannot span cores, so only each core's whole groups fit.
fn groups_that_fit(promised: usize, cores: usize) -> usize {
    // A single group always fits.
    (promised - promised % cores).max(promised.min(1))
}

impl hal::Kernel for Kernel {
    fn properties(&self) -> Result<hal::KernelProperties> {
        let context = &self.module.context;
        let mut properties = ze::ze_kernel_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the pointer is to room with the right `stype`.
        unsafe { call!(context.api, zeKernelGetProperties(self.handle.0, &mut properties)) }?;
        let by_sub_groups =
            properties.maxNumSubgroups as usize * properties.maxSubgroupSize as usize;
        let required = properties.requiredGroupSizeX as usize;
        Ok(hal::KernelProperties {
            parameters: properties.numKernelArgs as usize,
            max_group_size: match by_sub_groups {
                0 => context.device.max_group_size,
                most => most.min(context.device.max_group_size),
            },
            required_group_size: (required > 0).then_some(required),
            local_bytes: properties.localMemSize as usize,
        })
    }

    fn bind(&mut self, group_size: usize, args: &[hal::Arg<'_>]) -> Result<()> {
        let (api, kernel) = (self.module.context.api, self.handle.0);
        // SAFETY: `&mut self` keeps other threads off the kernel.
        unsafe { call!(api, zeKernelSetGroupSize(kernel, group_size as u32, 1, 1)) }?;
        for (index, arg) in (0u32..).zip(args) {
            let (size, value): (usize, *const c_void) = match arg {
                hal::Arg::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                hal::Arg::Memory(memory) => {
                    let address = &hal::native::<Memory>(*memory)?.address.0;
                    (size_of_val(address), std::ptr::from_ref(address).cast())
                }
                hal::Arg::Null => (size_of::<usize>(), null()),
                hal::Arg::Local { bytes } => (*bytes, null()),
            };
            // SAFETY: `value` is null or points to `size` bytes, which the driver copies.
            unsafe { call!(api, zeKernelSetArgumentValue(kernel, index, size, value)) }?;
        }
        Ok(())
    }

    fn cooperative_groups(&self) -> Result<usize> {
        let context = &self.module.context;
        let mut groups = 0;
        if context.device.cooperative {
            // SAFETY: the kernel is live.
            unsafe {
                call!(
                    context.api,
                    zeKernelSuggestMaxCooperativeGroupCount(self.handle.0, &mut groups)
                )
            }?;
        }
        Ok(groups_that_fit(groups as usize, context.device.cores))
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: its launches held it, so they have finished.
        let _ = unsafe { call!(self.module.context.api, zeKernelDestroy(self.handle.0)) };
    }
}
