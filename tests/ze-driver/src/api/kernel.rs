//! Kernels, their arguments, and the checks before a launch.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use level_zero_sys::*;

use super::module::copy_out;
use crate::call::{
    answer, array, call, claim, descriptor, known_flags, non_null, output, teardown,
};
use crate::card::{GIB, MAX_GROUP_SIZE};
use crate::engine::{Argument, Launch};
use crate::error::{Error, Result, require};
use crate::objects::{Binding, Device, Id, Kernel, List};
use crate::occupancy::{Occupancy, occupancy};
use crate::settings::SETTINGS;
use crate::spirv::{Parameter, Signature};
use crate::state::{self, State};
use crate::worker::Work;

const INVALID: ze_result_t = ZE_RESULT_ERROR_INVALID_ARGUMENT;

pub unsafe extern "C" fn create(
    module: ze_module_handle_t,
    desc: *const ze_kernel_desc_t,
    out: *mut ze_kernel_handle_t,
) -> ze_result_t {
    call("zeKernelCreate", || {
        // SAFETY: the entry points' contract.
        let (desc, out) =
            unsafe { (descriptor(desc, ZE_STRUCTURE_TYPE_KERNEL_DESC)?, output(out)?) };
        known_flags(
            desc.flags,
            ZE_KERNEL_FLAG_FORCE_RESIDENCY | ZE_KERNEL_FLAG_EXPLICIT_RESIDENCY,
        )?;
        non_null(desc.pKernelName)?;
        // SAFETY: the entry points' contract, which covers the pointers in a descriptor.
        let name = unsafe { CStr::from_ptr(desc.pKernelName) }.to_string_lossy();

        let state = state::lock();
        let parent = state.modules.get(module.addr())?;
        let signature = parent.signatures.iter().find(|signature| signature.name == name);
        let signature =
            signature.ok_or(Error::Status(ZE_RESULT_ERROR_INVALID_KERNEL_NAME))?.clone();
        let program = Arc::clone(&parent.program);
        drop(state);

        let code = program.kernel(&name);
        let code = code.map_err(|reason| Error::Violation(ZE_RESULT_ERROR_UNKNOWN, reason))?;
        out.write(state::lock().kernels.insert(Kernel {
            module: module.addr(),
            arguments: vec![None; signature.parameters.len()],
            signature,
            code: Arc::new(code),
            group_size: None,
            global_offset: [0; 3],
            has_indirect_access: false,
        }));
        Ok(())
    })
}

pub extern "C" fn destroy(kernel: ze_kernel_handle_t) -> ze_result_t {
    teardown("zeKernelDestroy", || {
        let _kernel = claim("kernel", kernel)?;
        let mut state = state::lock();
        state.kernels.get(kernel.addr())?;
        state.schedule.release("kernel", kernel.addr())?;
        state.kernels.remove(kernel.addr()).map(drop)
    })
}

pub extern "C" fn set_group_size(
    kernel: ze_kernel_handle_t,
    x: u32,
    y: u32,
    z: u32,
) -> ze_result_t {
    const BAD_SIZE: ze_result_t = ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    call("zeKernelSetGroupSize", || {
        let _kernel = claim("kernel", kernel)?;
        let mut state = state::lock();
        let kernel = state.kernels.get_mut(kernel.addr())?;
        let (name, size) = (&kernel.signature.name, [x, y, z]);
        require!(
            (1..=MAX_GROUP_SIZE).contains(&x.saturating_mul(y).saturating_mul(z)),
            BAD_SIZE,
            "a group of {size:?} is not between 1 and {MAX_GROUP_SIZE} work-items"
        );
        let required = kernel.signature.group_size.unwrap_or(size);
        require!(
            size == required,
            BAD_SIZE,
            "{name} requires groups of {required:?}, not {size:?}"
        );
        kernel.group_size = Some(size);
        Ok(())
    })
}

pub extern "C" fn set_global_offset(
    kernel: ze_kernel_handle_t,
    x: u32,
    y: u32,
    z: u32,
) -> ze_result_t {
    call("zeKernelSetGlobalOffsetExp", || {
        let _kernel = claim("kernel", kernel)?;
        state::lock().kernels.get_mut(kernel.addr())?.global_offset = [x, y, z];
        Ok(())
    })
}

pub unsafe extern "C" fn set_argument(
    kernel: ze_kernel_handle_t,
    index: u32,
    size: usize,
    value: *const c_void,
) -> ze_result_t {
    call("zeKernelSetArgumentValue", || {
        let _kernel = claim("kernel", kernel)?;
        let mut state = state::lock();
        // SAFETY: the entry points' contract.
        let binding = unsafe { bind(&state, kernel.addr(), index as usize, size, value.cast()) }?;
        state.kernels.get_mut(kernel.addr())?.arguments[index as usize] = Some(binding);
        Ok(())
    })
}

/// Checks an argument against its parameter.
///
/// # Safety
///
/// `value` is null or points to `size` bytes.
unsafe fn bind(
    state: &State,
    kernel: Id,
    index: usize,
    size: usize,
    value: *const u8,
) -> Result<Binding> {
    const BAD_SIZE: ze_result_t = ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    let kernel = state.kernels.get(kernel)?;
    let Signature { name, parameters, .. } = &kernel.signature;
    require!(
        index < parameters.len(),
        ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
        "{name} has no argument {index}"
    );
    let ensure_size = |expected: usize| {
        require!(
            size == expected,
            BAD_SIZE,
            "argument {index} of {name} has {expected} bytes, not {size}"
        );
        Ok(())
    };

    let mut allocation = None;
    let argument = match parameters[index] {
        // By the specification a null pointer gives the null value, and SYCL passes a 0 so.
        Parameter::Value { size } if value.is_null() => {
            ensure_size(size)?;
            Argument::Value(vec![0; size])
        }
        Parameter::Value { size } => {
            ensure_size(size)?;
            // SAFETY: by this function's contract.
            Argument::Value(unsafe { array(value, size) }?.to_vec())
        }
        Parameter::LocalPointer => {
            require!(
                value.is_null() && size != 0,
                BAD_SIZE,
                "argument {index} of {name} is local memory, which takes a size and a null value"
            );
            Argument::LocalBytes(size)
        }
        Parameter::GlobalPointer => {
            ensure_size(size_of::<usize>())?;
            // SAFETY: by this function's contract.
            let address =
                (!value.is_null()).then(|| unsafe { value.cast::<usize>().read_unaligned() });
            let address = address.unwrap_or(0);
            if address != 0 {
                let module = state.modules.get(kernel.module)?;
                let memory = state.reachable(module.context, module.device, address, 1)?;
                require!(
                    module.large_buffers || memory.region.range.len() as u64 <= 4 * GIB,
                    INVALID,
                    "argument {index} of {name} is in a buffer over 4 GiB, without the build flag"
                );
                allocation = Some(memory.id);
            }
            Argument::Pointer(address)
        }
    };
    Ok(Binding { argument, allocation })
}

fn local_memory(kernel: &Kernel) -> usize {
    let sizes = kernel.arguments.iter().flatten().map(|binding| match binding.argument {
        Argument::LocalBytes(size) => size,
        Argument::Value(_) | Argument::Pointer(_) => 0,
    });
    sizes.fold(kernel.signature.local_memory, usize::saturating_add)
}

fn group_size(kernel: &Kernel) -> Result<[u32; 3]> {
    let unset = || format!("the group size of {} is not set", kernel.signature.name);
    kernel
        .group_size
        .ok_or_else(|| Error::Violation(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, unset()))
}

fn unset_argument(kernel: &Kernel, index: usize) -> Error {
    Error::Violation(INVALID, format!("argument {index} of {} is not set", kernel.signature.name))
}

fn sub_group_size(kernel: &Kernel, device: Device) -> u32 {
    let sizes = device.card().sub_group_sizes;
    let known = kernel.signature.sub_group_size.or(kernel.code.sub_group_size());
    known.unwrap_or(sizes[sizes.len() - 1])
}

fn cooperative_groups(kernel: &Kernel, device: Device) -> Result<Occupancy> {
    let items: u32 = group_size(kernel)?.into_iter().product();
    let sub_groups = items.div_ceil(sub_group_size(kernel, device));
    Ok(occupancy(device.card(), sub_groups, local_memory(kernel)))
}

pub unsafe extern "C" fn properties(
    kernel: ze_kernel_handle_t,
    out: *mut ze_kernel_properties_t,
) -> ze_result_t {
    call("zeKernelGetProperties", || {
        let state = state::lock();
        let kernel = state.kernels.get(kernel.addr())?;
        let signature = &kernel.signature;
        let sub_group_size = sub_group_size(kernel, state.modules.get(kernel.module)?.device);
        let [x, y, z] = signature.group_size.unwrap_or_default();
        let properties = ze_kernel_properties_t {
            numKernelArgs: signature.parameters.len() as u32,
            requiredGroupSizeX: x,
            requiredGroupSizeY: y,
            requiredGroupSizeZ: z,
            requiredSubgroupSize: signature.sub_group_size.unwrap_or(0),
            maxSubgroupSize: sub_group_size,
            maxNumSubgroups: MAX_GROUP_SIZE / sub_group_size,
            localMemSize: signature.local_memory as u32,
            ..Default::default()
        };
        // SAFETY: the entry points' contract.
        unsafe { answer(out, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, properties) }
    })
}

pub unsafe extern "C" fn name(
    kernel: ze_kernel_handle_t,
    size: *mut usize,
    out: *mut c_char,
) -> ze_result_t {
    call("zeKernelGetName", || {
        let name = format!("{}\0", state::lock().kernels.get(kernel.addr())?.signature.name);
        // SAFETY: the entry points' contract.
        unsafe { copy_out(name.as_bytes(), size, out.cast()) }
    })
}

/// On the CPU runtime, every allocation is in a kernel's reach anyway. On the interpreter, any flag
/// adds those that its structures point into, which is how SYCL passes most pointers.
pub extern "C" fn set_indirect_access(
    kernel: ze_kernel_handle_t,
    flags: ze_kernel_indirect_access_flags_t,
) -> ze_result_t {
    call("zeKernelSetIndirectAccess", || {
        let _kernel = claim("kernel", kernel)?;
        let mut state = state::lock();
        let kernel = state.kernels.get_mut(kernel.addr())?;
        known_flags(flags, (ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED << 1) - 1)?;
        kernel.has_indirect_access = flags != 0;
        Ok(())
    })
}

/// Suggests the required size, or else the longest row of work-items that divides the grid.
pub unsafe extern "C" fn suggest_group_size(
    kernel: ze_kernel_handle_t,
    width: u32,
    _height: u32,
    _depth: u32,
    x: *mut u32,
    y: *mut u32,
    z: *mut u32,
) -> ze_result_t {
    call("zeKernelSuggestGroupSize", || {
        let required = state::lock().kernels.get(kernel.addr())?.signature.group_size;
        let row = (1..=MAX_GROUP_SIZE).rfind(|&row| width.is_multiple_of(row)).unwrap_or(1);
        for (out, size) in [x, y, z].into_iter().zip(required.unwrap_or([row, 1, 1])) {
            // SAFETY: the entry points' contract.
            unsafe { output(out) }?.write(size);
        }
        Ok(())
    })
}

pub unsafe extern "C" fn suggest_cooperative_groups(
    kernel: ze_kernel_handle_t,
    out: *mut u32,
) -> ze_result_t {
    call("zeKernelSuggestMaxCooperativeGroupCount", || {
        let _kernel = claim("kernel", kernel)?;
        let state = state::lock();
        let kernel = state.kernels.get(kernel.addr())?;
        // On a card, the answer depends on the group's size and its local memory.
        let groups = cooperative_groups(kernel, state.modules.get(kernel.module)?.device)?;
        for (index, parameter) in kernel.signature.parameters.iter().enumerate() {
            let is_local = matches!(parameter, Parameter::LocalPointer);
            if is_local && kernel.arguments[index].is_none() && !SETTINGS.allows_sycl {
                return Err(unset_argument(kernel, index));
            }
        }
        // SAFETY: the entry points' contract.
        unsafe { output(out) }?.write(groups.promised);
        Ok(())
    })
}

/// Checks a launch, and gives its work, with the arguments as they are now, and what it uses.
pub fn prepare_launch(
    state: &State,
    list: List,
    id: Id,
    groups: [u32; 3],
    cooperative: bool,
) -> Result<(Work, Vec<Id>)> {
    const BAD_COUNT: ze_result_t = ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION;
    let kernel = state.kernels.get(id)?;
    let module = state.modules.get(kernel.module)?;
    let name = &kernel.signature.name;
    require!(list.compute, ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "the list can only copy");
    require!(
        (module.context, module.device) == (list.context, list.device),
        INVALID,
        "{name} was built for another context or device than the list's"
    );
    let group_size = group_size(kernel)?;
    let count = groups.into_iter().fold(1, u32::saturating_mul);
    require!(count != 0, BAD_COUNT, "a launch of {groups:?} groups is empty");
    let Occupancy { promised, held } = cooperative_groups(kernel, list.device)?;
    let limit = promised.min(held);
    require!(
        !cooperative || count <= limit,
        BAD_COUNT,
        "{count} cooperative groups are over the limit of {limit}"
    );
    let (needed, available) = (local_memory(kernel), list.device.card().local_memory);
    require!(
        needed <= available as usize,
        ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        "{name} needs {needed} bytes of local memory, and the card has {available}"
    );

    let mut uses = vec![id, kernel.module];
    let (mut arguments, mut buffers) = (Vec::new(), Vec::new());
    for (index, binding) in kernel.arguments.iter().enumerate() {
        let binding = binding.as_ref().ok_or_else(|| unset_argument(kernel, index))?;
        if let (&Argument::Pointer(address), Some(id)) = (&binding.argument, binding.allocation) {
            let allocation = state.allocation_at(address).filter(|it| it.id == id);
            require!(
                allocation.is_some(),
                INVALID,
                "argument {index} of {name} points into memory that was freed"
            );
            buffers.extend(allocation.map(|it| it.region.range.clone()));
            uses.push(id);
        }
        if let (Argument::Value(bytes), true) = (&binding.argument, kernel.has_indirect_access) {
            let addresses = bytes.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word));
            let reach = |address| state.reachable(list.context, list.device, address, 1).ok();
            for allocation in addresses.filter_map(reach) {
                buffers.push(allocation.region.range.clone());
                uses.push(allocation.id);
            }
        }
        arguments.push(binding.argument.clone());
    }
    let (global_offset, is_cooperative) = (kernel.global_offset, cooperative);
    let launch = Launch { arguments, buffers, group_size, groups, global_offset, is_cooperative };
    Ok((Work::Launch(Arc::clone(&kernel.code), launch), uses))
}
