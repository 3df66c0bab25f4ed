//! Device, host and shared allocations.

use std::ffi::c_void;

use level_zero_sys::*;

use crate::call::{answer, call, descriptor, header, known_flags, output, teardown};
use crate::card::GIB;
use crate::error::{Error, Result, require};
use crate::fault::Kind;
use crate::objects::{Allocation, Device, Id, new_id};
use crate::region::{Region, pointer};
use crate::settings::SETTINGS;
use crate::state::{self, Goal, State};

/// How many freed allocations keep their addresses out of use.
const TOMBSTONES: usize = 512;

/// Intel's driver may cut allocations up to this size out of a pool.
const LARGEST_POOLED: usize = 2 << 20;

/// It keeps freed allocations up to this size for reuse.
const LARGEST_RECYCLED: usize = 256 << 20;

/// Checks an allocation's descriptor, and says whether it relaxes the size limit.
///
/// # Safety
///
/// `desc` is null or points to a descriptor, and so does its `pNext`.
unsafe fn relaxes_limit<T>(desc: *const T, stype: ze_structure_type_t) -> Result<bool> {
    // SAFETY: by this function's contract.
    let next = unsafe { header(desc, stype) }?.cast::<ze_relaxed_allocation_limits_exp_desc_t>();
    if next.is_null() {
        return Ok(false);
    }
    // SAFETY: by this function's contract.
    let limits = unsafe { descriptor(next, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC) }?;
    known_flags(limits.flags, ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE)?;
    Ok(limits.flags != 0)
}

fn allocate(
    context: Id,
    kind: ze_memory_type_t,
    device: Option<Device>,
    size: usize,
    alignment: usize,
    relaxed: bool,
) -> Result<*mut c_void> {
    let limit = match device {
        Some(device) => device.card().max_allocation,
        None => Device::all().map(|device| device.card().max_allocation).min().unwrap_or(4 * GIB),
    };
    require!(size != 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the size is zero");
    require!(
        relaxed || size as u64 <= limit,
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "{size} bytes are over the limit of {limit}, with no relaxed-limits descriptor"
    );
    require!(
        alignment == 0 || alignment.is_power_of_two(),
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        "the alignment {alignment} is not a power of two"
    );
    let full = Error::Status(match device {
        Some(_) => ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        None => ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
    });
    let state = state::lock();
    state.contexts.get(context)?;
    let never_fits = |device: Device| size as u64 > device.card().memory;
    if device.is_some_and(|device| never_fits(device) || state.has_fault(Kind::OutOfMemory)) {
        return Err(full);
    }
    drop(state);

    let mut region = Region::new(size, alignment).ok_or(full)?;
    // The host cannot see device memory, so its garbage can wait for the first command.
    if kind != ZE_MEMORY_TYPE_DEVICE {
        region.spoil();
    }
    let address = region.range.start;
    let allocation = Allocation { id: new_id(), context, kind, device, region };
    let mut state = state::lock();
    state.uncommitted.insert(allocation.id);
    state.allocations.insert(address, allocation);
    Ok(pointer(address).cast())
}

pub extern "C" fn make_resident(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    start: *mut c_void,
    size: usize,
) -> ze_result_t {
    call("zeContextMakeMemoryResident", || {
        let (mut state, device) = (state::lock(), Device::get(device)?);
        let allocation = state.reachable(context.addr(), device, start.addr(), size)?;
        require!(
            SETTINGS.allows_sycl || allocation.region.range.len() > LARGEST_POOLED,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "Intel's driver may pool an allocation this small, and make the whole pool resident"
        );
        let id = allocation.id;
        if !SETTINGS.residency_is_untried {
            state.commit(device, &[id])?;
        }
        state.made_resident.push(id);
        Ok(())
    })
}

pub extern "C" fn evict(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    start: *mut c_void,
    size: usize,
) -> ze_result_t {
    teardown("zeContextEvictMemory", || {
        let (mut state, device) = (state::lock(), Device::get(device)?);
        let id = state.reachable(context.addr(), device, start.addr(), size)?.id;
        state.schedule.release("allocation", id)?;
        let Some(entry) = state.made_resident.iter().position(|&listed| listed == id) else {
            let message = "the allocation was not made resident".into();
            return Err(Error::Violation(ZE_RESULT_ERROR_INVALID_ARGUMENT, message));
        };
        state.made_resident.swap_remove(entry);
        Ok(())
    })
}

pub unsafe extern "C" fn alloc_device(
    context: ze_context_handle_t,
    desc: *const ze_device_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: ze_device_handle_t,
    out: *mut *mut c_void,
) -> ze_result_t {
    call("zeMemAllocDevice", || {
        let stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
        // SAFETY: the entry points' contract, and `relaxes_limit` rules out null.
        let (relaxed, desc, out) = unsafe { (relaxes_limit(desc, stype)?, *desc, output(out)?) };
        known_flags(desc.flags, (ZE_DEVICE_MEM_ALLOC_FLAG_BIAS_INITIAL_PLACEMENT << 1) - 1)?;
        require!(
            desc.ordinal == 0,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "there is no memory {}",
            desc.ordinal
        );
        let device = Some(Device::get(device)?);
        out.write(allocate(
            context.addr(),
            ZE_MEMORY_TYPE_DEVICE,
            device,
            size,
            alignment,
            relaxed,
        )?);
        Ok(())
    })
}

pub unsafe extern "C" fn alloc_host(
    context: ze_context_handle_t,
    desc: *const ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    out: *mut *mut c_void,
) -> ze_result_t {
    call("zeMemAllocHost", || {
        let stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
        // SAFETY: the entry points' contract, and `relaxes_limit` rules out null.
        let (relaxed, desc, out) = unsafe { (relaxes_limit(desc, stype)?, *desc, output(out)?) };
        known_flags(desc.flags, (ZE_HOST_MEM_ALLOC_FLAG_BIAS_INITIAL_PLACEMENT << 1) - 1)?;
        out.write(allocate(context.addr(), ZE_MEMORY_TYPE_HOST, None, size, alignment, relaxed)?);
        Ok(())
    })
}

pub unsafe extern "C" fn alloc_shared(
    context: ze_context_handle_t,
    on_device: *const ze_device_mem_alloc_desc_t,
    on_host: *const ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: ze_device_handle_t,
    out: *mut *mut c_void,
) -> ze_result_t {
    call("zeMemAllocShared", || {
        // SAFETY: the entry points' contract.
        let (relaxed, out) = unsafe {
            let relaxed = relaxes_limit(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC)?
                | relaxes_limit(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC)?;
            (relaxed, output(out)?)
        };
        let device = (!device.is_null()).then(|| Device::get(device)).transpose()?;
        let kind = ZE_MEMORY_TYPE_SHARED;
        out.write(allocate(context.addr(), kind, device, size, alignment, relaxed)?);
        Ok(())
    })
}

/// The allocation of this context that holds an address.
fn find(state: &State, context: Id, address: usize) -> Result<Option<&Allocation>> {
    state.contexts.get(context)?;
    Ok(state.allocation_at(address).filter(|allocation| allocation.context == context))
}

pub extern "C" fn free(context: ze_context_handle_t, start: *mut c_void) -> ze_result_t {
    teardown("zeMemFree", || free_now(context, start))
}

/// Frees an allocation after the commands that use it. Deferring is not offered.
pub unsafe extern "C" fn free_with_policy(
    context: ze_context_handle_t,
    desc: *const ze_memory_free_ext_desc_t,
    start: *mut c_void,
) -> ze_result_t {
    teardown("zeMemFreeExt", || {
        // SAFETY: the entry points' contract.
        let desc = unsafe { descriptor(desc, ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC) }?;
        known_flags(desc.freePolicy, ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE)?;
        let state = state::lock();
        let found = find(&state, context.addr(), start.addr())?.filter(|_| desc.freePolicy != 0);
        let users = found.map_or(Vec::new(), |allocation| state.schedule.users_of(allocation.id));
        drop(state::wait_for(state, &Goal::Commands(users), u64::MAX)?);
        free_now(context, start)
    })
}

fn free_now(context: ze_context_handle_t, start: *mut c_void) -> Result {
    let (mut state, address) = (state::lock(), start.addr());
    let found = find(&state, context.addr(), address)?;
    let Some(&Allocation { id, .. }) = found.filter(|found| found.region.range.start == address)
    else {
        let message = format!("{address:#x} starts no live allocation of this context");
        return Err(Error::Violation(ZE_RESULT_ERROR_INVALID_ARGUMENT, message));
    };
    state.schedule.release("allocation", id)?;
    state.uncommitted.remove(&id);

    let region = state.allocations.remove(&address).expect("found above").region;
    let (intact, size) = (region.guards_are_intact(), region.range.len());
    state.recently_freed.truncate(TOMBSTONES - 1);
    state.recently_freed.push_front(region.free());
    let was_resident = state.made_resident.contains(&id);
    state.made_resident.retain(|&listed| listed != id);
    require!(
        SETTINGS.allows_sycl || !was_resident || size > LARGEST_RECYCLED,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "Intel's driver recycles an allocation this small, and may crash if it is not evicted"
    );
    require!(
        intact,
        ZE_RESULT_ERROR_UNKNOWN,
        "something wrote outside the {size} bytes at {address:#x}"
    );
    Ok(())
}

pub unsafe extern "C" fn properties(
    context: ze_context_handle_t,
    address: *const c_void,
    out: *mut ze_memory_allocation_properties_t,
    out_device: *mut ze_device_handle_t,
) -> ze_result_t {
    call("zeMemGetAllocProperties", || {
        let state = state::lock();
        let found = find(&state, context.addr(), address.addr())?;
        let device = found.and_then(|allocation| allocation.device);
        let properties = ze_memory_allocation_properties_t {
            type_: found.map_or(ZE_MEMORY_TYPE_UNKNOWN, |allocation| allocation.kind),
            id: found.map_or(0, |allocation| allocation.id as u64),
            pageSize: 4096,
            ..Default::default()
        };
        // SAFETY: the entry points' contract.
        unsafe {
            if let Ok(out) = output(out_device) {
                out.write(device.map_or(std::ptr::null_mut(), Device::handle));
            }
            answer(out, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, properties)
        }
    })
}

pub unsafe extern "C" fn address_range(
    context: ze_context_handle_t,
    address: *const c_void,
    out_start: *mut *mut c_void,
    out_size: *mut usize,
) -> ze_result_t {
    call("zeMemGetAddressRange", || {
        let state = state::lock();
        let found = find(&state, context.addr(), address.addr())?;
        let range = &found.ok_or(Error::Status(ZE_RESULT_ERROR_INVALID_ARGUMENT))?.region.range;
        // SAFETY: the entry points' contract.
        unsafe {
            if let Ok(out) = output(out_start) {
                out.write(pointer(range.start).cast());
            }
            if let Ok(out) = output(out_size) {
                out.write(range.len());
            }
        }
        Ok(())
    })
}
