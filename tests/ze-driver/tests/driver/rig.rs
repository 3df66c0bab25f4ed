//! A context on one device, which destroys what it made when it is dropped.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use level_zero_sys::*;

use crate::process::ok;

pub type List = ze_command_list_handle_t;
pub type Event = ze_event_handle_t;
pub type Kernel = ze_kernel_handle_t;
pub type Memory = *mut c_void;

pub const IN_ORDER: u32 = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
pub const HOST_VISIBLE: u32 = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
/// Long enough for a loaded machine, and short enough that a broken driver fails the test.
pub const PATIENCE_NS: u64 = 60_000_000_000;

pub struct Rig {
    pub driver: ze_driver_handle_t,
    pub device: ze_device_handle_t,
    pub context: ze_context_handle_t,
    undo: RefCell<Vec<Box<dyn FnOnce() -> ze_result_t>>>,
}

impl Drop for Rig {
    fn drop(&mut self) {
        for undo in self.undo.take().into_iter().rev().filter(|_| !std::thread::panicking()) {
            ok(undo());
        }
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::on(0)
    }

    /// Makes two counted calls.
    pub fn on(index: usize) -> Self {
        let (mut driver, mut devices, mut context) = (null_mut(), [null_mut(); 2], null_mut());
        ok(ze!(zeInit(ZE_INIT_FLAG_GPU_ONLY)));
        ok(ze!(zeDriverGet(&mut 1, &mut driver)));
        ok(ze!(zeDeviceGet(driver, &mut 2, devices.as_mut_ptr())));
        let desc =
            ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
        ok(ze!(zeContextCreate(driver, &desc, &mut context)));
        let rig = Self { driver, device: devices[index], context, undo: RefCell::default() };
        rig.later(move || ze!(zeContextDestroy(context)));
        rig
    }

    fn later(&self, undo: impl FnOnce() -> ze_result_t + 'static) {
        self.undo.borrow_mut().push(Box::new(undo));
    }

    /// Destroys the newest object now.
    pub fn destroy_newest(&self) {
        ok(self.undo.borrow_mut().pop().unwrap()());
    }

    pub fn properties(&self, stype: ze_structure_type_t) -> ze_device_properties_t {
        let mut properties = ze_device_properties_t { stype, ..Default::default() };
        ok(ze!(zeDeviceGetProperties(self.device, &mut properties)));
        properties
    }

    pub fn try_device_memory(&self, size: usize, relaxed: bool) -> Result<Memory, ze_result_t> {
        let limits = ze_relaxed_allocation_limits_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
            pNext: null(),
            flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        };
        let desc = ze_device_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
            pNext: if relaxed { (&raw const limits).cast() } else { null() },
            ..Default::default()
        };
        let (context, mut memory) = (self.context, null_mut());
        checked(ze!(zeMemAllocDevice(context, &desc, size, 0, self.device, &mut memory)))?;
        self.later(move || ze!(zeMemFree(context, memory)));
        Ok(memory)
    }

    pub fn device_memory(&self, size: usize) -> Memory {
        self.try_device_memory(size, false).unwrap()
    }

    pub fn host_memory(&self, size: usize) -> Memory {
        let desc = ze_host_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            ..Default::default()
        };
        let (context, mut memory) = (self.context, null_mut());
        ok(ze!(zeMemAllocHost(context, &desc, size, 0, &mut memory)));
        self.later(move || ze!(zeMemFree(context, memory)));
        memory
    }

    pub fn try_list(&self, ordinal: u32, flags: u32, mode: u32) -> Result<List, ze_result_t> {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
        let desc = ze_command_queue_desc_t { stype, ordinal, flags, mode, ..Default::default() };
        let mut list = null_mut();
        checked(ze!(zeCommandListCreateImmediate(self.context, self.device, &desc, &mut list)))?;
        self.later(move || ze!(zeCommandListDestroy(list)));
        Ok(list)
    }

    pub fn list(&self, flags: u32) -> List {
        self.try_list(0, flags, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS).unwrap()
    }

    pub fn regular_list(&self, ordinal: u32) -> List {
        let desc = ze_command_list_desc_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
            commandQueueGroupOrdinal: ordinal,
            ..Default::default()
        };
        let mut list = null_mut();
        ok(ze!(zeCommandListCreate(self.context, self.device, &desc, &mut list)));
        self.later(move || ze!(zeCommandListDestroy(list)));
        list
    }

    pub fn queue(&self) -> ze_command_queue_handle_t {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
        let (desc, mut queue) =
            (ze_command_queue_desc_t { stype, ..Default::default() }, null_mut());
        ok(ze!(zeCommandQueueCreate(self.context, self.device, &desc, &mut queue)));
        self.later(move || ze!(zeCommandQueueDestroy(queue)));
        queue
    }

    pub fn fence(&self, queue: ze_command_queue_handle_t) -> ze_fence_handle_t {
        let desc = ze_fence_desc_t { stype: ZE_STRUCTURE_TYPE_FENCE_DESC, ..Default::default() };
        let mut fence = null_mut();
        ok(ze!(zeFenceCreate(queue, &desc, &mut fence)));
        self.later(move || ze!(zeFenceDestroy(fence)));
        fence
    }

    pub fn shared_memory(&self, size: usize) -> Memory {
        let on_device = ze_device_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
            ..Default::default()
        };
        let on_host = ze_host_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            ..Default::default()
        };
        let (context, mut memory) = (self.context, null_mut());
        ok(ze!(zeMemAllocShared(context, &on_device, &on_host, size, 0, self.device, &mut memory)));
        self.later(move || ze!(zeMemFree(context, memory)));
        memory
    }

    pub fn pool(&self, flags: u32) -> ze_event_pool_handle_t {
        self.pool_with(flags, null())
    }

    pub fn pool_with(&self, flags: u32, extension: *const c_void) -> ze_event_pool_handle_t {
        let desc = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            pNext: extension,
            flags,
            count: 1,
        };
        let mut pool = null_mut();
        ok(ze!(zeEventPoolCreate(self.context, &desc, 0, null_mut(), &mut pool)));
        self.later(move || ze!(zeEventPoolDestroy(pool)));
        pool
    }

    pub fn try_event(
        &self,
        pool: ze_event_pool_handle_t,
        index: u32,
    ) -> Result<Event, ze_result_t> {
        let (stype, signal) = (ZE_STRUCTURE_TYPE_EVENT_DESC, ZE_EVENT_SCOPE_FLAG_HOST);
        let desc = ze_event_desc_t { stype, index, signal, ..Default::default() };
        let mut event = null_mut();
        checked(ze!(zeEventCreate(pool, &desc, &mut event)))?;
        self.later(move || ze!(zeEventDestroy(event)));
        Ok(event)
    }

    pub fn event_with(&self, pool_flags: u32) -> Event {
        self.try_event(self.pool(pool_flags), 0).unwrap()
    }

    pub fn event(&self) -> Event {
        self.event_with(HOST_VISIBLE)
    }

    /// Builds a module, or gives the result and the build log.
    pub fn try_module(
        &self,
        spirv: &[u8],
        flags: &CStr,
    ) -> Result<ze_module_handle_t, (ze_result_t, String)> {
        let desc = ze_module_desc_t {
            stype: ZE_STRUCTURE_TYPE_MODULE_DESC,
            inputSize: spirv.len(),
            pInputModule: spirv.as_ptr(),
            pBuildFlags: flags.as_ptr(),
            ..Default::default()
        };
        let (mut module, mut log, mut size) = (null_mut(), null_mut(), 0);
        let result = ze!(zeModuleCreate(self.context, self.device, &desc, &mut module, &mut log));
        ok(ze!(zeModuleBuildLogGetString(log, &mut size, null_mut())));
        let mut text = vec![0_u8; size];
        ok(ze!(zeModuleBuildLogGetString(log, &mut size, text.as_mut_ptr().cast())));
        ok(ze!(zeModuleBuildLogDestroy(log)));
        let text = CStr::from_bytes_with_nul(&text).unwrap().to_string_lossy();
        checked(result).map_err(|result| (result, text.into_owned()))?;
        self.later(move || ze!(zeModuleDestroy(module)));
        Ok(module)
    }

    pub fn module(&self, spirv: &[u8]) -> ze_module_handle_t {
        self.try_module(spirv, c"").unwrap()
    }

    pub fn bare_kernel(&self, module: ze_module_handle_t) -> Kernel {
        let stype = ZE_STRUCTURE_TYPE_KERNEL_DESC;
        let desc = ze_kernel_desc_t { stype, pKernelName: c"main".as_ptr(), ..Default::default() };
        let mut kernel = null_mut();
        ok(ze!(zeKernelCreate(module, &desc, &mut kernel)));
        self.later(move || ze!(zeKernelDestroy(kernel)));
        kernel
    }

    /// A kernel that is ready to launch, in groups of one.
    pub fn kernel(&self, module: ze_module_handle_t, data: Memory, value: u32) -> Kernel {
        let kernel = self.bare_kernel(module);
        ok(ze!(zeKernelSetGroupSize(kernel, 1, 1, 1)));
        ok(set(kernel, 0, data));
        ok(set(kernel, 1, value));
        ok(ze!(zeKernelSetArgumentValue(kernel, 2, 4, null())));
        kernel
    }

    /// Appends a barrier, and gives its event.
    pub fn marker(&self, list: List) -> Event {
        let event = self.event();
        ok(ze!(zeCommandListAppendBarrier(list, event, 0, null_mut())));
        event
    }

    pub fn finish(&self, list: List) {
        ok(wait(self.marker(list)));
    }
}

fn checked(result: ze_result_t) -> Result<(), ze_result_t> {
    if result == ZE_RESULT_SUCCESS { Ok(()) } else { Err(result) }
}

pub fn set<T>(kernel: Kernel, index: u32, value: T) -> ze_result_t {
    ze!(zeKernelSetArgumentValue(kernel, index, size_of::<T>(), (&raw const value).cast()))
}

pub fn groups(count: u32) -> ze_group_count_t {
    ze_group_count_t { groupCountX: count, groupCountY: 1, groupCountZ: 1 }
}

pub fn launch(list: List, kernel: Kernel, count: u32, signal: Event) -> ze_result_t {
    ze!(zeCommandListAppendLaunchKernel(list, kernel, &groups(count), signal, 0, null_mut()))
}

pub fn launch_cooperative(list: List, kernel: Kernel, count: u32) -> ze_result_t {
    ze!(zeCommandListAppendLaunchCooperativeKernel(
        list,
        kernel,
        &groups(count),
        null_mut(),
        0,
        null_mut()
    ))
}

pub fn fill<T>(list: List, to: Memory, pattern: T, size: usize) -> ze_result_t {
    let pattern = (&raw const pattern).cast();
    ze!(zeCommandListAppendMemoryFill(
        list,
        to,
        pattern,
        size_of::<T>(),
        size,
        null_mut(),
        0,
        null_mut()
    ))
}

pub fn copy(list: List, to: Memory, from: Memory, size: usize) -> ze_result_t {
    ze!(zeCommandListAppendMemoryCopy(list, to, from, size, null_mut(), 0, null_mut()))
}

pub fn wait(event: Event) -> ze_result_t {
    ze!(zeEventHostSynchronize(event, PATIENCE_NS))
}

/// The first word of a host allocation.
pub fn word(memory: Memory) -> &'static std::sync::atomic::AtomicU32 {
    // SAFETY: allocations are aligned, and tests use this only while theirs is live.
    unsafe { std::sync::atomic::AtomicU32::from_ptr(memory.cast()) }
}
